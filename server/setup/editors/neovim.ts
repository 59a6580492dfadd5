import { join } from 'node:path';
import type { Environment } from '../../config/environment.ts';
import { UserError } from '../../core/errors.ts';
import { runProgram } from '../../process/run.ts';
import { which } from '../../process/which.ts';
import { clientPath } from './client-files.ts';
import { changeConfigFile, readConfigFile } from './config-file.ts';
import { type EditorClient, llmaCommand } from './editor-client.ts';

const MARK = '-- Written by "llma setup neovim"';
const OLDEST_MINOR = 11;
const TIMEOUT_MS = 10_000;

export const neovim: EditorClient = {
  name: 'neovim',
  title: 'Neovim',

  async inspect({ environment, signal }) {
    const program = which('nvim', environment.variables);
    if (!program) return { kind: 'no-editor' };
    const text = await readConfigFile(loaderFile(environment));
    if (!text?.startsWith(MARK)) return { kind: 'not-installed' };
    const tooOld = await whyTooOld(program, environment, signal);
    if (tooOld) return { kind: 'broken', cause: tooOld, fix: 'Update Neovim.' };
    if (text === loader(environment)) return { kind: 'installed' };
    return {
      kind: 'broken',
      cause: 'Neovim starts another copy of llma or of Node.',
      fix: 'Run "llma setup neovim".',
    };
  },

  async install({ environment, ui, signal }) {
    const program = which('nvim', environment.variables);
    const tooOld = program && (await whyTooOld(program, environment, signal));
    if (tooOld) throw new UserError(tooOld);
    if (!program) ui.say('"nvim" is not on PATH; the plugin goes where Neovim will look for it.');
    const path = loaderFile(environment);
    const outcome = await changeConfigFile(ui, {
      path,
      generated: true,
      rewrite(text) {
        if (!text || text.startsWith(MARK)) return loader(environment);
        throw new UserError(`${path} is a file of yours; rename it, and run this again.`);
      },
    });
    if (outcome === 'changed') {
      ui.say('Restart Neovim, and try ":Llma chat" or ":help llma". llma maps no keys by itself.');
      ui.say(
        'For Tab to accept ghost text, and the other suggested keys, put this in init.lua: vim.g.llma = { keys = true }',
      );
    }
    return outcome;
  },

  remove: ({ environment, ui }) =>
    changeConfigFile(ui, {
      path: loaderFile(environment),
      generated: true,
      rewrite: (text) => (text?.startsWith(MARK) ? undefined : text),
    }),
};

/** In the configuration folder, because lazy.nvim takes the package folders off the runtime path. */
function loaderFile({ variables, home }: Environment): string {
  const usual =
    process.platform === 'win32'
      ? (variables.LOCALAPPDATA ?? join(home, 'AppData', 'Local'))
      : join(home, '.config');
  return join(
    variables.XDG_CONFIG_HOME || usual,
    variables.NVIM_APPNAME || 'nvim',
    'plugin',
    'llma-loader.lua',
  );
}

/** The plugin is loaded from the npm package, so that the two are updated together. */
function loader(environment: Environment): string {
  const { command, args } = llmaCommand(environment, '--stdio');
  return `${MARK}; "llma setup neovim --remove" deletes it.
local plugin = ${lua(clientPath(environment, 'neovim'))}
if vim.uv and vim.uv.fs_stat(plugin) then
  vim.g.llma_command = { ${[command, ...args].map(lua).join(', ')} }
  if not vim.g.loaded_llma then
    vim.opt.runtimepath:append((plugin:gsub(',', '\\\\,')))
    dofile(plugin .. '/plugin/llma.lua')
  end
end
`;
}

async function whyTooOld(
  program: string,
  { variables }: Environment,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { stdout } = await runProgram(
    { command: program, args: ['--version'] },
    { env: variables, timeoutMs: TIMEOUT_MS, signal },
  );
  const minor = /^NVIM v0\.(\d+)/.exec(stdout)?.[1];
  return Number(minor) < OLDEST_MINOR
    ? `${program} is Neovim 0.${minor}, and the plugin needs 0.${OLDEST_MINOR} or later.`
    : undefined;
}

function lua(text: string): string {
  return `'${text.replace(/[\\'\n\r]/g, '\\$&')}'`;
}
