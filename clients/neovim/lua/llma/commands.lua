-- The subcommands of `:Llma`.
local client = require('llma.client')
local notice = require('llma.notice')

local M = {}

---@alias llma.Subcommand fun(text: string, range: lsp.Range, has_range: boolean)

---Calls `module.name` with fixed arguments; with none, with the text after the subcommand.
---@param module string
---@param name string
---@param ... any
---@return llma.Subcommand
local function call(module, name, ...)
  local fixed = { ... }
  return function(text)
    require('llma.' .. module)[name](unpack(#fixed > 0 and fixed or { text }))
  end
end

---@param mode? 'ask'|'agent'|'plan'
---@return llma.Subcommand
local function talk(mode)
  return function(text, range, has_range)
    local chat, window = require('llma.chat'), require('llma.chat.window')
    if has_range then
      require('llma.chat.selection').attach(range)
    end
    if mode then
      chat.set_mode(mode)
    end
    if text ~= '' then
      chat.send(text)
    elseif not mode and not has_range and window.has_focus() then
      window.close()
    else
      chat.open()
      vim.cmd.startinsert({ bang = true })
    end
  end
end

---@param action 'fix'|'optimise'|'document'|'tests'
---@return llma.Subcommand
local function act(action)
  return function(text, range)
    require('llma.edit').act(action, range, text)
  end
end

---@param verdict boolean
---@return llma.Subcommand
local function decide(verdict)
  return function(text)
    require('llma.diff').decide(verdict, text ~= 'hunk')
  end
end

---@type table<string, llma.Subcommand>
local SUBCOMMANDS = {
  chat = talk(),
  ask = talk('ask'),
  agent = talk('agent'),
  plan = talk('plan'),
  approve = call('chat', 'decide', 'once'),
  always = call('chat', 'decide', 'always'),
  deny = call('chat', 'decide', 'deny'),
  stop = function()
    client.notify('llma/edit/stop')
    require('llma.chat').stop()
  end,

  edit = function(text, range)
    require('llma.edit').instruct(range, text)
  end,
  fix = act('fix'),
  optimise = act('optimise'),
  document = act('document'),
  tests = act('tests'),
  accept = decide(true),
  reject = decide(false),
  refine = call('edit', 'refine'),
  finish = call('change', 'finish'),
  explain = function(_, range)
    require('llma.report').explain(range)
  end,
  review = function(text, range, has_range)
    if text == 'clear' then
      return client.request('llma/review/clear', {})
    elseif text == 'diff' then
      return require('llma.report').review({ folder = client.root_of(0) })
    end
    require('llma.report').review(require('llma.job').about(has_range and range or nil))
  end,

  ['next-edit'] = call('next_edit', 'request', true),
  toggle = function()
    require('llma').dismiss()
    client.request('llma/completion/setEnabled', {}, function(status)
      notice.info(('Suggestions are %s.'):format(status.enabled and 'on' or 'off'))
    end)
  end,
  messages = function()
    require('llma.report').show('llma messages', table.concat(notice.history, '\n'))
  end,
  restart = client.restart,
}

-- These are the server's `/commands`, two of them under another name.
local FORWARDED = 'compact context continue delete diff export favourite fork history init later model new '
  .. 'permissions processes provider redo rename retry runs scratch sessions undo unqueue workflow'
---@type table<string, string>
local SLASH_COMMANDS = {}
for name in FORWARDED:gmatch('%S+') do
  SLASH_COMMANDS[name] = '/' .. (({ sessions = 'session', workflow = 'workflows' })[name] or name)
  SUBCOMMANDS[name] = function(text)
    local chat = require('llma.chat')
    chat.send(SLASH_COMMANDS[name] .. ' ' .. text, true)
    if name == 'new' then
      chat.open()
    end
  end
end

---Subcommands that take one of a few words, or nothing.
local WORDS =
  { accept = { 'hunk' }, reject = { 'hunk' }, review = { 'diff', 'clear' }, favourite = { 'off' } }

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  require('llma').start()
  local name, text = vim.trim(command.args):match('^(%S*)%s*(.*)$')
  local subcommand = SUBCOMMANDS[name == '' and 'chat' or name]
  if not subcommand then
    local near = vim.fn.matchfuzzy(vim.tbl_keys(SUBCOMMANDS), name)[1]
    notice.warn(
      ('There is no subcommand "%s"; %s'):format(
        name,
        near and ('did you mean "%s"?'):format(near) or 'see :help :Llma.'
      )
    )
    return
  elseif WORDS[name] and text ~= '' and not vim.list_contains(WORDS[name], text) then
    notice.warn((':Llma %s takes "%s", or nothing.'):format(name, table.concat(WORDS[name], '", "')))
    return
  end
  subcommand(text, require('llma.position').range_of(command), command.range > 0)
end

---@param lead string
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name, rest = line:match('Llma%s+(%S+)%s+(.*)$')
  if name and not WORDS[name] and (SLASH_COMMANDS[name] or lead:find('^[@/]')) then
    local command = SLASH_COMMANDS[name] and SLASH_COMMANDS[name] .. ' ' or ''
    return require('llma.chat.complete').for_command_line(command .. rest, lead)
  end
  local candidates = vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, name and (WORDS[name] or {}) or vim.tbl_keys(SUBCOMMANDS))
  table.sort(candidates)
  return candidates
end

return M
