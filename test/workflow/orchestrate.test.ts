import assert from 'node:assert/strict';
import { FakeEditor } from '../support/fake-editor.ts';
import { gate } from '../support/model-server.ts';
import { test } from '../support/test.ts';
import { project, speakerOf, write } from './team.ts';

async function start(options: Parameters<typeof project>[0]) {
  const started = await project({ inGit: false, ...options });
  const editor = await FakeEditor.start(started.scratch);
  editor.decide('once');
  return { ...started, editor };
}

test('@orchestrate runs architect, coder and reviewer in turn, under the usual approvals, and saves the tree', async () => {
  const { scratch, model, editor, asked } = await start({
    files: { '.llma/agents/architect.md': 'You are the architect. Think in queues.' },
    cast: { architect: ['Use a queue.'], coder: [write('a.txt', 'two\n'), 'Wrote it.'] },
  });
  const { status, text, usage, sessionId } = await editor.send('@orchestrate Fix @a.txt', { mode: 'agent' });
  assert.deepEqual([status, usage.inputTokens, scratch.read('a.txt')], ['done', 40, 'two\n']);
  assert.deepEqual(model.requests.map(speakerOf), ['architect', 'coder', 'coder', 'reviewer']);
  assert.match(text, /### architect\n\nUse a queue\.\n\n### coder\n\nWrote it\.\n\n### reviewer/);
  assert.match(asked('architect')[0], /Think in queues[^]*one[^]*Fix @a\.txt/);
  assert.match(asked('reviewer')[0], /Wrote it\.\\n\\nFiles changed: a\.txt/);
  assert.doesNotMatch(asked('reviewer')[0], /Use a queue|@orchestrate/);
  assert.deepEqual(
    editor.all('llma/approve').map(({ kind, workerId }) => [kind, workerId]),
    [['write', 'coder']],
  );
  const { events } = await editor.request('llma/session/load', { sessionId });
  const ends = events.filter((event: any) => event.type === 'worker' && event.status === 'done');
  assert.deepEqual(
    ends.map(({ workerId, steps }: any) => [workerId, steps]),
    [
      ['architect', 0],
      ['coder', 1],
      ['reviewer', 0],
    ],
  );
  assert.deepEqual(
    events.filter((event: any) => event.type === 'run').map(({ finished }: any) => finished),
    [0, 1, 2, 3, 3],
  );
});

test("a pipeline shares every result, the project's numbered roles are the chain, and a retry keeps the switch", async () => {
  const role = (name: string) => `You are the ${name}.`;
  const { model, editor, asked } = await start({
    files: {
      '.llma/agents/10-last.md': role('last'),
      '.llma/agents/01-first.md': role('first'),
      '.llma/agents/2-middle.md': role('middle'),
    },
  });
  const { sessionId } = await editor.send('Do it', { mode: 'agent', orchestrate: 'pipeline' });
  assert.match(asked('last')[0], /first is done[^]*middle is done/);
  await editor.request('llma/chat/retry', { sessionId });
  assert.deepEqual(model.requests.map(speakerOf), ['first', 'middle', 'last', 'first', 'middle', 'last']);
});

test('in parallel, all the roles are at work together', async () => {
  const all = gate();
  let arrived = 0;
  const together = async () => {
    if (++arrived === 3) all.open();
    await all.opened;
    return 'Here.';
  };
  const { scratch } = await project({
    inGit: false,
    cast: { architect: [together], coder: [together], reviewer: [together] },
  });
  const { code, stdout } = await scratch.llma(['run', '--task', '@orchestrate:parallel Do it']);
  assert.deepEqual([code, stdout.match(/Here/g)?.length], [0, 3]);
});

test('a failed role ends the chain, and what was finished stays', async () => {
  const { editor, asked } = await start({
    cast: { coder: [{ status: 401, body: { error: { message: 'No' } } }] },
  });
  const { status, error, text } = await editor.send('@orchestrate Do it', { mode: 'agent' });
  assert.deepEqual([status, asked('reviewer')], ['error', []]);
  assert.match(error, /^The coder failed: .*key/);
  assert.match(text, /architect is done/);
  assert.equal(editor.events.findLast(({ workerId }) => workerId === 'reviewer').status, 'cancelled');
});

test('Ask mode starts no agents, and a malformed word is explained', async () => {
  const { model, editor } = await start({});
  assert.match((await editor.send('@orchestrate Do it')).error, /switch to Agent mode/);
  assert.match((await editor.send('Do it', { workflow: 'quick-fix' })).error, /switch to Agent mode/);
  assert.match(
    (await editor.send('@orchestrate:fast Do it', { mode: 'agent' })).error,
    /choose sequential, parallel, pipeline/,
  );
  assert.match((await editor.send('@orchestrate', { mode: 'agent' })).error, /Write the task/);
  await editor.send('What is this?', { orchestrate: 'parallel' });
  assert.equal(model.requests.length, 1);
});
