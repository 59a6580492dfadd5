local position = require('llma.position')

local M = {}

---@param lines string[]
---@param buffer integer
---@return [string, string][][]
function M.added_lines(lines, buffer)
  return vim.tbl_map(function(line)
    return { { position.displayed(line, buffer) .. (' '):rep(vim.o.columns), 'LlmaAdded' } }
  end, lines)
end

---Marks whole lines as removed, and shows new ones under them. The buffer's text stays as it is.
---@param buffer integer
---@param namespace integer
---@param hunk { first: integer, after: integer, lines: string[] } Rows from 0; `after` is past the last.
---@param hint [string, string][] A line under the hunk; none if empty.
function M.draw(buffer, namespace, hunk, hint)
  local count = vim.api.nvim_buf_line_count(buffer)
  for row = hunk.first, math.min(hunk.after, count) - 1 do
    vim.api.nvim_buf_set_extmark(
      buffer,
      namespace,
      row,
      0,
      { line_hl_group = 'LlmaRemoved', sign_text = '-', sign_hl_group = 'LlmaRemoved' }
    )
  end
  local below = M.added_lines(hunk.lines, buffer)
  if #hint > 0 then
    table.insert(below, hint)
  end
  local row = math.min(hunk.after, count) - 1
  vim.api.nvim_buf_set_extmark(
    buffer,
    namespace,
    math.max(row, 0),
    0,
    { virt_lines = below, virt_lines_above = row < 0 }
  )
  if row < 0 then
    -- Lines above the first are not shown unless the window is scrolled to them.
    for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
      vim.api.nvim_win_call(window, function()
        return vim.fn.line('w0') == 1 and vim.fn.winrestview({ topfill = #below })
      end)
    end
  end
end

return M
