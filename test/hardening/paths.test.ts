import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseLines } from '../../server/frontends/cli/file-arguments.ts';
import { PathPolicy } from '../../server/policy/paths.ts';
import { continueWith } from '../support/agent.ts';
import { FakeEditor, startEditor } from '../support/fake-editor.ts';
import { call, ModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';

const FOLDER = "Мои проекты/Tiếng Việt's #1 (100%)";
const FILE = 'mã nguồn/файл [id].py';

test('spaces, Cyrillic and Vietnamese work in the home, the project and the file', async () => {
  const scratch = new Scratch({ [`${FOLDER}/${FILE}`]: 'x = 1\n' });
  const model = await ModelServer.start(' + 1', 'x = 2', 'Seen');
  const home = join(scratch.base, 'Nguyễn дом');
  Object.assign(scratch.env, { HOME: home, XDG_CONFIG_HOME: undefined, XDG_DATA_HOME: undefined });
  mkdirSync(join(home, '.config/llma'), { recursive: true });
  writeFileSync(join(home, '.config/llma/config.json'), JSON.stringify(model.settings()));
  const editor = await FakeEditor.start(scratch, { root: scratch.path(FOLDER) });
  const buffer = editor.open(`${FOLDER}/${FILE}`, 'x = 1‸\n');
  assert.match((await editor.ghostText(buffer)).insertText, /\+ 1/);
  editor.close(buffer);
  assert.equal((await scratch.llma(['edit', `${FOLDER}/${FILE}:1-1`, 'Make it two', '--yes'])).code, 0);
  await editor.send(`Look at @"${FILE}"`);
  assert.match(JSON.stringify(model.requests[2].body), /x = 2/);

  editor.decide('once');
  const steps = [
    call('search_files', { pattern: 'x = ' }),
    call('run_terminal', { command: `echo 'x = 3' > '${FILE}'` }),
  ];
  const { texts, turn } = await continueWith({ editor, model, scratch }, steps);
  assert.equal(texts[0], `${FILE}:1: x = 2`);
  assert.deepEqual((await editor.request('llma/session/undo', { sessionId: turn.sessionId })).restored, [
    FILE,
  ]);
  model.reply('A plan', call('write_file', { path: FILE, content: 'x = 4\n' }), 'Done', 'VERDICT: APPROVE');
  assert.equal((await editor.send('@workflow Do it', { mode: 'agent' })).status, 'done');
  assert.equal(readFileSync(scratch.path(`${FOLDER}/${FILE}`), 'utf8'), 'x = 4\n');
});

test('an ignore rule holds whichever Unicode form the rule and the file are in', () => {
  for (const [rule, name] of [
    ['NFC', 'NFD'],
    ['NFD', 'NFC'],
  ]) {
    const scratch = new Scratch({ '.llmaignore': 'bí mật/\n'.normalize(rule) });
    assert.equal(
      new PathPolicy(scratch.root, scratch.environment).allows('bí mật/a.txt'.normalize(name)),
      false,
    );
  }
});

test("a drive letter is no line number, and an editor's own spelling of a URI comes back", async () => {
  assert.equal(parseLines('C:\\My Code\\a.ts:3-4').file, 'C:\\My Code\\a.ts');
  assert.equal(parseLines('C:\\a.ts').file, 'C:\\a.ts');
  const { editor } = await startEditor({ replies: ['x = 2'] });
  const buffer = editor.open('file:///c%3A/My%20Code/%D0%B0.py', '«x = 1»\n');
  const { proposalId, uri } = await editor.request('llma/edit/propose', {
    textDocument: { uri: buffer.uri },
    range: buffer.range,
    instruction: 'Two',
  });
  await editor.request('llma/edit/resolve', { proposalId, accept: true });
  assert.deepEqual([uri, buffer.text], [buffer.uri, 'x = 2\n']);
});
