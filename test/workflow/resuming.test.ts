import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chatCase, type ChatWindow } from '../support/chat-case.ts';
import { FakeEditor } from '../support/fake-editor.ts';
import { call } from '../support/model-server.ts';
import { REPOSITORY, type Scratch } from '../support/scratch.ts';
import { test, until } from '../support/test.ts';
import { around, project, write } from './team.ts';

const HANG = { hang: true };

test(
  'after kill -9 at each kind of node, no finished step is repeated and nothing is lost',
  async () => {
    const { scratch, asked, trust } = await project({
      nodes: around([
        { id: 'code' },
        {
          id: 'tests',
          needs: ['code'],
          command: 'test -f b.txt && test -f "$GO" || { echo waiting; sleep 600; }',
        },
      ]),
      cast: {
        planner: [HANG, 'The plan'],
        code: [write('a.txt', 'two\n'), HANG, write('b.txt', 'b\n')],
        reviewer: [HANG],
      },
    });
    scratch.env.GO = join(scratch.base, 'go');
    await trust();
    let session: object | undefined;
    const killAt = async (gate: string, moment: (editor: FakeEditor) => unknown) => {
      const editor = await FakeEditor.start(scratch);
      editor.handlers['llma/approve'] = ({ kind }) =>
        kind === gate ? new Promise(() => {}) : { decision: 'once' };
      const isFirst = !session;
      session ??= { sessionId: await editor.newSession() };
      const turn = isFirst
        ? editor.send('@workflow:own Do it', { ...session, mode: 'agent' })
        : editor.request('llma/chat/continue', session);
      turn.catch(() => undefined);
      await until('the moment to kill', () => moment(editor));
      editor.server.child.kill('SIGKILL');
      await editor.server.exited;
    };
    const asks = (kind: string) => (editor: FakeEditor) =>
      editor.all('llma/approve').some((each) => each.kind === kind);
    await killAt('', () => asked('planner').length);
    await killAt('plan', asks('plan'));
    await killAt('', () => asked('code').length === 2);
    await killAt('plan', (editor) => editor.events.some(({ type }) => type === 'tool-output'));
    writeFileSync(scratch.env.GO, '');
    await killAt('plan', () => asked('reviewer').length);
    await killAt('patch', asks('patch'));
    assert.equal((await scratch.llma(['runs', 'apply'], 'y\n')).code, 0);
    assert.deepEqual(
      ['planner', 'code', 'reviewer'].map((role) => asked(role).length),
      [2, 4, 2],
    );
    assert.deepEqual([scratch.read('a.txt'), scratch.read('b.txt')], ['two\n', 'b\n']);
  },
  { timeoutMs: 240_000 },
);

const bytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => statSync(join(folder, name)))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);

test('a kept run holds only its changes, and goes on over the project as that is then', async () => {
  const { scratch, run, kept, asked } = await project({
    files: { 'large.bin': randomBytes(1_000_000), 'other.txt': 'old\n', 'gone.txt': 'g\n' },
    cast: {
      code: [
        write('a.txt', 'two\n'),
        call('run_terminal', { command: 'rm gone.txt' }),
        { status: 400, body: { error: 'No' } },
        call('run_terminal', { command: 'cat a.txt other.txt; ls' }),
      ],
    },
  });
  await run('', '--yes');
  const [{ path }] = await kept();
  assert.ok(bytesIn(path) < 20_000, String(bytesIn(path)));
  assert.deepEqual(readdirSync(join(path, 'worktrees/code')), ['a.txt']);
  writeFileSync(join(path, 'worktrees/code/a.txt'), 'by hand\n');
  writeFileSync(join(path, 'worktrees/code/z.txt'), 'added by hand\n');
  scratch.write('other.txt', 'new\n');
  assert.equal((await scratch.llma(['runs', 'resume'], 'y\nn\n')).code, 1);
  assert.match(asked('code').at(-1)!, /by hand\\nnew\\na\.txt\\nlarge\.bin\\nother\.txt\\nz\.txt/);
  assert.ok(bytesIn(path) < 20_000);
  scratch.write('a.txt', 'mine\n');
  assert.match((await scratch.llma(['runs', 'apply'], 'y\n')).stderr, /a\.txt changed in the project/);
  scratch.write('a.txt', 'one\n');
  assert.equal((await scratch.llma(['runs', 'apply'], 'y\n')).code, 0);
  assert.deepEqual(
    [scratch.read('a.txt'), scratch.read('other.txt'), scratch.exists('gone.txt')],
    ['by hand\n', 'new\n', false],
  );
});

