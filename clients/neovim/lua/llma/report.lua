local job = require('llma.job')

local M = {}

---@type integer?
local buffer

---Shows Markdown in a split.
---@param title string
---@param markdown string
---@param focus? boolean Only for what comes at once after the user's command, since they may be typing otherwise.
function M.show(title, markdown, focus)
  if not buffer or not vim.api.nvim_buf_is_loaded(buffer) then
    buffer = vim.api.nvim_create_buf(false, true)
    vim.bo[buffer].modeline, vim.bo[buffer].filetype = false, 'markdown'
    vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true })
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, require('llma.position').lines_of(markdown))
  vim.bo[buffer].modifiable = false
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window =
      vim.api.nvim_open_win(buffer, false, { split = 'below', win = -1, height = math.ceil(vim.o.lines / 3) })
  end
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.number, options.relativenumber = true, true, false, false
  options.winbar = title:gsub('%%', '%%%%')
  vim.api.nvim_win_set_cursor(window, { 1, 0 })
  if focus then
    vim.api.nvim_set_current_win(window)
  end
end

---@param params { title: string, markdown: string }
---@return table
function M.on_show(params)
  M.show(params.title, params.markdown)
  return { shown = true }
end

---@param range lsp.Range
function M.explain(range)
  local params = job.about(range)
  if params then
    job.run('explaining', 'llma/edit/explain', params, M.on_show)
  end
end

---Findings arrive as diagnostics. The report is shown when they do not tell everything.
---@param params table?
function M.review(params)
  if params then
    job.run('reviewing', 'llma/review/run', params, function(review)
      require('llma.notice').info(review.summary)
      if not review.parsed or (not params.textDocument and #review.findings > 0) then
        M.show(review.title, review.report)
      end
    end)
  end
end

return M
