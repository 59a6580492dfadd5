local window = require('llma.chat.window')

local M = {}

---@param chat table The `llma.chat` module.
---@param name 'transcript'|'input'
---@param buffer integer
function M.map(chat, name, buffer)
  local keys = require('llma.config').get().local_keys
  ---@param modes string|string[]
  ---@param key string
  ---@param action function
  ---@param argument? any
  local function map(modes, key, action, argument)
    vim.keymap.set(modes, key, function()
      action(argument)
    end, { buffer = buffer, nowait = true })
  end
  map('n', keys.yes, chat.decide, 'once')
  map('n', keys.all, chat.decide, 'always')
  map('n', keys.no, chat.decide, 'deny')
  map('n', keys.none, chat.stop)
  map('n', keys.mode, chat.set_mode)
  map('n', 'q', window.close)
  if name == 'input' then
    map({ 'n', 'i' }, '<C-s>', chat.submit)
    map('n', '<CR>', chat.submit)
    require('llma.chat.complete').listen(buffer)
    return
  end
  map('n', '<CR>', vim.api.nvim_command, 'silent! normal! za')
  for _, key in ipairs({ 'i', 'a', 'o' }) do
    map('n', key, function()
      window.open(true)
      vim.cmd.startinsert({ bang = true })
    end)
  end
end

return M
