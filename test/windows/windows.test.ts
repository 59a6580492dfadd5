// The built program on Windows' Node, in a folder with a drive letter and spaces. `npm run test:windows` runs it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync as renameOnce } from 'node:fs';
import { rename } from '../../server/process/rename.ts';
import { FakeEditor } from '../support/fake-editor.ts';
import { call, gate, ModelServer, type Script } from '../support/model-server.ts';
import { type Files, Scratch } from '../support/scratch.ts';
import { test, until } from '../support/test.ts';

const SLOW = { timeoutMs: 180_000 };
const FOLDER = 'my app ж';
const NODE = `"${process.execPath}"`;

async function start(files: Files, ...replies: Script[]) {
  const scratch = new Scratch(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`${FOLDER}/${name}`, text])),
  );
  scratch.env.USERPROFILE = scratch.home;
  const model = await ModelServer.start(...replies);
  scratch.configure(model.settings());
  const root = scratch.path(FOLDER);
  assert.match(root, /^[A-Z]:\\/);
  const editor = await FakeEditor.start(scratch, { root });
  editor.decide('once');
  const results = (): string[] =>
    model.requests
      .at(-1)!
      .body.messages.flatMap(({ role, content }: any) => (role === 'tool' ? content : []));
  return { scratch, model, editor, root, results, read: (name: string) => scratch.read(`${FOLDER}/${name}`) };
}

test(
  'ghost text and an edit keep CRLF, in a document named as VS Code names it',
  async () => {
    const { scratch, model, editor } = await start({ 'a.py': '' }, 'x = 1\n    return x');
    const uri = scratch
      .uri(`${FOLDER}/a.py`)
      .replace(/\/([A-Z]):/, (_, drive) => `/${drive.toLowerCase()}%3A`);
    const buffer = editor.open(uri, 'def f():\r\n    ‸\r\n');
    assert.match((await editor.ghostText(buffer)).insertText, /1\r\n {4}return x$/);
    buffer.type('x = 1');
    model.reply('def f():\n    x = 2\n');
    const range = { start: { line: 0, character: 0 }, end: { line: 2, character: 0 } };
    const { proposalId } = await editor.request('llma/edit/propose', {
      textDocument: { uri },
      range,
      instruction: 'two',
    });
    await editor.request('llma/edit/resolve', { proposalId, accept: true });
    assert.equal(buffer.text, 'def f():\r\n    x = 2\r\n');
  },
  SLOW,
);

test(
  'the agent searches, edits a CRLF file and runs every line of a command, and undo takes it all back',
  async () => {
    const before = 'one\r\nneedle\r\nthree\r\n';
    const { scratch, editor, results, read } = await start(
      { 'sub dir/a.txt': before, 'sub dir/b.txt': '' },
      call('search_files', { pattern: 'needle' }),
      call('replace_in_file', { path: 'sub dir\\a.txt', old_str: 'needle\nthree', new_str: 'pin\nfour' }),
      call('run_terminal', {
        command:
          'echo first> made.txt\necho more>> "SUB DIR\\b.txt"\necho guard=%NoDefaultCurrentDirectoryInExePath%\ncd',
      }),
      'Done.',
    );
    const { sessionId, status } = await editor.send('Do it', { mode: 'agent' });
    assert.equal(status, 'done');
    assert.match(results()[0], /sub dir\/a\.txt/);
    assert.match(results()[2], /guard=1\s+[A-Z]:\\.*my app/);
    assert.deepEqual([read('sub dir/a.txt'), read('made.txt')], ['one\r\npin\r\nfour\r\n', 'first\r\n']);
    assert.equal(read('sub dir/b.txt'), 'more\r\n');
    await editor.request('llma/session/undo', { sessionId });
    assert.equal(read('sub dir/b.txt'), '');
    assert.deepEqual([read('sub dir/a.txt'), scratch.exists(`${FOLDER}/made.txt`)], [before, false]);
  },
  SLOW,
);

test(
  'another process steers a turn over a named pipe',
  async () => {
    const held = gate();
    const { scratch, model, editor } = await start({ 'a.txt': '' }, { text: ['Well', held.opened] }, 'Oui.');
    const sessionId = await editor.newSession();
    const turn = editor.send('Hello', { sessionId });
    await until('the request', () => model.requests.length > 0);
    const { code, stderr } = await scratch.llma(['sessions', 'steer', sessionId, 'In French']);
    assert.equal(code, 0, stderr);
    held.open();
    await turn;
    assert.equal(model.requests.at(-1)!.body.messages.at(-1).content, 'In French');
  },
  SLOW,
);

test(
  'stopping a turn ends what its command has started',
  async () => {
    const script = "require('fs').writeFileSync('pid', String(process.pid)); setTimeout(() => {}, 120000);";
    const { scratch, editor, read } = await start(
      { 'wait.js': script },
      call('run_terminal', { command: `${NODE} wait.js` }),
    );
    const sessionId = await editor.newSession();
    const turn = editor.send('Wait', { sessionId, mode: 'agent' });
    const pid = Number(
      await until('the grandchild', () => scratch.exists(`${FOLDER}/pid`) && read('pid'), 90_000),
    );
    await editor.request('llma/chat/stop', { sessionId });
    assert.equal((await turn).status, 'cancelled');
    await until('the grandchild to end', () => {
      try {
        return !process.kill(pid, 0);
      } catch {
        return true;
      }
    });
  },
  SLOW,
);

test('a rename waits for a program that holds the file open', async () => {
  const scratch = new Scratch({ old: 'old', draft: 'new' });
  const hold = "require('fs').openSync('old', 'r'); console.log('open'); process.stdin.resume();";
  const scanner = spawn(process.execPath, ['-e', hold], { cwd: scratch.root });
  await once(scanner.stdout, 'data');
  const paths = [scratch.path('draft'), scratch.path('old')] as const;
  try {
    assert.throws(() => renameOnce(...paths), /EPERM|EACCES|EBUSY/);
    await Promise.all([
      rename(...paths),
      new Promise((resolve) => setImmediate(() => resolve(scanner.stdin.end()))),
    ]);
  } finally {
    scanner.kill();
  }
  assert.equal(scratch.read('old'), 'new');
});
