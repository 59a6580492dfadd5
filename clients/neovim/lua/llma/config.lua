---@class llma.ChatOptions
---@field position? 'left'|'right'
---@field width? number Columns, or a share of the screen if below 1.

---@class llma.LocalKeys Keys in the chat's windows, and in a buffer while it shows a diff.
---@field yes? string Approve; accept the hunk.
---@field all? string Always allow; accept the remaining hunks.
---@field no? string Deny; reject the hunk.
---@field none? string Stop; reject the remaining hunks.
---@field refine? string Refine the edit.
---@field mode? string Switch the chat's mode.

---@class llma.Options
---@field cmd? string[] How to start the server.
---@field settings? table llma's own settings, as in its `config.json`.
---@field keys? boolean Map the suggested keys.
---@field ghost_text? boolean
---@field attach? fun(buffer: integer): boolean Return false to keep llma away from a buffer.
---@field chat? llma.ChatOptions
---@field local_keys? llma.LocalKeys

---@class llma.Config
---@field cmd? string[]
---@field settings table
---@field keys boolean
---@field ghost_text boolean
---@field attach? fun(buffer: integer): boolean
---@field chat { position: 'left'|'right', width: number }
---@field local_keys table<string, string>

local M = {}

local DEFAULTS = {
  settings = {},
  keys = false,
  ghost_text = true,
  chat = { position = 'right', width = 0.4 },
  local_keys = { yes = 'ga', all = 'gA', no = 'gx', none = 'gX', refine = 'gR', mode = 'gm' },
}

local TYPES = {
  cmd = 'table',
  settings = 'table',
  keys = 'boolean',
  ghost_text = 'boolean',
  attach = 'function',
  chat = { position = 'string', width = 'number' },
  local_keys = vim.tbl_map(type, DEFAULTS.local_keys),
}

---@type llma.Config?
local current

---What is wrong with the options, for `:checkhealth`.
---@type string[]
M.problems = {}

---@param options any
---@param types table
---@param prefix string
---@return table valid
local function checked(options, types, prefix)
  local valid = {}
  for key, value in pairs(options) do
    local name, wanted = prefix .. tostring(key), types[key]
    local wanted_type = type(wanted) == 'table' and 'table' or wanted
    if not wanted then
      local known = vim.tbl_keys(types)
      table.sort(known)
      table.insert(
        M.problems,
        ('There is no option "%s"; there are: %s.'):format(name, table.concat(known, ', '))
      )
    elseif type(value) ~= wanted_type then
      table.insert(M.problems, ('The option "%s" must be a %s.'):format(name, wanted_type))
    else
      valid[key] = type(wanted) == 'table' and checked(value, wanted, name .. '.') or value
    end
  end
  return valid
end

---A bad option is reported, and the others hold.
---@param options? llma.Options
function M.set(options)
  M.problems = {}
  local global = vim.g.llma or {}
  if type(global) ~= 'table' then
    M.problems, global = { 'vim.g.llma must be a table.' }, {}
  end
  current =
    vim.tbl_deep_extend('force', DEFAULTS, checked(global, TYPES, ''), checked(options or {}, TYPES, ''))
  for _, problem in ipairs(M.problems) do
    require('llma.notice').warn(problem)
  end
end

---@return llma.Config
function M.get()
  if not current then
    M.set()
  end
  return assert(current)
end

---@return string[]
function M.command()
  local found = vim.fn.exepath('llma')
  return M.get().cmd or vim.g.llma_command or { found ~= '' and found or 'llma', '--stdio' }
end

return M
