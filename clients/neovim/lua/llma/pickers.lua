local chat = require('llma.chat')
local client = require('llma.client')
local notice = require('llma.notice')
local state = require('llma.chat.state')

local M = {}

---@generic T
---@param prompt string
---@param items T[]
---@param label fun(item: T): string
---@param on_choice fun(item: T)
local function pick(prompt, items, label, on_choice)
  if #items == 0 then
    notice.info(('No %s were found.'):format(prompt:lower()))
    return
  end
  vim.ui.select(items, { prompt = prompt, format_item = label, kind = 'llma' }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

---@param milliseconds number
---@return string
local function time_of(milliseconds)
  return vim.fn.strftime('%Y-%m-%d %H:%M', math.floor(milliseconds / 1000))
end

---@param query string
function M.sessions(query)
  client.request('llma/session/list', { query = query, limit = 200 }, function(result)
    pick('Sessions', result.sessions, function(session)
      local marks = (session.favourite and '★ ' or '')
        .. (session.scope == 'scratch' and '[scratch] ' or '')
      return ('%s  %s%s'):format(time_of(session.updatedAt), marks, session.title)
    end, function(session)
      chat.switch(session.sessionId)
    end)
  end)
end

---@param name string Picked from a list if empty.
function M.model(name)
  ---@param id string
  local function use(id)
    state.model = id ~= 'default' and id or nil
    notice.info(('The chat and edits use %s.'):format(state.model or 'the default model'))
    vim.cmd.redrawstatus({ bang = true })
  end
  if name ~= '' then
    use(name)
    return
  end
  client.request('llma/model/list', {}, function(result)
    local ids = {}
    for _, provider in ipairs(result.providers) do
      if provider.error then
        notice.warn(provider.error)
      end
      for _, model in ipairs(provider.models) do
        table.insert(ids, model.id)
      end
    end
    pick('Models', ids, function(id)
      return id .. (id == (state.model or result.current) and '  (in use)' or '')
    end, use)
  end)
end

---@param task string Asked for if empty.
function M.workflow(task)
  client.request('llma/workflow/list', { folder = chat.folder() }, function(result)
    pick('Workflows', result.workflows, function(entry)
      local note = entry.problems[1] and entry.problems[1].message
        or vim.tbl_get(entry, 'workflow', 'description')
      return entry.name
        .. (entry.name == result.default and ' (default)' or '')
        .. (note and ': ' .. note or '')
    end, function(entry)
      ---@param text? string
      local function run(text)
        if text and text ~= '' then
          chat.set_mode('agent')
          chat.send(text, { workflow = entry.name })
        end
      end
      if task ~= '' then
        run(task)
        return
      end
      vim.ui.input({ prompt = 'Task: ' }, run)
    end)
  end)
end

function M.runs()
  client.request('llma/run/list', { folder = chat.folder() }, function(result)
    pick('Runs', result.runs, function(run)
      return ('%s  %s, %s: %s'):format(
        time_of(run.createdAt),
        run.workflow,
        run.status,
        run.task:match('[^\n]*')
      )
    end, function(run)
      chat.switch(run.sessionId)
      if run.status ~= 'done' then
        local window = require('llma.chat.window')
        window.set_message(
          vim.trim(('@%s %s\n%s'):format(run.canApply and 'apply' or 'resume', run.runId, window.message()))
        )
      end
    end)
  end)
end

---@param query string
function M.history(query)
  client.request('llma/history/list', { query = query, limit = 200 }, function(result)
    pick('Runs', result.runs, function(run)
      local cost = run.usage.costUsd and (', $%.4f'):format(run.usage.costUsd) or ''
      return ('%s  %s, %s%s: %s'):format(time_of(run.time), run.mode, run.status, cost, run.task)
    end, function(run)
      if run.sessionId and run.task ~= '' then
        chat.switch(run.sessionId)
        return
      end
      local tokens = ('%d tokens in, %d out'):format(run.usage.inputTokens, run.usage.outputTokens)
      notice.info(
        ('%s: %s, %.1f s. %s'):format(run.model or run.mode, tokens, run.durationMs / 1000, run.error or '')
      )
    end)
  end)
end

function M.consents()
  local folder = chat.folder()
  client.request('llma/consent/list', { folder = folder }, function(result)
    pick('Permissions to revoke', result.consents, function(consent)
      return consent.value
    end, function(consent)
      client.request('llma/consent/revoke', { folder = folder, value = consent.value }, function()
        notice.info('Revoked: ' .. consent.value)
      end)
    end)
  end)
end

return M
