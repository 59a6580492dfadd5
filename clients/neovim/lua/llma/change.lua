-- "Finish this change": every file's diff in one split, and the doubtful places in the quickfix list.
local client = require('llma.client')
local job = require('llma.job')
local notice = require('llma.notice')
local position = require('llma.position')

local M = {}

---@param change table
local function list_unsure(change)
  local items = vim.tbl_map(function(place)
    return {
      filename = vim.uri_to_fname(place.uri),
      lnum = place.line + 1,
      text = place.reason .. ' ' .. place.code,
    }
  end, change.unsure)
  vim.fn.setqflist({}, ' ', { title = 'llma: ' .. change.title, items = items })
  notice.info(('Not changed, and listed in the quickfix list: %d.'):format(#items))
end

---@param buffer integer
---@param files table[] Those that wait.
---@return table[] owners The file of each line.
local function draw(buffer, files)
  local lines, owners = {}, {}
  for _, file in ipairs(files) do
    for _, line in ipairs(position.lines_of((file.diff:gsub('\n$', '')))) do
      table.insert(lines, line)
      table.insert(owners, file)
    end
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  return owners
end

---Gives the function that decides one file. Once all are decided, a message says how it went.
---@param change table
---@return fun(file: table, accept: boolean)
local function resolver(change)
  local answered, applied, has_warned = 0, 0, false
  return function(file, accept)
    client.request('llma/edit/resolve', { proposalId = file.proposalId, accept = accept }, function(result)
      answered, applied = answered + 1, applied + (result.applied and 1 or 0)
      if result.reason then
        has_warned = true
        notice.warn(result.reason)
      end
      if answered == #change.files and not has_warned then
        local unsure = #change.unsure > 0
          and (' The quickfix list has %d more to look at.'):format(#change.unsure)
        notice.info(('Files changed: %d of %d.%s'):format(applied, answered, unsure or ''))
      end
    end)
  end
end

---@param change table
local function review(change)
  local keys, waiting = require('llma.config').get().local_keys, change.files
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].modeline, vim.bo[buffer].bufhidden, vim.bo[buffer].filetype = false, 'wipe', 'diff'
  local owners, resolve = draw(buffer, waiting), resolver(change)
  -- A user who has gone on typing keeps the focus.
  local window = vim.api.nvim_open_win(buffer, vim.fn.mode() == 'n', { split = 'below', win = -1 })
  local hint = '%s   %s accept file  %s reject file  %s/%s all'
  vim.wo[window][0].winbar =
    hint:format(change.title, keys.yes, keys.no, keys.all, keys.none):gsub('%%', '%%%%')
  for name, choice in pairs({ yes = { true }, all = { true, true }, no = { false }, none = { false, true } }) do
    vim.keymap.set('n', keys[name], function()
      local chosen = choice[2] and waiting or { owners[vim.fn.line('.')] }
      for _, file in ipairs(chosen) do
        resolve(file, choice[1])
      end
      waiting = vim.tbl_filter(function(file)
        return not vim.list_contains(chosen, file)
      end, waiting)
      if #waiting == 0 then
        return vim.api.nvim_buf_delete(buffer, { force = true })
      end
      owners = draw(buffer, waiting)
      vim.api.nvim_win_set_cursor(0, { 1, 0 })
    end, { buffer = buffer, nowait = true })
  end
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true })
end

---@param change table
---@return table
function M.on_show(change)
  if #change.unsure > 0 then
    list_unsure(change)
  end
  if #change.files > 0 then
    review(change)
  end
  return { shown = true }
end

function M.finish()
  local params = job.about()
  if params then
    params.position = position.cursor()
    job.run('finishing the change', 'llma/edit/finishChange', params, M.on_show)
  end
end

return M
