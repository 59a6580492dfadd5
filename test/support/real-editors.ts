import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ModelServer, type Script } from './model-server.ts';
import { type Files, LAUNCHER, REPOSITORY, Scratch } from './scratch.ts';
import { TerminalScreen } from './terminal-screen.ts';
import { until } from './test.ts';

export interface Setting {
  files: Files;
  replies?: Script[];
  settings?: object;
  provider?: object;
}

/** Suggestions are off unless a test asks, so that typing does not use up the script. */
async function project({ files, replies = [], settings, provider }: Setting) {
  const scratch = new Scratch(files);
  const model = await ModelServer.start(...replies);
  scratch.configure({ ...model.settings(provider), 'autocomplete.enabled': false, ...settings });
  const untilSaved = (name: string, text: string) =>
    until(name, () => scratch.exists(name) && scratch.read(name) === text).catch(() =>
      assert.equal(scratch.read(name), text),
    );
  return { scratch, model, untilSaved, file: Object.keys(files)[0] };
}

async function setUp(scratch: Scratch, editor: string) {
  const { code, stderr } = await scratch.llma(['setup', editor, '--yes']);
  assert.equal(code, 0, stderr);
  return join(scratch.env.XDG_CONFIG_HOME!, editor === 'neovim' ? 'nvim' : editor);
}

/** Real Helix after `llma setup helix`, with the suggested keys. */
export async function startHelix(setting: Setting) {
  const started = await project(setting);
  const { scratch, file } = started;
  copyFileSync(
    join(REPOSITORY, 'clients/helix/keys.toml'),
    join(await setUp(scratch, 'helix'), 'config.toml'),
  );
  scratch.env.COLORTERM = 'truecolor';
  const screen = await TerminalScreen.start(scratch, ['hx', '-v', file]);
  const log = join(scratch.env.XDG_CACHE_HOME!, 'helix/helix.log');
  await screen.until(/NOR/);
  await until('llma to attach', () => /llma -> .*didOpen/.test(readFileSync(log, 'utf8')));
  const normal = async () => {
    await screen.press('Escape');
    // A key straight after Escape would be read as Alt with that key.
    await sleep(150);
    await screen.until(/ NOR /);
  };
  /** Helix orders the menu itself, so it is read first. */
  const choose = async (title: string) => {
    await normal();
    await screen.type(' a');
    await screen.until(new RegExp(`llma: ${title}`));
    const lines = (await screen.text())
      .split('\n')
      .slice(0, -3)
      .filter((line) => line.includes('llma: '));
    const index = lines.findIndex((line) => line.includes(`llma: ${title}`));
    await screen.press(...Array(index).fill('Down'), 'Enter');
  };
  return { ...started, screen, normal, choose };
}

/** Real Neovim after `llma setup neovim`, with the suggested keys. */
export async function startPlugin(setting: Setting & { program?: string; init?: string }) {
  const started = await project(setting);
  const { scratch, file } = started;
  const init = `vim.g.llma = { keys = true }
vim.o.swapfile, vim.o.number = false, true
vim.o.statusline = " %t %m%=%{v:lua.require'llma'.statusline()} "
${setting.init ?? ''}`;
  writeFileSync(join(await setUp(scratch, 'neovim'), 'init.lua'), init);
  const screen = await TerminalScreen.start(scratch, [setting.program ?? 'nvim', '-i', 'NONE', file]);
  await screen.until(/ llma(: off)? *\n/);
  /** Types in Normal mode, whatever the mode was. */
  const keys = (text: string) => screen.type(`\x1c\x0e${text}`);
  return { ...started, screen, keys };
}

/** Real Emacs with the snippet from the manual. */
export async function startEmacs(setting: Setting) {
  const started = await project(setting);
  const { scratch, file } = started;
  const [, snippet] = /```elisp\n([\s\S]*?)```/.exec(
    readFileSync(join(REPOSITORY, 'docs/other-editors.md'), 'utf8'),
  )!;
  const [bin, folder] = [join(scratch.home, 'bin'), join(scratch.home, '.emacs.d')];
  for (const path of [bin, folder]) mkdirSync(path);
  symlinkSync(LAUNCHER, join(bin, 'llma'));
  scratch.env.PATH = `${bin}:${scratch.env.PATH}`;
  const quiet = '(setq native-comp-jit-compilation nil make-backup-files nil inhibit-startup-screen t)';
  writeFileSync(join(folder, 'early-init.el'), quiet);
  writeFileSync(join(folder, 'init.el'), `(menu-bar-mode -1)\n${snippet}`);
  const screen = await TerminalScreen.start(scratch, ['emacs', '-nw', file]);
  await screen.until(/\[eglot:/);
  const choose = async (title: string) => {
    await screen.type('\x03a');
    await screen.until(/Pick an action/);
    await screen.type(`llma: ${title}\t\r`);
  };
  return { ...started, screen, choose };
}

/** A reply of many pieces over a second or so, which then waits for `last`. */
export function slowReply(last: Promise<unknown>): Script {
  return () => ({
    text: [
      ...WORDS.flatMap((word, index) => [sleep(index * 15), `${word}${index % 5 === 4 ? '\n' : ' '}`]),
      last,
      'The end.',
    ],
  });
}

/** The user renames `old` on line 1. The model then gives the next edit, a finding on line 3, and its fix. */
export const RENAME = {
  before: 'old = 1\nother = 2\neval(old)\n',
  settings: { 'autocomplete.enabled': true, 'autocomplete.manualOnly': true },
  replies: [
    'new = 1\nother = 2\neval(new)\n',
    JSON.stringify([{ line: 3, category: 'security', severity: 'error', message: 'eval is unsafe' }]),
    'new = 1\nother = 2\nint(new)\n',
  ],
  after: 'new = 1\nother = 2\nint(new)\n',
};

export const WORDS = Array.from({ length: 60 }, (_, index) => `word${index}`);

/** Key by key, as a fast typist would. */
export async function typeSlowly(screen: TerminalScreen, text: string) {
  for (const key of text) {
    await screen.type(key);
    await sleep(20);
  }
}

/** The folder of each server's pages. */
export function pageFolders({ environment }: Scratch) {
  const all = join(environment.dataDir, 'pages');
  return readdirSync(all).map((name) => join(all, name));
}

export function savedChatPage(scratch: Scratch) {
  return readFileSync(join(pageFolders(scratch)[0], 'chat.md'), 'utf8');
}
