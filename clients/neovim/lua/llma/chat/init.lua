local client = require('llma.client')
local notice = require('llma.notice')
local state = require('llma.chat.state')
local window = require('llma.chat.window')

local M = {}

local NEXT_MODE = { ask = 'agent', agent = 'plan', plan = 'ask' }

local function redraw()
  local chat = next(state.questions) and 'waiting' or next(state.running) and 'working' or 'idle'
  require('llma.status').set({ chat = chat })
end

local function remember_source()
  local buffer = vim.api.nvim_get_current_buf()
  if vim.bo[buffer].buftype == '' and vim.api.nvim_buf_get_name(buffer) ~= '' then
    state.source = buffer
  end
end

---@return integer?
local function source()
  return state.source and vim.api.nvim_buf_is_loaded(state.source) and state.source or nil
end

---@return string
function M.folder()
  remember_source()
  return client.root_of(source() or 0)
end

---@param continue? fun()
local function watch(continue)
  if state.watched == state.session then
    if continue then
      continue()
    end
    return
  end
  window.update({ from = 0, to = 0, lines = {}, folds = {} })
  state.watched, state.figures = state.session, {}
  client.request('llma/transcript/watch', { sessionId = state.session }, continue, function()
    state.watched = nil
  end)
end

---@param focus? boolean
function M.open(focus)
  remember_source()
  window.open(focus ~= false)
  watch()
end

---With none, the next message starts a session.
---@param session? string
function M.switch(session)
  state.session = session
  M.open()
  redraw()
end

---@param scope? 'scratch'
---@param continue? fun()
---@param on_failure? fun()
function M.create(scope, continue, on_failure)
  client.request(
    'llma/session/new',
    { scope = scope, folder = not scope and M.folder() or nil },
    function(created)
      state.session = created.sessionId
      watch(continue)
    end,
    on_failure
  )
end

---@param method string
---@param params table
---@param on_refusal? fun()
local function run_turn(method, params, on_refusal)
  local session = assert(state.session)
  local function finish()
    state.running[session] = nil
    redraw()
  end
  state.running[session] = true
  window.follow()
  redraw()
  client.request(
    method,
    vim.tbl_extend('keep', params, { sessionId = session, mode = state.mode, model = state.model }),
    function(result)
      finish()
      if not window.is_open() or state.session ~= session then
        notice.info(result.error or 'The chat has its answer.')
      end
    end,
    function()
      finish()
      if on_refusal then
        on_refusal()
      end
    end
  )
end

---@return boolean
local function is_busy()
  if state.running[state.session] then
    notice.warn('A turn is running; wait for it, or stop it.')
  end
  return state.running[state.session] ~= nil
end

---@param text string
---@param extra? table More of `llma/chat/send`.
function M.send(text, extra)
  M.open(false)
  local function give_back()
    window.set_message(vim.trim(text .. '\n' .. window.message()))
  end
  if is_busy() then
    give_back()
    return
  elseif not state.session then
    M.create(nil, function()
      M.send(text, extra)
    end, give_back)
    return
  end
  local buffer = source()
  local params = vim.tbl_extend('keep', extra or {}, {
    text = text,
    openFile = buffer and client.get(buffer) and vim.uri_from_bufnr(buffer) or nil,
    selection = state.selection and state.selection.locate() or nil,
  })
  state.selection = nil
  run_turn('llma/chat/send', params, give_back)
end

---@param text string New wording, if not empty.
function M.retry(text)
  if M.session() and not is_busy() then
    M.open(false)
    run_turn('llma/chat/retry', { text = text ~= '' and text or nil })
  end
end

---The session in the chat. Nil, after saying so, when there is none.
---@return string?
function M.session()
  if not state.session then
    notice.info('The chat has no session yet.')
  end
  return state.session
end

---@param mode? 'ask'|'agent'|'plan' By default the next.
function M.set_mode(mode)
  state.mode = mode or NEXT_MODE[state.mode]
  redraw()
end

function M.stop()
  for session in pairs(state.running) do
    if session == state.session or not state.running[state.session] then
      client.notify('llma/chat/stop', { sessionId = session })
    end
  end
end

---What is typed goes with a denial as its reason. Nothing is approved while it is out of sight.
---@param decision 'once'|'always'|'deny'
function M.decide(decision)
  local question = state.questions[state.session]
  if not question and next(state.questions) then
    M.switch((next(state.questions)))
    return
  elseif not question then
    notice.info('Nothing is waiting for an answer.')
    return
  elseif not window.is_open() then
    M.open()
    return
  elseif not question.params.approvalId then
    if decision == 'deny' then
      question.answer({ answer = vim.NIL })
    end
    return
  elseif decision ~= 'deny' and question.came_unseen and not window.shows_end() then
    question.came_unseen = false
    window.follow()
    return
  end
  local feedback = decision == 'deny' and window.message() or ''
  if feedback ~= '' then
    window.set_message('')
  end
  question.answer({ decision = decision, feedback = feedback ~= '' and feedback or nil })
end

---Sends what is typed: a message, the answer to a question, or the reason to deny.
function M.submit()
  local text, question = window.message(), state.questions[state.session]
  if text == '' then
    return
  elseif question and question.params.approvalId then
    M.decide('deny')
    return
  elseif question then
    window.set_message('')
    local options = question.params.options or {}
    local is_number = text:find('^%d+$') and not vim.list_contains(options, text)
    question.answer({ answer = is_number and options[tonumber(text)] or text })
    return
  end
  if not is_busy() then
    window.set_message('')
    M.send(text)
  end
end

---Handles `llma/approve` and `llma/ask`. It takes no focus and reads no key, so typing cannot answer it.
---@async
---@param params table
---@return table
function M.on_question(params)
  local thread, session = coroutine.running(), params.sessionId
  state.questions[session] = {
    params = params,
    came_unseen = window.is_open() and not window.is_following(),
    answer = function(result)
      state.questions[session] = nil
      redraw()
      coroutine.resume(thread, result)
    end,
  }
  redraw()
  if not window.is_open() or state.session ~= session then
    notice.warn(
      (params.title and 'Approve? ' .. params.title or params.question) .. ' (:Llma approve shows it)'
    )
  end
  return coroutine.yield()
end

---@param params { sessionId: string, event: table }
function M.on_event(params)
  local event, question = params.event, state.questions[params.sessionId]
  if event.type == 'turn-end' and question then
    question.answer({ decision = 'deny', answer = vim.NIL })
  elseif event.type == 'changes' and event.by == 'command' then
    for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
      local path = vim.uv.fs_realpath(vim.api.nvim_buf_get_name(buffer))
      if client.get(buffer) and not vim.bo[buffer].modified and vim.list_contains(event.paths, path) then
        vim.cmd('silent! checktime ' .. buffer)
      end
    end
  end
end

---@param change table
function M.on_transcript(change)
  if change.sessionId == state.watched then
    if not state.figures.sessionId then
      state.mode = change.mode or state.mode
    end
    state.figures = change
    window.update(change)
    redraw()
  end
end

function window.on_create(name, buffer)
  require('llma.chat.keys').map(M, name, buffer)
  if name == 'transcript' then
    -- The user may have deleted the buffer before it.
    state.watched = nil
  end
end

local group = vim.api.nvim_create_augroup('llma.chat', {})
vim.api.nvim_create_autocmd('BufEnter', { group = group, callback = remember_source })
vim.api.nvim_create_autocmd('User', {
  group = group,
  pattern = 'LlmaStopped',
  callback = function()
    state.running, state.questions, state.watched = {}, {}, nil
  end,
})

return M
