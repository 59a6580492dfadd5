-- The chat: it forwards what is typed, and shows what the server sends back.
local client = require('llma.client')
local notice = require('llma.notice')
local state = require('llma.chat.state')
local window = require('llma.chat.window')

local M = {}

local NEXT_MODE = { ask = 'agent', agent = 'plan', plan = 'ask' }

---Inputs that wait to learn which session the one before them has started.
---@type function[]?
local held

---The session's own turn comes first.
---@param waits? boolean Only one that waits for the user.
---@return string?
local function running_session(waits)
  local found
  for _, turn in ipairs(state.turns) do
    if (turn.waiting or not waits) and (not found or turn.sessionId == state.session) then
      found = turn.sessionId
    end
  end
  return found
end

local function redraw()
  require('llma.status').set({
    chat = running_session(true) and 'waiting' or running_session() and 'working' or 'idle',
  })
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

---@param focus? boolean
function M.open(focus)
  remember_source()
  window.open(focus ~= false)
  if state.watched ~= state.session then
    window.update({ from = 0, to = 0, lines = {}, folds = {} })
    state.watched, state.figures = state.session, {}
    client.request('llma/transcript/watch', { sessionId = state.session }, nil, function()
      state.watched = nil
    end)
  end
end

---@param text string
local function put_back(text)
  window.set_message(vim.trim(text .. '\n' .. window.message()))
end

---Into a new buffer, which the user saves where they like.
---@param document { fileName: string, markdown: string }
local function show_document(document)
  local name, number = document.fileName, 1
  -- The user may have added to an earlier export.
  while vim.uv.fs_stat(name) or vim.fn.bufexists(name) == 1 do
    number = number + 1
    name = ('%s-%d.md'):format(vim.fn.fnamemodify(document.fileName, ':r'), number)
  end
  vim.cmd.tabnew(vim.fn.fnameescape(name))
  vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(vim.trim(document.markdown), '\n'))
end

---A note that is a block of code, such as a diff, needs more room than the message line.
---@param note string
local function show_note(note)
  if vim.startswith(note, '```') then
    require('llma.report').show('llma   q closes', note, vim.fn.mode() == 'n')
  else
    notice.info(note)
  end
end

---Takes only what the server changed, since the user may have moved on meanwhile.
---@param sent table
---@param result table
local function take(sent, result)
  if result.model ~= sent.model then
    state.model = result.model
    notice.info(('The chat and edits use %s.'):format(result.model or 'the default model'))
  end
  state.mode = result.mode ~= sent.mode and result.mode or state.mode
  if result.sessionId ~= sent.sessionId then
    state.session = result.sessionId
  end
  if result.sessionId ~= sent.sessionId or result.started or result.draft then
    M.open(sent.command == true and not result.started)
    window.follow()
  end
  if result.started then
    state.selection = nil
  end
  for field, show in pairs({ draft = put_back, note = show_note, document = show_document }) do
    if result[field] then
      show(result[field])
    end
  end
  redraw()
end

---A message, which steers a running turn, or a `/command`.
---@param text string
---@param is_command? boolean A subcommand of `:Llma` sent it.
function M.send(text, is_command)
  if held then
    table.insert(held, function()
      M.send(text, is_command)
    end)
    return
  end
  remember_source()
  local buffer, starts_session = source(), not state.session and not vim.startswith(text, '/')
  local params = {
    text = text,
    sessionId = state.session,
    folder = client.root_of(buffer or 0),
    mode = state.mode,
    model = state.model,
    openFile = buffer and client.get(buffer) and vim.uri_from_bufnr(buffer) or nil,
    selection = state.selection and state.selection.locate() or nil,
    command = is_command,
    dialogs = true,
  }
  held = starts_session and {} or nil
  ---@param result? table
  local function finish(result)
    if result then
      take(params, result)
    elseif not is_command then
      put_back(text)
    end
    if starts_session then
      local inputs = held or {}
      held = nil
      vim.iter(inputs):each(pcall)
    end
  end
  if not is_command then
    M.open(false)
    window.follow()
  end
  client.request('llma/chat/input', params, finish, finish)
end

---@param mode? 'ask'|'agent'|'plan' By default the next.
function M.set_mode(mode)
  state.mode = mode or NEXT_MODE[state.mode]
  redraw()
end

function M.stop()
  local session = running_session() or state.session
  if session then
    client.notify('llma/chat/stop', { sessionId = session })
  end
end

---@param decision? 'once'|'always'|'deny'
---@param text string It goes back into the message box if the answer comes too late.
local function answer(decision, text)
  local params = { sessionId = state.session, id = state.figures.prompt.id, decision = decision, text = text }
  ---@param result? { taken: boolean }
  local function finish(result)
    if not (result and result.taken) then
      put_back(text)
    end
  end
  if text ~= '' then
    window.set_message('')
  end
  client.request('llma/chat/answer', params, finish, finish)
end

---What is typed goes with a denial as its reason. Nothing is approved while it is out of sight.
---@param decision 'once'|'always'|'deny'
function M.decide(decision)
  local prompt, waiting = state.figures.prompt, running_session(true)
  if not waiting then
    notice.info('Nothing is waiting for an answer.')
  elseif waiting ~= state.session or not window.is_open() then
    state.session = waiting
    M.open()
  elseif not prompt or (prompt.kind == 'question' and decision ~= 'deny') then
    return
  elseif decision ~= 'deny' and state.unseen == prompt.id and not window.shows_end() then
    state.unseen = nil
    window.follow()
  else
    answer(decision, decision == 'deny' and prompt.kind ~= 'question' and window.message() or '')
  end
end

---Sends what is typed: a message, the answer to a question, or the reason to deny.
function M.submit()
  local text = window.message()
  if text ~= '' and state.figures.prompt and not text:find('^/%a+%f[%s%z]') then
    answer(nil, text)
  elseif text ~= '' then
    window.set_message('')
    M.send(text)
  end
end

---It takes no focus and reads no key, so typing cannot answer a question.
---@param params { turns: { sessionId: string, waiting?: string }[] }
function M.on_activity(params)
  local before, after = {}, {}
  for known, turns in pairs({ [before] = state.turns, [after] = params.turns }) do
    for _, turn in ipairs(turns) do
      known[turn.sessionId] = turn.waiting or ''
    end
  end
  state.turns = params.turns
  for session in pairs(vim.tbl_extend('force', before, after)) do
    local is_in_view = window.is_open() and state.session == session
    if not is_in_view and not after[session] then
      notice.info('The chat has its answer.')
    elseif not is_in_view and after[session] ~= '' and after[session] ~= before[session] then
      notice.warn(after[session] .. ' (:Llma approve shows it)')
    end
  end
  redraw()
end

---@param params { sessionId: string, event: table }
function M.on_event(params)
  local event = params.event
  if event.type == 'changes' and event.by == 'command' then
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
    -- The server ends Plan mode when its plan is carried out.
    if
      not state.figures.sessionId
      or (state.mode == 'plan' and state.figures.mode == 'plan' and change.mode == 'agent')
    then
      state.mode = change.mode or state.mode
    end
    if change.prompt and change.waiting ~= state.figures.waiting and not window.is_following() then
      state.unseen = window.is_open() and change.prompt.id or nil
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
    state.turns, state.figures, state.watched, held = {}, {}, nil, nil
  end,
})

return M
