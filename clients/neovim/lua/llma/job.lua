-- A request that waits for the model, marked on the line where it was made.
local client = require('llma.client')
local status = require('llma.status')

local M = {}

local namespace = vim.api.nvim_create_namespace('llma.job')

---@param title string
---@param method string
---@param params table
---@param on_result fun(result: any)
function M.run(title, method, params, on_result)
  local buffer = vim.api.nvim_get_current_buf()
  local row = params.range and params.range.start.line or vim.fn.line('.') - 1
  client.when_ready(function()
    local text = (' llma: %s… (:Llma stop)'):format(title)
    local mark =
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, { virt_text = { { text, 'LlmaHint' } } })
    local stopped
    local function finish()
      pcall(vim.api.nvim_buf_del_extmark, buffer, namespace, mark)
      pcall(vim.api.nvim_del_autocmd, stopped)
      status.set({ jobs = math.max(0, status.state.jobs - 1) })
    end
    stopped = vim.api.nvim_create_autocmd('User', { pattern = 'LlmaStopped', callback = finish })
    status.set({ jobs = status.state.jobs + 1 })
    client.request(method, params, function(result)
      finish()
      on_result(result)
    end, finish)
  end)
end

---What a request about the current buffer starts from. Nil, after saying why, if it has no file.
---@param range? lsp.Range
---@return table?
function M.about(range)
  local buffer = vim.api.nvim_get_current_buf()
  if #vim.lsp.get_clients({ bufnr = buffer, name = 'llma', _uninitialized = true }) == 0 then
    require('llma.notice').warn(
      'llma is not attached to this buffer; it needs a file name. See :checkhealth llma.'
    )
    return nil
  end
  return { textDocument = client.document(buffer), range = range, model = require('llma.chat.state').model }
end

return M
