// The test runner itself: a test can neither hang nor go missing unseen.
import assert from 'node:assert/strict';
import { TestProcess } from '../scripts/test-process.ts';
import { ModelServer } from './support/model-server.ts';
import { Scratch } from './support/scratch.ts';
import { onCleanup, test } from './support/test.ts';

function start(variables = {}) {
  const runner = new TestProcess({ LLMA_FORBID_SKIPS: '', TEST_NAME: '', ...variables });
  onCleanup(() => runner.end());
  return runner;
}

function run(body: string, { runner = start(), graceMs = undefined as number | undefined } = {}) {
  const support = new URL('support/test.ts', import.meta.url).href;
  const scratch = new Scratch({ 'a.mts': `import { needing, test } from '${support}';\n${body}` });
  return runner.run(scratch.path('a.mts'), graceMs);
}

test('a skipped test is counted with its reason, and one that blocks past its limit fails', async () => {
  const { passed, failed, skipped, output } = await run(`
    needing('a unicorn', false, () => test('rides', () => process.exit(3)));
    needing('a horse', true, () => test('trots', () => {}));
    test('dawdles', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50), { timeoutMs: 10 });`);
  assert.deepEqual([passed, failed, skipped], [1, 1, [{ name: 'rides', lacking: 'a unicorn' }]]);
  assert.match(output, /Timed out after 10 ms/);
});

test('a test that blocks for ever is killed and named', async () => {
  const { failed, output } = await run(`test('spins', () => { for (;;); }, { timeoutMs: 10 });`, {
    graceMs: 10,
  });
  assert.equal(failed, 1);
  assert.match(output, /"spins" blocked for 20 ms/);
});

test('CI fails on a skip, unless it expects that one', async () => {
  const { passed, failed, skipped, output } = await run(
    `needing('a unicorn', false, () => test('rides', () => {}));
    needing('copies of blink.cmp and nvim-cmp', false, () => test('completes', () => {}));`,
    { runner: start({ LLMA_FORBID_SKIPS: '1' }) },
  );
  assert.deepEqual([passed, failed, skipped.map(({ name }) => name)], [0, 1, ['completes']]);
  assert.match(output, /CI must not skip "rides", which needs a unicorn/);
});

test('files that share a process are counted apart, and one that exits early fails and ends it', async () => {
  const runner = start();
  const outcomes = [];
  for (const body of [
    `test('a', () => {}); test('b', () => {});`,
    `test('c', () => {});`,
    `test('d', () => process.exit(0));`,
  ]) {
    const { passed, failed } = await run(body, { runner });
    outcomes.push([passed, failed, runner.isUsable]);
  }
  assert.deepEqual(outcomes, [
    [2, 0, true],
    [1, 0, true],
    [0, 1, false],
  ]);
});

test('a file fails if it has no test, or if a test never settles', async () => {
  assert.equal((await run('')).failed, 1);
  assert.equal((await run(`test('waits', () => new Promise(() => {}), { timeoutMs: 10 });`)).failed, 1);
});

test('a run of llma gets neither the variables, the exit code nor the output of the run before', async () => {
  const model = await ModelServer.start('Hello.');
  const [first, second] = [new Scratch(), new Scratch()];
  for (const scratch of [first, second]) scratch.configure(model.settings({ apiKey: '${SOME_KEY}' }));
  first.env.SOME_KEY = 'made-up';
  assert.equal((await second.llma(['--no-such-option'])).code, 2);
  const answered = await first.llma(['ask', 'Hi']);
  assert.deepEqual([answered.code, answered.stdout], [0, 'Hello.\n']);
  const refused = await second.llma(['ask', 'Hi']);
  assert.deepEqual([refused.code, refused.stdout], [1, '']);
  assert.match(refused.stderr, /needs the environment variable SOME_KEY/);
});
