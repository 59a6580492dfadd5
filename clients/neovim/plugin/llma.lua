-- Nothing is required here: each module loads when it is first used.
if vim.g.loaded_llma then
  return
end
vim.g.loaded_llma = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('llma needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Llma', function(command)
  require('llma.commands').run(command)
end, {
  nargs = '*',
  range = true,
  desc = 'Ghost text, edits, chat and agents',
  complete = function(lead, line, column)
    return require('llma.commands').complete(lead, line:sub(1, column))
  end,
})

for _, name in ipairs({ 'chat', 'edit', 'fix', 'explain', 'review' }) do
  vim.keymap.set({ 'n', 'x' }, '<Plug>(llma-' .. name .. ')', ':Llma ' .. name .. '<CR>', { silent = true })
end
for _, name in ipairs({ 'approve', 'always', 'deny', 'stop', 'sessions', 'model', 'toggle', 'next-edit' }) do
  vim.keymap.set({ 'n', 'i' }, '<Plug>(llma-' .. name .. ')', '<Cmd>Llma ' .. name .. '<CR>')
end
for name, call in pairs({
  accept = 'accept()',
  ['accept-line'] = 'accept("line")',
  ['accept-word'] = 'accept("word")',
  dismiss = 'dismiss()',
  suggest = 'suggest()',
}) do
  vim.keymap.set({ 'n', 'i' }, '<Plug>(llma-' .. name .. ')', '<Cmd>lua require("llma").' .. call .. '<CR>')
end

-- After the first screen is drawn, and after the user's own configuration has run.
vim.schedule(function()
  require('llma').start()
end)
