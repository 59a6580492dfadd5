local client = require('llma.client')
local config = require('llma.config')

local M = {}

local TIMEOUT_MS = 15000

---@param ready vim.lsp.Client
---@param method string
---@param params table
---@return table?
local function ask(ready, method, params)
  local response = ready:request_sync(method, params, TIMEOUT_MS)
  if not response or response.err then
    vim.health.error(response and response.err.message or 'The server did not answer ' .. method)
  end
  return response and response.result
end

---@param ready vim.lsp.Client
local function check_models(ready)
  vim.health.start('Models')
  local listing = ask(ready, 'llma/model/list', { fetch = true })
  if listing and #listing.providers == 0 then
    vim.health.error('No model is set up', 'Run "llma setup" in a terminal.')
  end
  for _, provider in ipairs(listing and listing.providers or {}) do
    if provider.error then
      vim.health.warn(provider.error)
    else
      vim.health.ok(('%s: %d models'):format(provider.name, #provider.models))
    end
  end
  local status = ask(ready, 'llma/completion/status', vim.empty_dict())
  if status and status.message then
    vim.health.warn('Suggestions: ' .. status.message)
  end
end

---@return boolean
local function has_accept_key()
  return config.get().keys
    or vim.iter(vim.api.nvim_get_keymap('i')):any(function(mapping)
      return (mapping.rhs or ''):find('<Plug>(llma-accept', 1, true) ~= nil
    end)
end

function M.check()
  vim.health.start('Plugin')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('llma needs Neovim 0.11 or later')
  end
  if has_accept_key() then
    vim.health.ok('A key accepts ghost text')
  else
    vim.health.info('No key is mapped to <Plug>(llma-accept); see :help llma-keys')
  end
  for _, problem in ipairs(config.problems) do
    vim.health.warn(problem)
  end

  vim.health.start('Server')
  local command = table.concat(config.command(), ' ')
  local ready = client.when_ready(function() end)
    and vim.wait(TIMEOUT_MS, client.has_settled)
    and client.get()
  if not ready then
    local advice = { 'Run "llma setup neovim" in a terminal.', 'See ' .. vim.lsp.log.get_filename() }
    return vim.health.error(('"%s" does not start'):format(command), advice)
  end
  vim.health.ok(('llma %s runs as "%s"'):format(vim.tbl_get(ready, 'server_info', 'version'), command))
  if #vim.lsp.get_clients({ name = 'llma' }) > 1 then
    vim.health.warn('llma runs twice', "Remove vim.lsp.enable('llma'): the plugin starts the server itself.")
  end
  check_models(ready)
end

return M
