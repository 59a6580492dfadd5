-- The transcript's folds. They are manual, since Neovim works out no 'foldexpr' while the user is in Insert
-- mode, which is where sending a message leaves them.
local M = {}

---The first and last line of each, from 0.
---@type integer[][]
local folds = {}

---The count always shows, however long the line.
---@return string
function M.text()
  local line, count = vim.fn.getline(vim.v.foldstart), ('  ▸ %d'):format(vim.v.foldend - vim.v.foldstart)
  local room = vim.fn.winwidth(0) - vim.fn.strwidth(count)
  if vim.fn.strwidth(line) > room then
    line = vim.fn.printf(('%%.%dS…'):format(math.max(room - 1, 0)), line)
  end
  return line .. count
end

---@param window integer
---@param opened? table<integer, boolean> By first line.
function M.draw(window, opened)
  vim.api.nvim_win_call(window, function()
    -- Folding by indent to no depth removes them all. `zE` would too, but a Normal command disturbs typing.
    vim.cmd('noautocmd setlocal foldnestmax=0 foldmethod=indent | call foldlevel(1)')
    vim.cmd('noautocmd setlocal foldmethod=manual')
    local view = vim.fn.winsaveview()
    for _, fold in ipairs(folds) do
      -- The user may have deleted the buffer that they were for.
      if fold[2] >= vim.fn.line('$') then
        break
      end
      vim.cmd(('%d,%dfold'):format(fold[1] + 1, fold[2] + 1))
      if opened and opened[fold[1]] then
        vim.cmd(('%dfoldopen'):format(fold[1] + 1))
      end
    end
    vim.fn.winrestview(view)
  end)
end

---Takes the folds of `change`, which `write` puts in the buffer. Those that the user has opened stay open.
---@param buffer integer
---@param change { from: integer, to: integer, lines: string[], folds: integer[][] }
---@param write fun()
function M.follow(buffer, change, write)
  local before = folds
  folds = change.folds
  local is_below = #before == 0 or change.from > before[#before][2] + 1
  if is_below and vim.deep_equal(before, folds) then
    write()
    return
  end
  local opened, shift = {}, #change.lines - (change.to - change.from)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    opened[window] = {}
    vim.api.nvim_win_call(window, function()
      for _, fold in ipairs(before) do
        local is_open = vim.fn.foldlevel(fold[1] + 1) > 0 and vim.fn.foldclosed(fold[1] + 1) == -1
        opened[window][fold[1] + (fold[1] >= change.to and shift or 0)] = is_open
      end
    end)
  end
  write()
  for window, lines in pairs(opened) do
    M.draw(window, lines)
  end
end

return M
