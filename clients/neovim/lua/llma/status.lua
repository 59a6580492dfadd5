local M = {}

M.state = {
  running = false,
  ---@type 'idle'|'working'|'off'|'error'
  completion = 'idle',
  ---@type 'idle'|'working'|'waiting'
  chat = 'idle',
  ---Edits, explanations and reviews under way.
  jobs = 0,
}

---@param changes table
function M.set(changes)
  M.state = vim.tbl_extend('force', M.state, changes)
  vim.api.nvim_exec_autocmds('User', { pattern = 'LlmaStatus', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@return string
function M.text()
  local state = M.state
  if not state.running then
    return ''
  elseif state.chat == 'waiting' then
    return 'llma: waiting for you'
  elseif state.chat == 'working' or state.jobs > 0 or state.completion == 'working' then
    return 'llma …'
  end
  return state.completion == 'idle' and 'llma' or 'llma: ' .. state.completion
end

return M
