// Formats, lints and type-checks the Neovim plugin. Needs stylua, selene, lua-language-server and nvim on PATH.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const plugin = fileURLToPath(new URL('../clients/neovim', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'llma-lua-'));

function passes(command: string, ...args: string[]): boolean {
  const { status, error } = spawnSync(command, args, { cwd: plugin, stdio: 'inherit' });
  if (error) console.error(`${command} cannot be run: ${error.message}`);
  return status === 0;
}

function typeCheckSettings(): string {
  const print = ['--clean', '--headless', '-c', 'lua io.write(vim.env.VIMRUNTIME)', '-c', 'quit'];
  const runtime = execFileSync('nvim', print, { encoding: 'utf8' });
  const path = join(scratch, 'luarc.json');
  const settings = {
    runtime: { version: 'LuaJIT', path: ['lua/?.lua', 'lua/?/init.lua'] },
    workspace: { library: [runtime], checkThirdParty: false },
    // Every function's parameters must be annotated.
    diagnostics: {
      neededFileStatus: { 'incomplete-signature-doc': 'Any!', 'missing-local-export-doc': 'Any!' },
    },
  };
  writeFileSync(path, JSON.stringify(settings));
  return path;
}

try {
  const results = [
    passes('stylua', '--check', '.'),
    passes('selene', '--quiet', '.'),
    passes(
      'lua-language-server',
      '--check=.',
      '--checklevel=Warning',
      `--configpath=${typeCheckSettings()}`,
      `--logpath=${scratch}`,
      `--metapath=${scratch}`,
    ),
  ];
  process.exitCode = results.every(Boolean) ? 0 : 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
