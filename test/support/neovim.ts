import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { LAUNCHER, type Scratch } from './scratch.ts';
import { TerminalScreen } from './terminal-screen.ts';

/** Stock Neovim, with no plugin: the lines that docs/neovim.md gives. */
export const STOCK_INIT = `
vim.lsp.config('llma', { cmd = { ${JSON.stringify(process.execPath)}, ${JSON.stringify(LAUNCHER)}, '--stdio' }, root_dir = vim.fn.getcwd() })
vim.lsp.enable('llma')
vim.lsp.inline_completion.enable()
vim.keymap.set('i', '<Tab>', function()
  if not vim.lsp.inline_completion.get() then return '<Tab>' end
end, { expr = true })
`;

/** Real Neovim on a real terminal, attached to llma. */
export async function startNeovim(scratch: Scratch, file: string, init = STOCK_INIT) {
  await promisify(execFile)('nvim', ['--version']).catch(() =>
    Promise.reject(new Error('These tests need Neovim 0.12 on PATH.')),
  );
  const initFile = join(scratch.home, 'init.lua');
  const attached = `vim.o.swapfile = false
vim.api.nvim_create_autocmd('LspAttach', { once = true, callback = function() vim.schedule(function() print('llma attached') end) end })`;
  writeFileSync(initFile, `${init}\n${attached}\n`);
  const screen = await TerminalScreen.start(scratch, ['nvim', '-i', 'NONE', '-u', initFile, file]);
  await screen.until(/llma attached/);
  return screen;
}
