local M = {}

---Only with `keys = true`, and never over a mapping of the user's.
function M.apply()
  if not require('llma.config').get().keys then
    return
  end
  ---@param modes string[]
  ---@param key string
  ---@param name string
  ---@param falls_through? boolean The key keeps its meaning while nothing is suggested.
  local function map(modes, key, name, falls_through)
    local plug = '<Plug>(llma-' .. name .. ')'
    for _, mode in ipairs(modes) do
      local taken = vim.fn.maparg(key, mode, false, true)
      -- Neovim maps Tab itself, to jump in snippets.
      local is_default = taken.callback
        and taken.expr == 1
        and (taken.desc or ''):find('vim.snippet', 1, true)
      if vim.tbl_isempty(taken) or is_default then
        vim.keymap.set(mode, key, function()
          if not falls_through or require('llma').has_suggestion() then
            return plug
          end
          return is_default and taken.callback() or key
        end, { expr = true, desc = 'llma: ' .. name })
      end
    end
  end
  map({ 'i', 'n' }, '<Tab>', 'accept', true)
  map({ 'i' }, '<M-Down>', 'accept-line', true)
  map({ 'i' }, '<M-Right>', 'accept-word', true)
  map({ 'i' }, '<C-]>', 'dismiss', true)
  map({ 'i' }, '<M-\\>', 'suggest')
  for key, name in pairs({ c = 'chat', e = 'edit', f = 'fix', x = 'explain', r = 'review' }) do
    map({ 'n', 'x' }, '<Leader>l' .. key, name)
  end
  for key, name in pairs({ y = 'approve', n = 'deny', q = 'stop', s = 'sessions', m = 'model' }) do
    map({ 'n' }, '<Leader>l' .. key, name)
  end
end

---Maps keys in one buffer's Normal mode for a while.
---@param buffer integer
---@param actions table<string, fun()> By key.
---@return fun() restore Puts back what the keys did before.
function M.borrow(buffer, actions)
  local before = {}
  vim.api.nvim_buf_call(buffer, function()
    for key, action in pairs(actions) do
      before[key] = vim.fn.maparg(key, 'n', false, true)
      vim.keymap.set('n', key, action, { buffer = buffer, nowait = true })
    end
  end)
  return function()
    if not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    vim.api.nvim_buf_call(buffer, function()
      for key, mapping in pairs(before) do
        pcall(vim.keymap.del, 'n', key, { buffer = buffer })
        if mapping.buffer == 1 then
          vim.fn.mapset(mapping)
        end
      end
    end)
  end
end

return M
