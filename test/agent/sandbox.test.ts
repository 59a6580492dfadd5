import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findSandbox } from '../../server/process/sandbox/index.ts';
import { which } from '../../server/process/which.ts';
import { agentTurn, continueWith } from '../support/agent.ts';
import { FakeEditor, startEditor } from '../support/fake-editor.ts';
import { call } from '../support/model-server.ts';
import { assertHas, assertLacks, needing, separately, test, until } from '../support/test.ts';

const python = (code: string) => call('run_python', { code });
const attempts = (statements: string[]) =>
  python(
    `import os, socket\nfor statement in ${JSON.stringify(statements)}:\n  try:\n    exec(statement)\n    print('did', statement)\n  except OSError:\n    pass`,
  );
/** A version manager's shim may need the real home, which a test does not have. */
const SYSTEM_PATH = '/usr/bin:/bin';
const hasSandbox = (await findSandbox({ PATH: SYSTEM_PATH })) && which('python3', { PATH: SYSTEM_PATH });

async function editorWith(variables: NodeJS.ProcessEnv, options: Parameters<typeof startEditor>[0] = {}) {
  const { scratch, model } = await startEditor(options);
  Object.assign(scratch.env, variables);
  const editor = await FakeEditor.start(scratch);
  editor.decide('once');
  return { scratch, model, editor };
}

test('with no sandbox, a command that would have run in one asks instead', async () => {
  const started = await editorWith(
    { PATH: '/nonexistent' },
    { settings: { 'agent.requireConfirmation': false } },
  );
  const { approvals, texts } = await continueWith(started, [call('run_terminal', { command: 'echo hi' })]);
  if (process.platform === 'darwin') return assert.deepEqual(approvals, []);
  assert.deepEqual([approvals[0].reserved, texts[0]], [true, 'hi\nExit code 0.']);
  assertHas(approvals[0].detail, 'no sandbox');
});

