local M = {}

---@param diagnostic vim.Diagnostic
---@return table
function M.to_lsp(diagnostic)
  return {
    uri = vim.uri_from_bufnr(diagnostic.bufnr),
    range = {
      start = { line = diagnostic.lnum, character = diagnostic.col },
      ['end'] = {
        line = diagnostic.end_lnum or diagnostic.lnum,
        character = diagnostic.end_col or diagnostic.col,
      },
    },
    severity = diagnostic.severity,
    message = diagnostic.message,
    source = diagnostic.source,
  }
end

---@param buffer integer
---@param range lsp.Range
---@return table[]
function M.within(buffer, range)
  local first, after = range.start.line, range['end']
  local last = after.character == 0 and math.max(first, after.line - 1) or after.line
  local found = vim.tbl_filter(function(diagnostic)
    return diagnostic.lnum <= last and (diagnostic.end_lnum or diagnostic.lnum) >= first
  end, vim.diagnostic.get(buffer))
  return vim.tbl_map(M.to_lsp, found)
end

return M
