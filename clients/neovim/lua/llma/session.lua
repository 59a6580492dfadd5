-- What can be done to the session in the chat.
local chat = require('llma.chat')
local client = require('llma.client')
local notice = require('llma.notice')

local M = {}

---@param action string The end of a `llma/session/` method.
---@param params table
---@param on_result fun(result: any)
local function request(action, params, on_result)
  params.sessionId = chat.session()
  if params.sessionId then
    client.request('llma/session/' .. action, params, on_result)
  end
end

---@param message string
---@return fun()
local function saying(message)
  return function()
    notice.info(message)
  end
end

function M.undo()
  request('undo', {}, function(result)
    notice.info(result.message)
  end)
end

---@param title string
function M.rename(title)
  request('rename', { title = title }, saying('Renamed.'))
end

---@param word string `off` unmarks it.
function M.favourite(word)
  request(
    'favourite',
    { favourite = word ~= 'off' },
    saying(word == 'off' and 'No longer a favourite.' or 'Marked as a favourite.')
  )
end

function M.fork()
  request('fork', {}, function(result)
    chat.switch(result.sessionId)
    notice.info('This is the copy.')
  end)
end

---Into a new buffer, which the user saves where they like.
function M.export()
  request('export', {}, function(result)
    local name, number = result.fileName, 1
    -- The user may have added to an earlier export.
    while vim.uv.fs_stat(name) or vim.fn.bufexists(name) == 1 do
      number = number + 1
      name = ('%s-%d.md'):format(vim.fn.fnamemodify(result.fileName, ':r'), number)
    end
    vim.cmd.tabnew(vim.fn.fnameescape(name))
    vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(vim.trim(result.markdown), '\n'))
  end)
end

function M.delete()
  if chat.session() and vim.fn.confirm('Delete this session for good?', '&No\n&Yes', 1) == 2 then
    request('delete', {}, function()
      chat.switch(nil)
    end)
  end
end

return M