needing('the sandbox', hasSandbox, () => {
  test('Python writes to the workspace and to its own folder, which lasts between calls', async () => {
    const started = await editorWith({ PATH: SYSTEM_PATH });
    const { texts, approvals } = await continueWith(started, [
      python(
        "import os\nopen('out.txt', 'w').write('ж')\nopen(os.path.expanduser('~/kept'), 'w').write('42')",
      ),
      python("import os\nprint(open(os.path.expanduser('~/kept')).read())"),
    ]);
    assert.deepEqual(
      [texts[1], readdirSync(started.scratch.root), started.scratch.read('out.txt')],
      ['42\nExit code 0.', ['out.txt'], 'ж'],
    );
    assert.deepEqual([approvals[0].kind, approvals[0].reserved], ['command', undefined]);
  });

  test('a folder that a rule depends on cannot be renamed, whatever the other rules match', async () => {
    for (const rules of ['/*\n!/src\nsrc/live/db.yml', '*/*/db.yml', 'src/live/db.yml\ndb.yml/'])
      await separately(async () => {
        const files = { '.llmaignore': rules, 'src/live/db.yml': 'hunter2' };
        const started = await editorWith({ PATH: SYSTEM_PATH }, { files });
        const { texts } = await continueWith(started, [attempts(["os.rename('src/live', 'src/other')"])]);
        assert.equal(texts[0], '(No output.)\nExit code 0.', rules);
      });
  });

  test('Python has no network, no secrets and no way to write elsewhere', async () => {
    const files = {
      '.env': 'hunter2',
      '.llmaignore': 'private/\nconfig/live/db.yml',
      'config/live/db.yml': 'hunter2',
      'private/a': 'hunter2',
      'deep/er/tls.key': 'hunter2',
      '.git/config': '',
      'open.txt': '',
    };
    const started = await editorWith({ PATH: SYSTEM_PATH, SOME_TOKEN: 'hunter2' }, { files });
    const { scratch, model } = started;
    mkdirSync(join(scratch.home, '.ssh'));
    writeFileSync(join(scratch.home, '.ssh', 'id'), 'hunter2');
    symlinkSync('.env', scratch.path('link'));
    const reads = [
      '.env',
      'link',
      'private/a',
      'deep/er/tls.key',
      join(scratch.home, '.ssh/id'),
      scratch.environment.configFile,
    ];
    const writes = ['.git/config', '.git/new', '.llmaignore', '.llma/config.json', join(scratch.home, 'new')];
    const { texts } = await continueWith(started, [
      attempts([
        ...reads.map((path) => `print(open('${path}').read())`),
        ...writes.map((path) => `open('${path}', 'w')`),
        "os.rename('.git', 'moved')",
        "os.rename('config', 'moved')",
        "os.rename('config/live', 'config/moved')",
        "open('config/live/other.yml', 'w')",
        "os.rename('deep', 'renamed')",
        "os.link('.env', 'copy')",
        `socket.create_connection(('127.0.0.1', ${new URL(model.url).port}))`,
        "open('open.txt', 'w')",
      ]),
      python(`import os\nprint(os.environ)\nopen('${scratch.base}/beside', 'w')`),
    ]);
    assert.deepEqual(texts[0].split('\n'), [
      "did open('config/live/other.yml', 'w')",
      "did os.rename('deep', 'renamed')",
      "did open('open.txt', 'w')",
      'Exit code 0.',
    ]);
    assertLacks(model.sent, 'hunter2');
    assert.ok(!existsSync(join(scratch.base, 'beside')));
  });

  test('a command that nobody approved runs in the sandbox; an approved one does not', async () => {
    const steps = [call('run_terminal', { command: 'touch inside ../home/outside' })];
    const { scratch, model, approvals } = await agentTurn(steps, {
      settings: { 'agent.requireConfirmation': false },
    });
    assert.deepEqual(
      [approvals, scratch.exists('inside'), scratch.exists('../home/outside')],
      [[], true, false],
    );
    scratch.configure(model.settings());
    model.reply(...steps, 'Done', ...steps, 'Done');
    await scratch.llma(['agent', '--yes', 'Go']);
    assert.ok(!scratch.exists('../home/outside'));
    await scratch.llma(['agent', 'Go'], 'y\n');
    assert.ok(scratch.exists('../home/outside'));
  });
});

needing('the sandbox', hasSandbox, () =>
  test('the sandbox leaves nothing in the project, even when llma is killed', async () => {
    const { editor, scratch } = await startEditor({
      settings: { agent: { requireConfirmation: false } },
      replies: [call('run_terminal', { command: 'touch begun; sleep 600' })],
    });
    void editor.send('Do it', { mode: 'agent' }).catch(() => undefined);
    await until('the command', () => scratch.exists('begun'));
    editor.server.child.kill('SIGKILL');
    await until('the mount points to go', () => readdirSync(scratch.root).join() === 'begun');
  }),
);

needing('the sandbox', hasSandbox, () =>
  test("one sandbox's end does not lift another's freeze", async () => {
    const waiting = (name: string, then = ':') =>
      call('run_terminal', { command: `touch ${name}; while [ -e ${name} ]; do sleep 0.02; done; ${then}` });
    const folders = ['.git', '.llma', '.vscode', '.zed', '.helix'];
    const { editor, scratch, model } = await startEditor({
      settings: { agent: { requireConfirmation: false } },
      replies: [waiting('first'), waiting('second', `for f in ${folders.join(' ')}; do mkdir -p $f/x; done`)],
    });
    model.fallback = 'Done.';
    const turns = [];
    for (const name of ['first', 'second']) {
      turns.push({ name, ended: editor.send('Do it', { mode: 'agent' }) });
      await until('the command', () => scratch.exists(name));
    }
    for (const { name, ended } of turns) {
      rmSync(scratch.path(name));
      await ended;
    }
    assert.deepEqual(
      folders.filter((folder) => scratch.exists(`${folder}/x`)),
      [],
    );
    await until('the mount points to go', () => readdirSync(scratch.root).length === 0);
  }),
);
