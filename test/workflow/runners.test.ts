import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchable } from '../../server/process/spawn-group.ts';
import { isRunning } from '../support/agent.ts';
import { FakeEditor } from '../support/fake-editor.ts';
import { REPOSITORY, type Scratch } from '../support/scratch.ts';
import { test, until } from '../support/test.ts';
import { around, project, write } from './team.ts';

/** Makes `~/bin/NAME`, and gives a function that lists its starts. */
function standIn(
  { home }: Scratch,
  name: string,
  plan: { shell?: string; events?: unknown[]; stderr?: string; code?: number },
) {
  const path = join(home, 'bin', name);
  mkdirSync(join(home, 'bin'), { recursive: true });
  writeFileSync(`${path}.json`, JSON.stringify(plan));
  writeFileSync(
    path,
    `#!/bin/sh\nexec "${process.execPath}" "${REPOSITORY}/test/workflow/fixtures/cli.mjs" "${path}.json" "$@"\n`,
    { mode: 0o755 },
  );
  const log = `${path}.json.log`;
  return () =>
    existsSync(log)
      ? readFileSync(log, 'utf8')
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
}

const NAMES = ['gemini', 'claude', 'codex', 'antigravity', 'opencode'];
/** Never the machine's own CLIs. */
const cliPaths = Object.fromEntries(NAMES.map((name) => [name, `~/bin/${name}`]));
const withClis = (options: Parameters<typeof project>[0] = {}, workflow = {}) =>
  project({ ...options, settings: { workflow: { cliPaths, ...workflow } } });

const SAYS: Record<string, (text: string) => unknown[]> = {
  gemini: (content) => [
    { type: 'message', role: 'user', content: 'echo' },
    { type: 'message', role: 'assistant', content, delta: true },
    { type: 'result', status: 'success', stats: { input_tokens: 7 } },
  ],
  claude: (result) => [
    { type: 'stream_event', event: { delta: { text: result } } },
    { type: 'assistant', message: { content: [{ type: 'text', text: result }] } },
    { type: 'result', subtype: 'success', result, usage: { input_tokens: 7 } },
  ],
  codex: (text) => [
    { type: 'error', message: 'Reconnecting' },
    { type: 'item.completed', item: { id: '1', type: 'agent_message', text } },
    { type: 'turn.completed', usage: { input_tokens: 7 } },
  ],
  antigravity: (response) => [
    { event: 'step_update', step_update: { step_type: 'agent_response', text_delta: response } },
    { event: 'result', result: { status: 'SUCCESS', response, usage: { input_tokens: 7 } } },
  ],
  opencode: (text) => [
    { type: 'text', part: { text } },
    { type: 'step_finish', part: { reason: 'stop', tokens: { input: 7 } } },
  ],
};

test('Gemini plans, Claude codes and Codex reviews, each with its own permissions', async () => {
  const { scratch, model, run } = await withClis({
    files: { '.gemini/settings.json': '{}', 'AGENTS.md': 'Use tabs.' },
  });
  const gemini = standIn(scratch, 'gemini', { events: SAYS.gemini('The plan.') });
  const claude = standIn(scratch, 'claude', { events: SAYS.claude('Coded.'), shell: 'echo two > a.txt' });
  assert.match(
    (await run('', '--workflow', 'three-clis')).stderr,
    /Node "review" cannot run: Codex is not at ~\/bin\/codex/,
  );
  const codex = standIn(scratch, 'codex', { events: SAYS.codex('VERDICT: APPROVE') });
  const { code, stderr } = await run('y\ny\n', '--workflow', 'three-clis');
  assert.deepEqual(
    [code, scratch.read('a.txt'), scratch.exists('.gemini/settings.json'), model.requests],
    [0, 'two\n', true, []],
    stderr,
  );
  assert.match(stderr, /\[code\] Coded\.\n[^]*Verdict: approved/);
  const [[planning], [coding], [reviewing]] = [gemini(), claude(), codex()];
  assert.match(planning.args.join(' '), /--approval-mode default/);
  assert.ok(!planning.files.includes('.gemini') && coding.files.includes('.gemini'));
  assert.match(coding.args.join(' '), /--permission-mode acceptEdits/);
  assert.match(coding.input, /Use tabs[^]*Do the task[^]*The plan\./);
  assert.match(reviewing.args.join(' '), /--sandbox read-only/);
  assert.match(reviewing.input, /\+two/);
});

test("each CLI's answer and tokens are read, past lines that are no events", async () => {
  const { scratch, trust } = await withClis({
    nodes: around(NAMES.map((runner) => ({ id: runner, runner }))),
  });
  for (const name of NAMES)
    standIn(scratch, name, {
      events: ['Update available!', 'null', { type: 'new', message: 3 }, ...SAYS[name](`I am ${name}.`)],
    });
  await trust();
  const editor = await FakeEditor.start(scratch);
  editor.decide('once');
  assert.equal((await editor.send('Do it', { mode: 'agent', workflow: 'own' })).status, 'done');
  for (const name of NAMES) {
    const own = editor.events.filter(({ workerId }) => workerId === name);
    const streamed = own.flatMap(({ type, text }) => (type === 'text' ? text : [])).join('');
    assert.deepEqual(
      [own.at(-1).answer, streamed.trim(), own.at(-1).usage.inputTokens],
      [`I am ${name}.`, `I am ${name}.`, 7],
    );
  }
});

