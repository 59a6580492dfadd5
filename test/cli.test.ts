import assert from 'node:assert/strict';
import manifest from '../package.json' with { type: 'json' };
import { call, ModelServer, type Script } from './support/model-server.ts';
import { Scratch } from './support/scratch.ts';
import { assertHas, assertLacks, test, until } from './support/test.ts';
import { useNewProcesses } from './support/warm-llma.ts';

const SOURCE = 'a = 1\nb = "🙂" + \nc = 3\n';

async function project(...replies: Script[]) {
  const scratch = new Scratch({ 'a.py': SOURCE, '.env': 'KEY=' });
  const model = await ModelServer.start(...replies);
  scratch.configure(model.settings());
  return { scratch, model };
}

test('--version and --help succeed; wrong usage exits 2', async () => {
  useNewProcesses();
  const { scratch } = await project();
  assert.equal((await scratch.llma(['--version'])).stdout, `${manifest.version}\n`);
  assert.match((await scratch.llma(['--help'])).stdout, /complete[\s\S]*edit[\s\S]*ask[\s\S]*agent/);
  for (const args of [
    [],
    ['nonsense'],
    ['complete', 'a.py'],
    ['complete', 'a.py:0:1'],
    ['edit', 'a.py:3-1', 'x'],
    ['ask'],
  ]) {
    assert.equal((await scratch.llma(args)).code, 2, args.join(' '));
  }
});

test('complete prints the suggestion alone', async () => {
  const { scratch, model } = await project('str(a)');
  const { code, stdout } = await scratch.llma(['complete', 'a.py:2:11']);
  assert.deepEqual([code, stdout], [0, 'str(a)\n']);
  assertHas(model.sent, 'a = 1');
});

test('complete names a missing or secret file, and sends nothing', async () => {
  const { scratch, model } = await project();
  assertHas((await scratch.llma(['complete', 'b.py:1:1'])).stderr, 'b.py does not exist');
  const { code, stderr } = await scratch.llma(['complete', '.env:1:5']);
  assert.deepEqual([code, /secret/.test(stderr), model.requests], [1, true, []]);
});

for (const [input, flags, applied] of [
  ['y\n', [], true],
  ['', ['--yes'], true],
  ['n\n', [], false],
  ['', [], false],
] as const) {
  test(`edit with input ${JSON.stringify(input)} ${flags.join('')} ${applied ? 'applies' : 'changes nothing'}`, async () => {
    const { scratch } = await project('a = 2');
    const { code, stdout } = await scratch.llma(['edit', 'a.py:1-1', 'make it two', ...flags], input);
    assertHas(stdout, '-a = 1\n+a = 2\n');
    assert.deepEqual([code, scratch.read('a.py')], applied ? [0, SOURCE.replace('1', '2')] : [1, SOURCE]);
  });
}

test('ask prints the answer; --json prints events; --session continues', async () => {
  const { scratch, model } = await project('First', 'Second');
  const events = (await scratch.llma(['ask', '--json', 'One'])).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.equal(events.map(({ type, text }) => (type === 'text' ? text : '')).join(''), 'First');
  assert.equal((await scratch.llma(['ask', '--session', events[0].sessionId, 'Two'])).stdout, 'Second\n');
  assert.deepEqual(
    model.requests[1].body.messages.slice(1).map(({ content }: any) => content),
    ['One', 'First', 'Two'],
  );
});

test('agent reads each decision from standard input', async () => {
  useNewProcesses();
  const write = (path: string) => call('write_file', { path, content: 'x\n' });
  const { scratch } = await project(write('no.txt'), write('yes.txt'), 'Done');
  const { code, stdout, stderr } = await scratch.llma(['agent', 'Write files'], 'n\ny\n');
  assert.deepEqual(
    [code, stdout, scratch.exists('no.txt'), scratch.read('yes.txt')],
    [0, 'Done\n', false, 'x\n'],
  );
  assertHas(stderr, '+++ b/no.txt');
});

test('standard input is attached by --file - and by chat, and --continue takes the latest session', async () => {
  useNewProcesses();
  const { scratch, model } = await project('One', 'Two', 'Three');
  const sent = () => JSON.stringify(model.requests.at(-1)!.body.messages);
  assert.match((await scratch.llma(['ask', '--continue', 'Hi'])).stderr, /no session/i);
  await scratch.llma(['ask', 'First'], 'left unread');
  assertLacks(sent(), 'left unread');
  await scratch.llma(['ask', '--continue', '--file', '-', 'Second'], 'from the pipe');
  assert.match(sent(), /First.*One.*from the pipe/);
  assert.equal((await scratch.llma(['chat', 'Third'], 'a diff')).stdout, 'Three\n');
  assertHas(sent(), 'a diff');
  assertLacks(sent(), 'First');
});

test('sessions steer, stop and continue reach a turn of another process', async () => {
  const { scratch, model } = await project({ text: 'Half', hang: true }, 'Whole');
  const running = scratch.llma(['ask', 'Explain']);
  await until('the request', () => model.requests.length > 0);
  const [{ sessionId }] = JSON.parse((await scratch.llma(['sessions', 'list', '--json'])).stdout).sessions;
  const sessions = (command: string, ...words: string[]) =>
    scratch.llma(['sessions', command, sessionId, ...words]);
  assert.equal((await sessions('steer', 'In French')).code, 0);
  assert.equal((await sessions('stop')).code, 0);
  assertHas((await running).stderr, 'Stopped.');
  assert.match((await sessions('steer', 'Too late')).stderr, /No turn/);
  assertHas((await sessions('continue')).stdout, 'Whole');
  assert.match(model.requests[1].body.messages.at(-1).content, /In French$/);
});
