import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { helix } from '../../server/setup/editors/helix/index.ts';
import { withLlma, withoutLlma } from '../../server/setup/editors/helix/languages-file.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';

const DEFAULTS = new Map([
  ['python', ['ruff', 'pylsp']],
  ['rust', ['rust-analyzer']],
  ['markdown', []],
]);
const LAUNCH = { command: 'C:\\Program Files\\node.exe', args: ['/ж "q"/llma.js', '--stdio'] };
const install = (text: string) => withLlma(text, 'languages.toml', DEFAULTS, LAUNCH);
const serversIn = (text: string, name: string) =>
  (parse(text).language as any[]).findLast((entry) => entry.name === name && entry['language-servers'])[
    'language-servers'
  ];

const FILES: [string, unknown[]][] = [
  ['', ['ruff', 'pylsp']],
  ['# only a comment\n', ['ruff', 'pylsp']],
  [
    '[[language]]\nname = "python" # mine\nauto-format = true\n[language.auto-pairs]\n"(" = ")"\n',
    ['ruff', 'pylsp'],
  ],
  ['[[language]]\nlanguage-servers = [\n  "ty", # fast ]\n  # "llma",\n]\nname = \'python\'\n', ['ty']],
  ['[[ language ]]\n"name" = "python"\nlanguage-servers = []\n', []],
  [
    '[[language]]\nname = "python"\nlanguage-servers = [{ name = "ty", except-features = ["format"] }]\n',
    [{ name: 'ty', 'except-features': ['format'] }],
  ],
  ['[language-server]\nty = { command = "ty", note = """\n[[language]]\n""" }\n', ['ruff', 'pylsp']],
];

test("llma follows each language's servers, once, and removing it gives the file back", () => {
  for (const [text, servers] of FILES) {
    const installed = install(text);
    assert.equal(JSON.stringify(serversIn(installed, 'python')), JSON.stringify([...servers, 'llma']));
    assert.deepEqual(serversIn(installed, 'rust'), ['rust-analyzer', 'llma']);
    assert.equal((parse(installed)['language-server'] as any).llma.args[0], LAUNCH.args[0]);
    assert.equal(install(installed), installed);
    assert.equal(withoutLlma(installed, 'languages.toml', DEFAULTS), text);
  }
});

test("what the user adds after llma's part, or inside it, is kept", () => {
  const edited = `${install('').replace('name = "rust"\n', 'name = "rust"\nauto-format = false\n')}\n[[language]]\nname = "python"\nlanguage-servers = ["ty"]\n`;
  const again = install(edited);
  assert.deepEqual(serversIn(again, 'python'), ['ty', 'llma']);
  assert.match(withoutLlma(again, 'languages.toml', DEFAULTS), /name = "rust"\nauto-format = false/);
  assert.equal(install(again), again);
});

test("the user's settings for llma follow a move, and removal leaves no server without a command", () => {
  const inline = 'config = { defaultModel = "m" }\n';
  for (const text of [
    '[language-server.llma.config]\ndefaultModel = "m"\n',
    `[language-server.llma] # mine\n${inline}\n[[language]]\nname = "rust"\n`,
    install('').replace('"--stdio"]\n', `$&${inline}`),
    `${install('')}[language-server.llma.config]\ndefaultModel = "m"\n`,
  ]) {
    const installed = install(text);
    assert.equal(install(installed), installed);
    const moved = withLlma(installed, 'languages.toml', DEFAULTS, { command: '/moved', args: ['--stdio'] });
    const { command, args, config } = (parse(moved)['language-server'] as any).llma;
    assert.deepEqual([command, args, config.defaultModel], ['/moved', ['--stdio'], 'm']);
    const removed = withoutLlma(moved, 'languages.toml', DEFAULTS);
    assert.equal(parse(removed)['language-server'], undefined);
    assert.match(removed, /^# .*defaultModel = "m"/m);
  }
});

test('a file that llma cannot change safely is refused, with its line', () => {
  assert.throws(() => install('a = 1\n[[language]\n'), /languages\.toml:2: /);
  assert.throws(
    () => install('language = [{ name = "rust" }]\n'),
    /:1: write each language as a \[\[language\]\]/,
  );
  assert.throws(() => install('[[language]]\nname = "c"\nlanguage-servers = "clangd"\n'), /not a list/);
  assert.throws(() => install('language-server = { a = { command = "a" } }\n'), /as a \[table\]/);
  assert.throws(() => install(install('').replace('# END llma\n', '')), /put that line back/);
});

test('behind a wrapper script, the servers come from the health report', async () => {
  const scratch = new Scratch();
  const inspect = async () =>
    helix.inspect({ environment: scratch.environment, signal: AbortSignal.timeout(9000) });
  scratch.env.PATH = scratch.root;
  assert.equal((await inspect()).kind, 'no-editor');
  assert.match((await scratch.llma(['setup', 'helix', '--yes'])).stderr, /Helix was not found/);
  const report =
    'Language  Language servers  Debug adapter\ngjs  ✘ typescript-language-server  None\n   ✓ ember  \nmarkdown  None  None';
  const wrap = (version: string) => {
    scratch.write('hx', `#!/bin/sh\n[ "$1" = --version ] && echo "helix ${version}" || echo "${report}"\n`);
    chmodSync(scratch.path('hx'), 0o755);
  };
  wrap('24.07');
  assert.match((await scratch.llma(['setup', 'helix', '--yes'])).stderr, /needs Helix 25\.07/);
  wrap('25.07.1');
  const folder = join(scratch.env.XDG_CONFIG_HOME!, 'helix');
  const path = join(folder, 'languages.toml');
  assert.equal((await scratch.llma(['setup', 'helix'], 'n\n')).code, 1);
  assert.deepEqual([existsSync(folder), (await inspect()).kind], [false, 'not-installed']);
  mkdirSync(folder, { recursive: true });
  assert.equal((await scratch.llma(['setup', 'helix'], 'y\n')).code, 0);
  const text = readFileSync(path, 'utf8');
  assert.match(
    text,
    /\[\{ name = "typescript-language-server", except-features = \["format", "diagnostics"\] \}, "ember", "llma"\]/,
  );
  assert.equal((await inspect()).kind, 'installed');
  writeFileSync(path, text.replace('llma.js', 'moved.js'));
  assert.match(JSON.stringify(await inspect()), /broken.*moved\.js, which is gone/);
  await scratch.llma(['setup', 'helix', '--remove', '--yes']);
  assert.deepEqual([existsSync(path), existsSync(join(folder, 'runtime/queries/llma-page'))], [false, false]);
});
