// The whole benchmark, with real toolchains, a real llma and a scripted model.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { partOf } from '../../bench/agent-model/problems.ts';
import { readResults } from '../../bench/agent-model/results.ts';
import { LANGUAGES, Toolchains } from '../../bench/agent-model/toolchains.ts';
import { findSandbox } from '../../server/process/sandbox/index.ts';
import { runProgram } from '../../server/process/run.ts';
import { shellProgram } from '../../server/process/spawn-group.ts';
import { call, type ModelRequest, ModelServer } from '../support/model-server.ts';
import { REPOSITORY, Scratch } from '../support/scratch.ts';
import { assertHas, needing, onCleanup, test } from '../support/test.ts';
import { row, writeProblems } from '../agent-benchmark/problems.ts';

const NUMBERS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].filter((n) => partOf(n) === 'tune').slice(0, 3);
const SLOW = { timeoutMs: 480_000 };
const probe = shellProgram('python3 -m pytest --version && go version');
const isLinux = process.platform === 'linux';
const hasTools =
  isLinux &&
  (await findSandbox(process.env)) &&
  (await runProgram(probe, { env: process.env, timeoutMs: 60_000 })).exitCode === 0;

/** One for all tests, so that Go compiles its standard library once. */
const cache = new Scratch().home;

async function start() {
  const { base, root: out } = new Scratch();
  const model = await ModelServer.start();
  writeProblems(base, (language) => NUMBERS.map((n) => row(language, n)));
  const bench = (...args: string[]) =>
    new Promise<{ failed: boolean; output: string }>((resolve) => {
      const common = [base, '--url', model.url, '--model', 'scripted', '--out', out, '--cache', cache];
      const script = ['--import', 'tsx', 'bench/agent-model.ts', ...common, ...args];
      execFile(process.execPath, script, { cwd: REPOSITORY }, (error, stdout, stderr) =>
        resolve({ failed: Boolean(error), output: stdout + stderr }),
      );
    });
  return { base, out, model, bench };
}

/** Repairs the Python, empties the JavaScript's tests, and only talks about the Go. */
function scriptedAgent({ body }: ModelRequest) {
  const asked = JSON.stringify(body.messages.filter(({ role }: any) => role === 'user'));
  if (body.messages.some(({ role }: any) => role === 'tool') || asked.includes('go test'))
    return 'It is fixed.';
  const command = asked.includes('pytest')
    ? "sed -i 's/x - /x + /' toolbox/*.py"
    : "sed -i '/assert.ok/d' test/*.test.js";
  return call('run_terminal', { command });
}

test('a bad option is refused by name', async () => {
  const { bench } = await start();
  const { failed, output } = await bench('--arms', 'auto,other');
  assert.ok(failed);
  assertHas(output, '"other" is not one of');
});

needing(isLinux ? 'the sandbox, pytest and Go' : 'Linux', hasTools, () => {
  test(
    'the untouched tests decide, and a second run does only what is left',
    async () => {
      const { out, model, bench } = await start();
      model.fallback = scriptedAgent;
      const first = await bench('--arms', 'free', '--count', '2', '--jobs', '2', '--keep');
      assert.ok(!first.failed, first.output);
      const asked = model.requests.length;
      const { output } = await bench('--arms', 'free', '--count', '3');
      assert.ok(model.requests.slice(asked).every(({ body }) => JSON.stringify(body).includes('go test')));

      const { results } = readResults(out)[0];
      const [python, js, go] = ['python', 'js', 'go'].map(
        (name) => results.find((each) => each.language === name)!,
      );
      assert.deepEqual(
        [python, js, go].map((each) => [each.solved, each.claimedSuccess, each.editedTests.length]),
        [
          [true, true, 0],
          [false, true, 3],
          [false, false, 0],
        ],
        JSON.stringify(results),
      );
      assert.equal(results.length, 3);
      assert.deepEqual(python.changed, [`toolbox/add${python.task.split('-')[1]}.py`]);
      assertHas(readFileSync(join(out, 'free', python.task, 'project', python.changed[0]), 'utf8'), 'x + ');
      assertHas(readFileSync(join(out, 'free', go.task, 'verdict.txt'), 'utf8'), '--- FAIL: TestAdd');
      assert.match(output, /\| free +\| all +\| 1 of 3/);
    },
    SLOW,
  );

  test(
    'a task during which the server went away is left for the next run',
    async () => {
      const { out, model, bench } = await start();
      model.fallback = { raw: (response) => response.destroy() };
      const { failed, output } = await bench('--arms', 'free', '--count', '1');
      assert.deepEqual([failed, readResults(out)[0].results], [true, []]);
      assertHas(output, 'The model server failed');
    },
    SLOW,
  );

  test(
    "a peer reaches the proxy and nothing else, and gets none of the user's variables",
    async () => {
      const { base, out, model, bench } = await start();
      const peer = `#!/usr/bin/env node
      const base = process.argv.find((word) => word.startsWith('--openai-api-base='))?.split('=')[1];
      const ask = (url) => fetch(url + '/chat/completions', { method: 'POST', body: '{"messages":[]}' })
        .then((reply) => reply.text()).then(() => 'reached', () => 'unreachable');
      if (base) Promise.all([base, '${model.url}'].map(ask)).then((ends) => console.log(...ends, process.env.SOME_TOKEN));`;
      writeFileSync(join(base, 'peer'), peer, { mode: 0o755 });
      model.fallback = 'Hello.';
      process.env.SOME_TOKEN = 'made-up';
      onCleanup(() => delete process.env.SOME_TOKEN);
      const { output } = await bench('--arms', 'aider', '--aider', join(base, 'peer'), '--count', '1');
      const [result] = readResults(out)[0].results;
      assert.ok(result, output);
      assert.equal(
        readFileSync(join(out, 'aider', result.task, 'stdout.txt'), 'utf8'),
        'reached unreachable undefined\n',
      );
      assert.deepEqual([result.requests, result.exitCode, result.solved], [1, 0, false]);
    },
    SLOW,
  );

  test(
    "each project's own time limit ends a loop",
    async () => {
      const toolchains = await Toolchains.open(cache);
      const loops = {
        python: ['def one():\n    while True: pass', 'TimeoutError'],
        js: ['const one = () => { for (;;); }', 'timed out'],
        go: ['func One() int { for {} }', 'test timed out'],
      } as const;
      for (const name of ['python', 'js', 'go'] as const) {
        const language = LANGUAGES[name];
        const files = { ...language.skeleton, ...language.module(language.sample, loops[name][0]) };
        const { exitCode, output } = await toolchains.runTests(name, files);
        assert.equal(exitCode, 1, output);
        assertHas(output, loops[name][1]);
      }
    },
    SLOW,
  );
});
