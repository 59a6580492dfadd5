import assert from 'node:assert/strict';
import { EDITORS, startEditor } from './support/fake-editor.ts';
import { call } from './support/model-server.ts';
import { assertHas, test, until } from './support/test.ts';
import { useNewProcesses } from './support/warm-llma.ts';

for (const name of EDITORS) {
  test(`${name}: a proposal changes nothing until it is accepted`, async () => {
    const { editor } = await startEditor({
      editor: name,
      replies: ['Sure:\n```js\nconst t = "ж🙂" + b;\n```\nDone.'],
    });
    const buffer = editor.open('a.js', '// 🙂\n«const t = "ж🙂" + a;»\nrest();\n');
    const proposal = await editor.request('llma/edit/propose', {
      textDocument: { uri: buffer.uri },
      range: buffer.range,
      instruction: 'use b',
    });
    assertHas(proposal.diff, '+const t = "ж🙂" + b;');
    assert.equal(buffer.version, 1);
    assert.equal(
      (await editor.request('llma/edit/resolve', { proposalId: proposal.proposalId, accept: true })).applied,
      true,
    );
    assert.equal(buffer.text, '// 🙂\nconst t = "ж🙂" + b;\nrest();\n');
  });
}

test('ghost text comes from the model, at the cursor', async () => {
  useNewProcesses();
  const { editor, model } = await startEditor({ editor: 'neovim', replies: ['name'] });
  const buffer = editor.open('a.py', 't = "ж🙂"‸\n');
  buffer.type(' + ');
  const item = await editor.ghostText(buffer);
  buffer.applyEdits([{ range: item.range, newText: item.insertText }]);
  assert.equal(buffer.text, 't = "ж🙂" + name\n');
  assertHas(model.sent, 'ж🙂');
});

test('an answer streams as events, and the session holds the same events', async () => {
  const { editor } = await startEditor({ replies: [{ text: ['Hel', 'lo'] }] });
  const { sessionId, status, text, usage } = await editor.send('Say hello');
  assert.deepEqual(
    { status, text, usage },
    { status: 'done', text: 'Hello', usage: { inputTokens: 10, outputTokens: 5, cachedTokens: 0 } },
  );
  assert.equal(editor.events.map((event) => (event.type === 'text' ? event.text : '')).join(''), 'Hello');
  assert.deepEqual((await editor.request('llma/session/load', { sessionId })).events, editor.events);
  assert.equal((await editor.request('llma/session/list')).sessions[0].title, 'Say hello');
});

test('stopping a turn closes the connection to the provider', async () => {
  const { editor, model } = await startEditor({ replies: [{ text: 'Once upon', hang: true }] });
  const sessionId = await editor.newSession();
  const turn = editor.send('Tell a story', { sessionId });
  await until('the first text', () => editor.events.some(({ type }) => type === 'text'));
  await editor.request('llma/chat/stop', { sessionId });
  assert.equal((await turn).status, 'cancelled');
  await until('the connection to close', () => model.requests[0].aborted);
});

const FAILING = { 'check.js': 'console.log("sum is " + (2 - 3));\nprocess.exit(2 - 3 === 5 ? 0 : 1);\n' };
const FIX = call('replace_in_file', {
  path: 'check.js',
  old_str: '2 - 3',
  new_str: '2 + 3',
  replace_all: true,
});
const RUN = call('run_terminal', { command: 'node check.js' });

test('the agent fixes a failing script and runs it, each step approved', async () => {
  useNewProcesses();
  const { editor, model, scratch } = await startEditor({
    files: FAILING,
    replies: [RUN, call('read_file', { path: 'check.js' }), FIX, RUN, 'Fixed.'],
  });
  editor.decide('once');
  assert.equal((await editor.send('Fix check.js', { mode: 'agent' })).text, 'Fixed.');
  assert.deepEqual(
    editor.all('llma/approve').map(({ kind }) => kind),
    ['command', 'write', 'command'],
  );
  assertHas(scratch.read('check.js'), '2 + 3 === 5');
  assert.match(model.requests[1].body.messages.at(-1).content, /sum is -1[\s\S]*Exit code 1/);
  assert.match(model.requests[4].body.messages.at(-1).content, /sum is 5[\s\S]*Exit code 0/);
});

test('a denial changes nothing, and its feedback reaches the model', async () => {
  const { editor, model, scratch } = await startEditor({
    files: FAILING,
    replies: [FIX, call('run_terminal', { command: 'touch ran' }), 'OK.'],
  });
  editor.decide({ decision: 'deny', feedback: 'Leave it to me' });
  assert.equal((await editor.send('Fix check.js', { mode: 'agent' })).status, 'done');
  assert.equal(scratch.read('check.js'), FAILING['check.js']);
  assert.ok(!scratch.exists('ran'));
  assertHas(model.requests[1].body.messages.at(-1).content, 'Leave it to me');
});
