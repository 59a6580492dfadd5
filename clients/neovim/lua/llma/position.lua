-- The server takes the client's first encoding, and Neovim's is UTF-8, so a character is a byte column.
local M = {}

---@return lsp.Position
function M.cursor()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  return { line = row - 1, character = column }
end

---The range of a command: a characterwise selection as it was made, else whole lines, else the cursor.
---@param command vim.api.keyset.create_user_command.command_args
---@return lsp.Range
function M.range_of(command)
  if command.range == 0 then
    return { start = M.cursor(), ['end'] = M.cursor() }
  end
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  local was_typed = vim.fn.histget(':'):find('^%s*[%d%%.$]')
    and vim.fn.histget(':'):find(command.args, 1, true)
  if
    vim.fn.visualmode() == 'v'
    and first[2] == command.line1
    and last[2] == command.line2
    and not was_typed
  then
    local line = vim.fn.getline(last[2])
    local column = math.min(last[3], #line)
    local is_exclusive = vim.o.selection == 'exclusive' and last[3] <= #line
    local after = column == 0 and 0 or is_exclusive and column - 1 or column + vim.str_utf_end(line, column)
    return {
      start = { line = first[2] - 1, character = first[3] - 1 },
      ['end'] = { line = last[2] - 1, character = after },
    }
  end
  return {
    start = { line = command.line1 - 1, character = 0 },
    ['end'] = { line = command.line2, character = 0 },
  }
end

---@param text string
---@return string[]
function M.lines_of(text)
  return vim.split(text, '\r?\n')
end

---Virtual text shows a tab as one cell's worth of something else.
---@param text string
---@param buffer integer
---@return string
function M.displayed(text, buffer)
  return (text:gsub('\t', (' '):rep(vim.bo[buffer].tabstop)))
end

return M
