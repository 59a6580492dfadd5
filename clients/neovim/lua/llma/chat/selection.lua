local client = require('llma.client')
local state = require('llma.chat.state')

local M = {}

---Sends this range of the current buffer with the next message.
---@param range lsp.Range
function M.attach(range)
  local last = range['end'].line + (range['end'].character > 0 and 1 or 0)
  local label = ('%s:%d-%d'):format(vim.fn.expand('%:t'), range.start.line + 1, last)
  local namespace = vim.api.nvim_create_namespace('llma.chat.selection')
  vim.api.nvim_buf_clear_namespace(0, namespace, 0, -1)
  local mark = vim.api.nvim_buf_set_extmark(0, namespace, range.start.line, range.start.character, {
    end_row = range['end'].line,
    end_col = range['end'].character,
    strict = false,
  })
  local buffer = vim.api.nvim_get_current_buf()
  state.selection = {
    label = label,
    -- The user may go back and type before they send.
    locate = function()
      local found = client.get(buffer)
        and vim.api.nvim_buf_get_extmark_by_id(buffer, namespace, mark, { details = true })
      local ending = found and found[3]
      return found
        and ending
        and {
          uri = vim.uri_from_bufnr(buffer),
          range = {
            start = { line = found[1], character = found[2] },
            ['end'] = { line = ending.end_row, character = ending.end_col },
          },
        }
    end,
  }
end

return M
