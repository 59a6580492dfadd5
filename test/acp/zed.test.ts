import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { unfencedPlan } from '../../server/frontends/acp/plan-text.ts';
import { call } from '../support/model-server.ts';
import { assertHas, assertLacks, test, until } from '../support/test.ts';
import { ZedClient } from './zed-client.ts';

const TEXT = 'one\ntwo\nthree\nfour\nfive\n';
const files = { 'a.txt': TEXT, 'b.txt': 'b\n', 'c.txt': 'c\n' };
const edit = (old_str: string, new_str: string) =>
  call('replace_in_file', { path: 'a.txt', old_str, new_str });
const create = (content: string) => call('write_file', { path: 'new/n.txt', content });
const run = (command: string) => call('run_terminal', { command });
/** Zed's formatting takes the spaces off. */
const EVERY_KIND = [edit('two', '2  '), create('new  \n'), run('echo more >> b.txt; rm c.txt'), 'Done'];
const CHANGED = [TEXT.replace('two', '2'), 'b\nmore\n', null, 'new\n'];
const ORIGINAL = [TEXT, 'b\n', 'c\n', null];

function contents({ scratch }: ZedClient) {
  return ['a.txt', 'b.txt', 'c.txt', 'new/n.txt'].map((name) =>
    scratch.exists(name) ? scratch.read(name) : null,
  );
}

function lastSent({ model }: ZedClient): string {
  return model.requests.at(-1)!.body.messages.at(-1).content;
}

test("after undo, Zed's list is empty, whether or not the edits were kept", async () => {
  const zed = await ZedClient.start(files);
  for (const keeps of [false, true]) {
    await zed.send('Work', ...EVERY_KIND);
    assert.deepEqual([contents(zed), zed.edits], [CHANGED, ['a.txt', 'new/n.txt']]);
    if (keeps) zed.keepAll();
    assert.equal(await zed.send('/undo'), 'Restored a.txt, b.txt, c.txt, new/n.txt.');
    assert.deepEqual([contents(zed), zed.edits], [ORIGINAL, []]);
  }
  await zed.send('/redo');
  assert.deepEqual(contents(zed), CHANGED);
});

test('after Reject All, the model is told, undo does the rest, and redo brings all back', async () => {
  const zed = await ZedClient.start(files);
  await zed.send('Work', ...EVERY_KIND);
  zed.rejectAll();
  assertHas(await zed.send('Well?', 'Yes'), 'You took back the edits to a.txt, new/n.txt.');
  assertHas(lastSent(zed), 'The user rejected your edits to a.txt, new/n.txt');
  assert.deepEqual([contents(zed), zed.scratch.exists('new')], [[TEXT, 'b\nmore\n', null, ''], true]);
  await zed.send('And now?', 'Yes');
  assert.equal(lastSent(zed), 'And now?');
  assert.equal(await zed.send('/undo'), 'Restored b.txt, c.txt, new/n.txt.');
  assert.deepEqual([contents(zed), zed.edits, zed.scratch.exists('new')], [ORIGINAL, [], false]);
  await zed.send('/redo');
  await zed.send('/redo');
  assert.deepEqual(contents(zed), CHANGED);
});

test('undo after Reject All brings back no rejected turn, and stops before a kept one', async () => {
  const zed = await ZedClient.start(files);
  await zed.send('Kept', edit('five', '5'), 'Done');
  zed.keepAll();
  await zed.send('Add', edit('one\n', 'one\nextra\n'), edit('three', '3'), 'Done');
  await zed.send('Remove', edit('extra\n', ''), edit('3', 'III'), 'Done');
  zed.rejectAll();
  for (let turn = 0; turn < 2; turn++) {
    assertHas(await zed.send('/undo'), 'The files were already as they had been.');
    assert.equal(zed.scratch.read('a.txt'), TEXT.replace('five', '5'));
  }
  await zed.send('/undo');
  assert.deepEqual([contents(zed), zed.edits], [ORIGINAL, []]);
  for (let turn = 0; turn < 3; turn++) await zed.send('/redo');
  assert.equal(zed.scratch.read('a.txt'), 'one\ntwo\nIII\nfour\n5\n');
  assert.equal(await zed.send('/undo'), 'Restored a.txt.');
});

