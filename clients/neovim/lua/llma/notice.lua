-- A message that does not fit the command line brings up the hit-enter prompt, which swallows typing.
-- Such a message goes into a window that takes no focus.
local M = {}

local SHOWN_MS = 9000
local KEPT = 100

---@type string[]
M.history = {}

---@type integer?
local toast

---@param text string
local function show_toast(text)
  if toast and vim.api.nvim_win_is_valid(toast) then
    vim.api.nvim_win_close(toast, true)
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text, '\n'))
  local window = vim.api.nvim_open_win(buffer, false, {
    relative = 'editor',
    anchor = 'NE',
    row = 1,
    col = vim.o.columns,
    width = math.max(1, math.min(70, vim.o.columns - 4)),
    height = 1,
    style = 'minimal',
    border = 'rounded',
    focusable = false,
    noautocmd = true,
  })
  toast = window
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.api.nvim_win_set_height(window, math.min(12, vim.api.nvim_win_text_height(window, {}).all))
  vim.defer_fn(function()
    pcall(vim.api.nvim_win_close, window, true)
  end, SHOWN_MS)
end

---@param message string
---@param level integer One of `vim.log.levels`.
function M.show(message, level)
  local text = vim.startswith(message, 'llma') and message or 'llma: ' .. message
  table.insert(M.history, text)
  if #M.history > KEPT then
    table.remove(M.history, 1)
  end
  vim.schedule(function()
    if not debug.getinfo(vim.notify, 'S').source:find('^@?.*vim/_[%w/]*editor') then
      return vim.notify(text, level)
    end
    local fits = vim.fn.strdisplaywidth(text) < vim.v.echospace and not text:find('\n')
    -- The mode's name would overwrite it at once.
    if fits and vim.o.cmdheight > 0 and vim.fn.mode() == 'n' then
      vim.api.nvim_echo({ { text, level >= vim.log.levels.WARN and 'WarningMsg' or nil } }, false, {})
    else
      pcall(show_toast, text)
    end
  end)
end

---@param message string
function M.info(message)
  M.show(message, vim.log.levels.INFO)
end

---@param message string
function M.warn(message)
  M.show(message, vim.log.levels.WARN)
end

return M
