-- The two 'winbar's of the chat.
local state = require('llma.chat.state')

local M = {}

local GAUGE_CELLS = 5
local MODES = { ask = 'Ask', agent = 'Agent', plan = 'Plan' }

---@param text string
---@return string
local function escaped(text)
  return (text:gsub('%%', '%%%%'))
end

---@param context? { usedTokens: number, maxTokens?: number }
---@return string?
local function gauge(context)
  if not context or not context.maxTokens then
    return context and context.usedTokens .. ' tokens'
  end
  local share = math.min(1, context.usedTokens / context.maxTokens)
  local full = math.floor(share * GAUGE_CELLS + 0.5)
  return ('%s%s %d%%'):format(
    ('▰'):rep(full),
    ('▱'):rep(GAUGE_CELLS - full),
    math.floor(share * 100 + 0.5)
  )
end

---@return string
function M.status()
  local figures = state.figures
  local cost = (figures.costUsd or 0) > 0 and (' $%.4f'):format(figures.costUsd) or ''
  local tokens = figures.usage and figures.usage.inputTokens + figures.usage.outputTokens or 0
  local model = state.model or figures.model or ''
  return (' %s %%<%s%%= %s%s%s '):format(
    MODES[state.mode],
    escaped(model),
    tokens > 0 and tokens .. ' so far  ' or '',
    escaped(gauge(figures.context) or ''),
    cost
  )
end

---As many of the parts as fit in the window. Cutting one in the middle would leave a key with no meaning.
---@param ... string
---@return string
local function fitted(...)
  local text = ''
  for index, part in ipairs({ ... }) do
    if index > 1 and vim.fn.strdisplaywidth(text .. part) > vim.fn.winwidth(0) then
      break
    end
    text = text .. part
  end
  return escaped(text)
end

---@return string
function M.hint()
  local keys = require('llma.config').get().local_keys
  local question = state.figures.prompt
  -- A 'winbar' is worked out in its own window, whichever has the focus.
  local focused = vim.api.nvim_win_get_buf(tonumber(vim.g.actual_curwin) or 0)
  local is_elsewhere = not vim.startswith(vim.api.nvim_buf_get_name(focused), 'llma://')
  -- Sending leaves the user in Insert mode, where these keys would only be typed.
  local leave = vim.startswith(vim.api.nvim_get_mode().mode, 'i') and '<Esc> ' or ''
  local is_approval = question and question.kind ~= 'question'
  if is_approval and is_elsewhere then
    return '%#LlmaWaiting# :Llma approve  :Llma deny'
  elseif is_approval then
    local answers = (' %s%s approve  %s deny'):format(leave, keys.yes, keys.no)
    local revise = question.kind == 'plan' and '  <C-s> revise' or ''
    local always = question.always and ('  %s always'):format(keys.all) or ''
    return '%#LlmaWaiting#'
      .. fitted(answers .. revise, always, question.always and ': ' .. question.always or '')
  elseif question and is_elsewhere then
    return '%#LlmaWaiting# :Llma chat, to answer'
  elseif question then
    return '%#LlmaWaiting# Type your answer, then <C-s>'
  elseif state.figures.running then
    local stop = (' Working…  %s stop'):format(is_elsewhere and ':Llma' or leave .. keys.none)
    return fitted(stop, is_elsewhere and '' or '  <C-s> steer')
  elseif state.figures.canContinue then
    return ' <C-s> send  /continue goes on'
  end
  local with = state.selection and '  with ' .. state.selection.label or '  / commands  @ files'
  return fitted((' <C-s> send  %s mode'):format(keys.mode), with)
end

return M
