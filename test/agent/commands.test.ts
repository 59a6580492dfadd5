import assert from 'node:assert/strict';
import { agentTurn, continueWith, isRunning } from '../support/agent.ts';
import { startEditor } from '../support/fake-editor.ts';
import { call } from '../support/model-server.ts';
import { assertHas, test, until } from '../support/test.ts';

const run = (command: string, timeout?: number) => call('run_terminal', { command, timeout });
const SLEEPERS = 'sleep 90 & echo $! > a; sleep 90 & echo $! > b; mv b ready; wait';

test('a time limit kills the whole group', async () => {
  const { texts, scratch } = await agentTurn([run(SLEEPERS, 2)]);
  assertHas(texts[0], 'Timed out after 2 s');
  await until(
    'both sleepers to die',
    () => !['a', 'ready'].some((name) => isRunning(Number(scratch.read(name)))),
  );
});

test('a command dies with llma, even when that is killed', async () => {
  const { editor, scratch } = await startEditor({ replies: [run(SLEEPERS)] });
  editor.decide('once');
  editor.send('Go', { mode: 'agent' }).catch(() => undefined);
  await until('the command', () => scratch.exists('ready'));
  editor.server.child.kill('SIGKILL');
  await until(
    'both sleepers to die',
    () => !['a', 'ready'].some((name) => isRunning(Number(scratch.read(name)))),
  );
});

test('a prompt, a pager or an editor cannot hang', async () => {
  const commit = 'git init -q . && git -c user.name=t -c user.email=t@example.com commit --allow-empty';
  const { texts } = await agentTurn([
    run('read answer; echo "got [$answer]"; echo paged | $PAGER'),
    run(commit),
  ]);
  assert.equal(texts[0], 'got []\npaged\nExit code 0.');
  assert.match(texts[1], /editor[\s\S]*Exit code 1/);
});

test(
  'a flood keeps its head and its tail in bounded memory',
  async () => {
    const started = await startEditor();
    started.scratch.env.NODE_OPTIONS = '--max-old-space-size=96';
    started.model.reply(run('echo first; head -c 300000000 /dev/zero | tr "\\0" x; echo last'), 'Done');
    assert.equal((await started.scratch.llma(['agent', 'Flood'], 'y\n')).code, 0);
    assert.match(
      started.model.requests[1].body.messages.at(-1).content,
      /^first\nx{14000,}\n\[… 2999\d{5} characters cut …\]\nx{14000,}last\nExit code 0/,
    );
  },
  { timeoutMs: 180_000 },
);

test('the cut in a long output leaves no part of a key', async () => {
  const key = 'sk-live-QWERTYUIOPASDFGHJKL';
  const lines = `${key}\n`.repeat(2000);
  const { texts } = await agentTurn([run('cat keys.txt')], {
    provider: { apiKey: key },
    files: { 'keys.txt': lines },
  });
  const [, head, cut, tail] =
    /^((?:\[key\]\n)+)\[… (\d+) characters cut …\]\n((?:\[key\]\n)+)Exit code 0\.\n\[The whole output/.exec(
      texts[0],
    ) ?? [];
  assert.ok(cut, texts[0].replaceAll('[key]\n', ''));
  // The line ending before the mark is the mark's own.
  assert.equal((head + tail).replaceAll('[key]', key).length - 1 + Number(cut), lines.length);
});

test('a secret of several lines is hidden when a command prints only some of them', async () => {
  const { texts } = await agentTurn([run('head -n 2 .env')], {
    files: { '.env': 'PRIVATE_KEY="first-third\nsecond-third\nlast-third"\n' },
  });
  assert.equal(texts[0], 'PRIVATE_KEY="[secret]\n[secret]\nExit code 0.');
});

const EDIT_THEN_RUN = [
  call('replace_in_file', { path: 'a.txt', old_str: 'old', new_str: 'new' }),
  run('cat a.txt other.txt'),
];
const FILES = { 'a.txt': 'old\n', 'other.txt': 'saved\n' };

test("the agent's edits are saved before a command, and the user's other buffers are not", async () => {
  const started = await startEditor({ files: FILES });
  const buffer = started.editor.open('a.txt');
  started.editor.open('other.txt', 'unsaved\n');
  started.editor.decide('once');
  assert.equal((await continueWith(started, EDIT_THEN_RUN)).texts[1], 'new\nsaved\nExit code 0.');
  assert.deepEqual(started.editor.all('llma/save'), [{ uris: [buffer.uri] }]);
});

test('where the client cannot save, the files are named and the command waits', async () => {
  const started = await startEditor({ files: FILES, extensions: false });
  const buffer = started.editor.open('a.txt');
  started.editor.decide('once');
  const turn = continueWith(started, EDIT_THEN_RUN);
  await started.editor.untilMessage(/save a\.txt/);
  buffer.save();
  assert.match((await turn).texts[1], /^new/);
});

test('after a command, an unmodified buffer is brought up to date, and a modified one is left', async () => {
  const started = await startEditor({ files: FILES });
  const [clean, dirty] = [started.editor.open('a.txt'), started.editor.open('other.txt', 'typing\n')];
  started.editor.decide('once');
  await continueWith(started, [run('echo changed | tee a.txt other.txt')]);
  assert.deepEqual([clean.text, dirty.text], ['changed\n', 'typing\n']);
});

test('edits of a turn that a retry withdrew are saved before a command too', async () => {
  const started = await startEditor({ files: { a: 'old\n' } });
  const { editor, model } = started;
  editor.open('a');
  editor.decide('once');
  const { turn } = await continueWith(started, [call('write_file', { path: 'a', content: 'new\n' })]);
  model.reply(call('run_terminal', { command: 'cat a' }), 'Done.');
  await editor.request('llma/chat/retry', { sessionId: turn.sessionId });
  assert.equal(model.requests.at(-1)!.body.messages.at(-1).content, 'new\nExit code 0.');
});
