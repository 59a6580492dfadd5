import assert from 'node:assert/strict';
import { type ExecFileOptions, execFile } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { WASM_FILES } from '../../scripts/bundle.js';
import { grammarOf } from '../../server/syntax/grammars.ts';
import { ModelServer } from '../support/model-server.ts';
import { REPOSITORY, Scratch } from '../support/scratch.ts';
import { onCleanup, test } from '../support/test.ts';

const SLOW = { timeoutMs: 240_000 };
/** Root can write anywhere, so it meets a read-only install as `nobody`. */
const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};

async function run(command: string, args: string[], options: ExecFileOptions = {}) {
  return (await promisify(execFile)(command, args, { timeout: 200_000, ...options, encoding: 'utf8' }))
    .stdout;
}

/** With the caller's registry and cache, but none of what `npm run` says about this checkout. */
function npm(cwd: string, ...args: string[]) {
  const ownVariable = /^npm_(package_|lifecycle_|config_(local_|global_)?prefix$)/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !ownVariable.test(name)));
  return run('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, env });
}

/** A git repository of the working tree, so that uncommitted changes are tested too. */
async function gitUrl(scratch: Scratch) {
  const clone = join(scratch.base, 'clone');
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: REPOSITORY,
  });
  for (const name of listed.split('\0').filter((name) => name && existsSync(join(REPOSITORY, name)))) {
    cpSync(join(REPOSITORY, name), join(clone, name));
  }
  const commit = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Snapshot'];
  for (const args of [['init', '-q'], ['add', '.'], commit])
    await run('git', args, { cwd: clone, env: scratch.env });
  return `git+${pathToFileURL(clone).href}`;
}

async function installGlobally(scratch: Scratch, source: string) {
  const prefix = join(scratch.base, 'prefix');
  await npm(scratch.root, 'install', '--global', '--prefix', prefix, source);
  return { llma: join(prefix, 'bin', 'llma'), folder: join(prefix, 'lib', 'node_modules', 'llma') };
}

async function assertCompletes(llma: string, scratch: Scratch, options: ExecFileOptions = {}) {
  const model = await ModelServer.start();
  model.fallback = 'a + b';
  scratch.configure(model.settings());
  scratch.write('add.py', 'def add(a, b):\n    return \n');
  const output = await run(llma, ['complete', 'add.py:2:12'], {
    cwd: scratch.root,
    env: scratch.env,
    ...options,
  });
  assert.equal(output.trim(), 'a + b');
}

/** For each grammar, a file that only its parser finds fault with. */
const BROKEN = Object.fromEntries(
  ['ts', 'tsx', 'js', 'py', 'go', 'rs', 'java', 'cs', 'cpp', 'rb', 'php'].map((extension) => [
    `a.${extension}`,
    `${extension === 'php' ? '<?php ' : ''}f((1);\n`,
  ]),
);

/** The worker and its grammars are files beside the bundle, which an install could leave out. */
async function unparsedBy(llma: string, scratch: Scratch) {
  const names = Object.keys(BROKEN);
  const model = await ModelServer.start(
    { calls: names.map((path) => ['get_diagnostics', { path }]) },
    'Seen.',
  );
  scratch.configure(model.settings());
  for (const name of names) scratch.write(name, BROKEN[name]);
  // With no PATH, Python cannot stand in for its grammar.
  await run(process.execPath, [llma, 'agent', 'Look'], {
    cwd: scratch.root,
    env: { ...scratch.env, PATH: '' },
  });
  return names.filter((name) => !model.sent.includes(`${name}:1: syntax error`));
}

async function assertParses(llma: string, scratch: Scratch) {
  assert.deepEqual(await unparsedBy(llma, scratch), []);
}

test('there is a broken file for every grammar that is shipped', () => {
  const tested = Object.keys(BROKEN).map((name) => `tree-sitter-${grammarOf(name)}.wasm`);
  assert.deepEqual(
    tested,
    WASM_FILES.slice(1).map((path) => basename(path)),
  );
});

test(
  "the server in VS Code's package works outside the checkout, and a missing grammar is noticed",
  async () => {
    const scratch = new Scratch();
    await run(process.execPath, ['scripts/vscode/package.js', '--out', scratch.base], { cwd: REPOSITORY });
    const vsix = readdirSync(scratch.base).find((name) => name.endsWith('.vsix'))!;
    await run('python3', ['-m', 'zipfile', '-e', vsix, 'unpacked'], { cwd: scratch.base });
    const server = join(scratch.base, 'unpacked/extension/server');
    await assertParses(join(server, 'llma.js'), scratch);
    rmSync(join(server, 'dist/tree-sitter-go.wasm'));
    assert.deepEqual(await unparsedBy(join(server, 'llma.js'), scratch), ['a.go']);
  },
  SLOW,
);

test(
  'the packed tarball ships the bundle and works once installed globally',
  async () => {
    const scratch = new Scratch();
    const tarball = await npm(REPOSITORY, 'pack', '--silent', '--pack-destination', scratch.base);
    const { llma, folder } = await installGlobally(scratch, join(scratch.base, tarball.trim()));
    assert.ok(existsSync(join(folder, 'dist', 'main.js')));
    await assertCompletes(llma, scratch);
    await assertParses(llma, scratch);
  },
  SLOW,
);

test(
  'a global install from git builds itself, even when several first runs race',
  async () => {
    const scratch = new Scratch();
    const { llma, folder } = await installGlobally(scratch, await gitUrl(scratch));
    assert.ok(!existsSync(join(folder, 'dist')));
    await Promise.all([1, 2, 3].map(() => run(llma, ['--version'], { env: scratch.env })));
    assert.deepEqual(
      readdirSync(folder).filter((name) => name.startsWith('dist')),
      ['dist'],
    );
    await assertCompletes(llma, scratch);
    await assertParses(llma, scratch);
  },
  SLOW,
);

test(
  'an install from git into a project works',
  async () => {
    const scratch = new Scratch({ 'package.json': { private: true } });
    await npm(scratch.root, 'install', await gitUrl(scratch));
    await assertCompletes(scratch.path('node_modules/.bin/llma'), scratch);
    await assertParses(scratch.path('node_modules/.bin/llma'), scratch);
  },
  SLOW,
);

test(
  "a read-only install builds itself in the user's cache",
  async () => {
    const scratch = new Scratch();
    const { llma, folder } = await installGlobally(scratch, await gitUrl(scratch));
    chmodSync(folder, 0o555);
    onCleanup(() => chmodSync(folder, 0o755));
    chmodSync(scratch.base, 0o755);
    chmodSync(scratch.home, 0o777);
    for (let runs = 0; runs < 2; runs++) await assertCompletes(llma, scratch, UNPRIVILEGED);
    assert.ok(!existsSync(join(folder, 'dist')));
    assert.equal(readdirSync(join(scratch.env.XDG_CACHE_HOME!, 'llma')).length, 1);
  },
  SLOW,
);