test("a rejection leaves a command's change to the same file, and undo then takes that back", async () => {
  const zed = await ZedClient.start(files);
  await zed.send('Work', edit('two', '2'), run('echo six >> a.txt'), 'Done');
  zed.rejectAll();
  assertHas(await zed.send('Well?', 'Yes'), 'You took back the edits to a.txt.');
  assert.equal(zed.scratch.read('a.txt'), `${TEXT}six\n`);
  await zed.send('/undo');
  assert.deepEqual(contents(zed), ORIGINAL);
});

test('the model hears once of a single hunk that was rejected', async () => {
  const zed = await ZedClient.start(files);
  await zed.send('Work', edit('two', '2'), edit('four', '4'), 'Done');
  zed.scratch.write('a.txt', TEXT.replace('four', '4'));
  assertLacks(await zed.send('Well?', 'Yes'), 'You took back');
  assertHas(lastSent(zed), 'The user has changed a.txt since');
  await zed.send('And now?', 'Yes');
  assert.equal(lastSent(zed), 'And now?');
  await zed.send('/undo');
  assert.deepEqual(contents(zed), ORIGINAL);
});

test('undo keeps unsaved typing and CRLF, and is not misled by a Zed that has not reloaded yet', async () => {
  const crlf = (text: string) => text.replaceAll('\n', '\r\n');
  const zed = await ZedClient.start({ 'a.txt': crlf(TEXT) });
  await zed.send('First', edit('two', '2'), 'Done');
  await zed.send('Second', edit('three', '3'), 'Done');
  zed.keepAll();
  zed.type('a.txt', 'one\n2\n3\nfour\ntyped\n');
  zed.isWatching = false;
  await zed.send('/undo');
  await zed.send('/undo');
  zed.isWatching = true;
  assert.deepEqual([zed.scratch.read('a.txt'), zed.edits], [crlf(TEXT.replace('five', 'typed')), []]);
});

test('rejecting a file that was made again does not bring back the one that was undone', async () => {
  const zed = await ZedClient.start(files);
  await zed.send('Make', create('first\n'), 'Done');
  await zed.send('/undo');
  await zed.send('Again', create('second\n'), 'Done');
  zed.rejectAll();
  await zed.send('/undo');
  assert.deepEqual(contents(zed), ORIGINAL);
});

test('undoing a new link leaves the file that it points to whole', async () => {
  const zed = await ZedClient.start(files);
  for (const command of ['ln -s a.txt link.txt', 'ln a.txt link.txt']) {
    await zed.send('Link', run(command), 'Done');
    assert.equal(await zed.send('/undo'), 'Restored link.txt.');
    assert.deepEqual([zed.scratch.read('a.txt'), zed.scratch.exists('link.txt')], [TEXT, false]);
  }
});

test('undo saves no typing over what only the disk has, nor in a file that it leaves alone', async () => {
  const changed = TEXT.replace('two', '2');
  for (const [typed, onDisk] of [
    [`typed\n${changed}`, `${changed}from elsewhere\n`],
    [TEXT.replace('two', '2 mine'), changed],
  ]) {
    const zed = await ZedClient.start(files);
    await zed.send('Work', edit('two', '2'), 'Done');
    zed.keepAll();
    zed.type('a.txt', typed);
    zed.isWatching = false;
    zed.scratch.write('a.txt', onDisk);
    assertHas(await zed.send('/undo'), 'Left a.txt alone');
    assert.equal(zed.scratch.read('a.txt'), onDisk);
  }
});

test('edits that were only put aside for a while can still be undone', async () => {
  const zed = await ZedClient.start(files);
  await zed.send('Work', edit('two', '2'), 'Done');
  zed.keepAll();
  zed.scratch.write('a.txt', TEXT);
  await zed.send('Well?', 'Yes');
  zed.scratch.write('a.txt', TEXT.replace('two', '2'));
  await zed.send('And now?', 'Yes');
  assertHas(lastSent(zed), 'Your edits to a.txt are there again.');
  assert.equal(await zed.send('/undo'), 'Restored a.txt.');
  assert.deepEqual(contents(zed), ORIGINAL);
});