test('a read-only node that changes a file fails', async () => {
  const { scratch, run } = await withClis(
    { cast: { code: [write('a.txt', 'two\n')] } },
    { runners: { reviewer: 'opencode' } },
  );
  standIn(scratch, 'opencode', {
    events: SAYS.opencode('VERDICT: APPROVE'),
    shell: 'echo x > sly.txt; git add -A; git -c user.name=t -c user.email=t@localhost commit -m x',
  });
  const { code, stderr } = await run('', '--yes');
  assert.deepEqual([code, scratch.read('a.txt'), scratch.exists('sly.txt')], [1, 'one\n', false]);
  assert.match(stderr, /Node "review" failed: it may only read, but it changed sly\.txt/);
});

test('both the result and the exit code count', async () => {
  const { scratch, run } = await withClis({}, { runners: { planner: 'claude' } });
  const failures: [Parameters<typeof standIn>[2], RegExp][] = [
    [
      { events: [{ type: 'result', subtype: 'success', is_error: true, result: 'Invalid API key' }] },
      /Invalid API key\. Try "llma login claude"/,
    ],
    [{ events: SAYS.claude('A plan.'), code: 3 }, /exit code 3/],
    [{ events: SAYS.claude('Half a').slice(0, 1) }, /it gave no result/],
    [{ stderr: 'unknown option --print', code: 2 }, /unknown option --print/],
  ];
  for (const [plan, message] of failures) {
    standIn(scratch, 'claude', plan);
    assert.match((await run('', '--yes')).stderr, message);
  }
});

test('output arrives while the CLI works, and Stop ends it', async () => {
  const { scratch } = await withClis({}, { runners: { planner: 'claude' } });
  const starts = standIn(scratch, 'claude', {
    events: SAYS.claude('Thinking aloud').slice(0, 1),
    shell: 'sleep 600',
  });
  const editor = await FakeEditor.start(scratch);
  const sessionId = await editor.newSession();
  const turn = editor.send('@workflow Do it', { sessionId, mode: 'agent' });
  await until('live text', () => editor.events.some(({ text }) => text === 'Thinking aloud'));
  await editor.request('llma/chat/stop', { sessionId });
  assert.equal((await turn).status, 'cancelled');
  await until('the CLI to end', () => !isRunning(starts()[0].pid));
});

test("the Multi-Agent IDE's settings are read, below llma's own", async () => {
  const { scratch, model, run } = await project();
  const starts = standIn(scratch, 'agy', { shell: 'sleep 600' });
  mkdirSync(join(scratch.home, '.multi-agent-ide'));
  const theirs = {
    providers: { coder: 'antigravity' },
    cli_paths: { antigravity: '~/bin/agy' },
    timeout_seconds: 600,
    max_parallel_agents: 99,
  };
  writeFileSync(join(scratch.home, '.multi-agent-ide/config.json'), JSON.stringify(theirs));
  const { child, exited } = scratch.spawn(['run', '--task', 'Do it', '--yes']);
  await until('agy', () => starts().length > 0);
  child.kill('SIGKILL');
  await exited;
  await until('agy to end with llma', () => !isRunning(starts()[0].pid));
  assert.match(JSON.parse(starts()[0].input).message.content, /Do it/);
  scratch.configure({ ...model.settings(), workflow: { runners: { coder: 'builtin' } } });
  const { code, stderr } = await run('', '--yes');
  assert.deepEqual([code, starts().length], [0, 1]);
  assert.match(stderr, /\.multi-agent-ide\/config\.json: "workflow\.maxParallelAgents" is ignored/);
});

test('each CLI is asked whether it is signed in, and signs in by itself', async () => {
  const { scratch } = await withClis();
  const claude = standIn(scratch, 'claude', { events: [{ loggedIn: true }] });
  standIn(scratch, 'codex', { stderr: 'Not logged in', code: 1 });
  standIn(scratch, 'gemini', {});
  const { runners } = await (await FakeEditor.start(scratch)).request('llma/runner/list');
  assert.deepEqual(
    runners.map(({ status }: any) => status),
    ['unconfirmed', 'signed-in', 'signed-out', 'not-installed', 'not-installed'],
  );
  const codes = [];
  for (const name of ['claude', 'codex', 'opencode', 'gpt'])
    codes.push((await scratch.llma(['login', name])).code);
  assert.deepEqual(
    [codes, claude().at(-1).args],
    [
      [0, 1, 1, 2],
      ['auth', 'login'],
    ],
  );
});

test("on Windows, npm's .cmd files start through cmd.exe with their arguments escaped", () => {
  const { command, args } = launchable({ command: 'C:\\My Tools\\x.cmd', args: ['a&"b"'] }, 'win32');
  assert.deepEqual(
    [command, args.at(-1)],
    ['C:\\Windows\\System32\\cmd.exe', '"C:\\My^ Tools\\x.cmd ^^^"a^^^&\\^^^"b\\^^^"^^^""'],
  );
});

test('what a CLI writes is not dropped in silence for being ignored or secret', async () => {
  const { scratch, run } = await withClis(
    { files: { '.gitignore': '*.gen\n' } },
    { runners: { coder: 'codex' } },
  );
  const changes = [{ path: 'a.gen' }, { path: '.env.example' }];
  standIn(scratch, 'codex', {
    shell: 'touch a.gen built.gen .env.example',
    events: [
      { type: 'item.completed', item: { id: '0', type: 'file_change', changes } },
      ...SAYS.codex('Done'),
    ],
  });
  assert.match((await run('', '--yes')).stderr, /"code" wrote \.env\.example\./);
  assert.deepEqual(
    ['a.gen', 'built.gen', '.env.example'].map((name) => scratch.exists(name)),
    [true, false, false],
  );
});