test('old runs expire, but one with undecided work stays and is named', async () => {
  const edit = [write('a.txt', 'two\n'), 'Done'];
  const { run, kept } = await project({ cast: { code: [...edit, edit[0], { status: 400, body: {} }] } });
  await run('y\nn\n');
  await run('y\n');
  const [undecided, rejected] = await kept();
  for (const { path } of [undecided, rejected]) {
    const file = join(path, 'run.json');
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), keptAt: 1 }));
  }
  assert.match((await run('n\n')).stderr, new RegExp(`over 30 days old.*: ${undecided.runId}\\.`));
  assert.deepEqual([existsSync(undecided.path), existsSync(rejected.path)], [true, false]);
});

/** These were written by release 0.1, with `PROJECT` in place of the project's folder. */
function released(name: string, { root }: Scratch) {
  return readFileSync(join(REPOSITORY, 'test/fixtures/runs', name), 'utf8').replaceAll('PROJECT', root);
}

async function openReleased(chat: ChatWindow, name: string) {
  const log = released(name, chat.scratch);
  const { sessionId } = JSON.parse(log.split('\n')[0]);
  chat.scratch.write(`../home/data/llma/sessions/${sessionId}.jsonl`, log);
  await chat.type(`/session ${sessionId}`);
}

chatCase(
  'a plan that release 0.1 left at its gate is asked about again',
  { replies: ['Design', 'Did it', 'AC-1: PASS'] },
  async (chat) => {
    await openReleased(chat, 'v1-plan-waiting.jsonl');
    assert.match((await chat.run('continue', ['once'])).text, /1 of 1/);
    assert.match(chat.sent(0)[0], /hello\.txt exists/);
  },
);

chatCase(
  'a plan that release 0.1 left half done goes on with its coder',
  { replies: ['Did it', 'AC-1: PASS'] },
  async (chat) => {
    await openReleased(chat, 'v1-plan-coding.jsonl');
    assert.match((await chat.run('In French')).text, /1 of 1/);
    assert.match(chat.sent(0).join(), /The design[^]*In French/);
  },
);

chatCase(
  'a chain that release 0.1 left half done continues with its coder',
  { replies: ['Did it', 'Fine'] },
  async (chat) => {
    await openReleased(chat, 'v1-chain.jsonl');
    assert.match((await chat.run('/continue')).text, /The design[^]*Did it[^]*Fine/);
  },
);

test('a run that release 0.1 kept goes on, and never expires', async () => {
  const { scratch, asked, run, kept } = await project();
  const folder = join(scratch.environment.dataDir, 'runs/0123abcd');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'run.json'), released('v1-run.json', scratch));
  const options = { env: { ...scratch.env, GIT_DIR: join(folder, 'repository.git') } };
  execFileSync('git', ['init', '--bare', '--quiet'], options);
  execFileSync('git', ['fast-import', '--quiet'], {
    ...options,
    input: released('v1-run.git-export', scratch),
  });
  await run('n\n');
  assert.equal((await kept()).length, 2);
  assert.equal((await scratch.llma(['runs', 'resume', '0123abcd'], 'y\n')).code, 0);
  assert.deepEqual([scratch.read('a.txt'), asked('code').length, asked('reviewer').length], ['two\n', 0, 1]);
});