test('a saved plan is not among the edits, so Reject All leaves it whole', async () => {
  const zed = await ZedClient.start(files);
  await zed.send(
    '/plan Use digits',
    '```plan\n# Digits\n- AC-1: a digit\n```',
    'Design',
    edit('two', '2'),
    'Done',
    'AC-1: PASS',
  );
  assert.deepEqual(zed.edits, ['a.txt']);
  const [name] = readdirSync(zed.scratch.path('.llma/plans'));
  assertHas(zed.scratch.read(`.llma/plans/${name}`), '# Digits');
});

test('commands are terminals that get each line once, to-dos are the plan list, and names stay as they are', async () => {
  const zed = await ZedClient.start({ '__init__.py': 'pass\n' });
  await zed.send(
    'Work',
    call('update_todos', { items: [{ text: 'Run it', status: 'in_progress' }] }),
    call('read_file', { path: '__init__.py' }),
    run('echo $((6*7)); sleep 0.4; echo end > __init__.py; cat __init__.py; exit 3'),
    'Done',
  );
  const [read, command, ...others] = zed.updates.filter(({ sessionUpdate }) => sessionUpdate === 'tool_call');
  assert.deepEqual([read.title, command.kind, others], ['Read \\_\\_init\\_\\_.py', 'execute', []]);
  const id = command._meta.terminal_info.terminal_id;
  const later = zed.updates.filter(({ toolCallId }) => toolCallId === command.toolCallId);
  assert.equal(
    later.map(({ _meta }) => _meta?.terminal_output?.data ?? '').join(''),
    '42\nend\nExit code 3.\n',
  );
  assert.deepEqual(later.findLast(({ content }) => content).content, [{ type: 'terminal', terminalId: id }]);
  assert.deepEqual([later.at(-1).status, later.at(-1)._meta.terminal_exit], ['failed', { terminal_id: id }]);
  assert.equal(zed.updates.find(({ entries }) => entries).entries[0].content, 'Run it');
  assert.equal(await zed.send('/undo'), 'Restored \\_\\_init\\_\\_.py.');
});

test("a plan streams as Markdown, with its own code blocks, and without the planner's questions", () => {
  const plan = '# Plan\n```sh\nmake\n```\n- AC-1: `x` works\n';
  assert.equal(unfencedPlan(`Hello\n\`\`\`plan\n${plan}\`\`\``), `Hello\n\n${plan}`);
  assert.equal(unfencedPlan('Hello\n```plan-questions\n1. Why?\n```\nBye'), 'Hello\nBye');
  assert.equal(unfencedPlan('```js\n1\n```'), '```js\n1\n```');
  const parts = fc.constantFrom(
    '`',
    '```',
    '~~~',
    'plan',
    '-questions',
    'js',
    ' ',
    '\n',
    '\r\n',
    '```plan\n',
  );
  fc.assert(
    fc.property(fc.array(parts, { maxLength: 25 }), (all) => {
      const reply = all.join('');
      for (let end = 0; end < reply.length; end++)
        assert.ok(unfencedPlan(reply).startsWith(unfencedPlan(reply.slice(0, end))));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a background command's terminal goes on after the turn, and says how it ended", async () => {
  const zed = await ZedClient.start(files);
  const command = 'echo up; until [ -e go ]; do sleep 0.05; done; echo down; exit 2';
  await zed.send('Serve', call('run_terminal', { command, background: true }), 'Done');
  const printed = () => zed.updates.map(({ _meta }) => _meta?.terminal_output?.data ?? '').join('');
  const states = () => zed.updates.flatMap(({ status }) => status ?? []);
  assert.equal(states().at(-1), 'completed');
  zed.scratch.write('go', '');
  await until('the end', () => states().at(-1) === 'failed');
  assert.equal(printed(), '[In the background; "/processes stop p1" ends it.]\nup\ndown\nExit code 2.\n');
  assert.equal(zed.updates.filter(({ sessionUpdate }) => sessionUpdate === 'tool_call').length, 1);
});
