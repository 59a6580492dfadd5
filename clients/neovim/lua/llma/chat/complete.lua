-- Completes `/commands`, their arguments and `@mentions`, in the message and on the command line.
local client = require('llma.client')

local M = {}

local COMMAND_LINE_WAIT_MS = 2000

---The command line cannot wait for a callback, so this blocks until the server has answered.
---@param text string As it would stand in the message.
---@param lead string Its last word, which Neovim replaces.
---@return string[]
function M.for_command_line(text, lead)
  local state = require('llma.chat.state')
  local found, is_answered = { prefix = '', items = {} }, false
  local params = { text = text, sessionId = state.session, mode = 'agent', forInput = true }
  client.request('llma/chat/complete', params, function(result)
    found, is_answered = result, true
  end, function()
    is_answered = true
  end)
  vim.wait(COMMAND_LINE_WAIT_MS, function()
    return is_answered
  end, 10)
  local head, words = text:sub(1, #text - #lead), {}
  for _, item in ipairs(found.items) do
    local whole = text:sub(1, #text - #found.prefix) .. vim.trim(item.insertText)
    if vim.startswith(whole, head) then
      table.insert(words, whole:sub(#head + 1))
    end
  end
  return words
end

---@param buffer integer
function M.listen(buffer)
  local asked_at
  vim.api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, {
    buffer = buffer,
    callback = function()
      local row, column = unpack(vim.api.nvim_win_get_cursor(0))
      local text = table.concat(vim.api.nvim_buf_get_text(buffer, 0, 0, row - 1, column, {}), '\n')
      local is_choosing = vim.fn.pumvisible() == 1 and vim.fn.complete_info({ 'selected' }).selected ~= -1
      if text == asked_at or is_choosing then
        return
      end
      asked_at = text
      if not (text:find('^%s*/') or text:find('@[^\n]*$')) then
        return
      end
      local state = require('llma.chat.state')
      local params = { text = text, sessionId = state.session, mode = state.mode, forInput = true }
      client.request('llma/chat/complete', params, function(result)
        local is_current = vim.api.nvim_get_current_buf() == buffer
          and vim.fn.mode() == 'i'
          and asked_at == text
        if is_current and #result.items > 0 and vim.fn.col('.') == column + 1 then
          vim.fn.complete(
            column + 1 - #result.prefix,
            vim.tbl_map(function(item)
              return {
                word = vim.trim(item.insertText),
                abbr = item.label,
                menu = item.description,
                equal = 1,
              }
            end, result.items)
          )
        end
      end)
    end,
  })
  vim.api.nvim_set_option_value('completeopt', 'menuone,noselect', { buf = buffer })
end

return M
