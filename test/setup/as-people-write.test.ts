import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProjectConfig } from '../../server/config/project-config.ts';
import { which } from '../../server/process/which.ts';
import { ModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';
import { around } from '../workflow/team.ts';

function load(text: string) {
  const scratch = new Scratch();
  scratch.configure(text);
  return new ProjectConfig(scratch.environment, scratch.root, () => []).current();
}

test('a variable that the editor lacks is looked for in the login shell, and then named', async () => {
  const scratch = new Scratch();
  const model = await ModelServer.start('Hello');
  scratch.env.SHELL = which('bash', process.env);
  scratch.configure(model.settings({ apiKey: '${TEAM_KEY}' }));
  assert.match((await scratch.llma(['ask', 'Hi'])).stderr, /apiKey needs the environment variable TEAM_KEY/);
  writeFileSync(
    join(scratch.home, '.profile'),
    'echo "Welcome {back}"; export TEAM_KEY="sk-from-the-profile\n"; read -r answer',
  );
  const { stdout, stderr } = await scratch.llma(['ask', 'Is sk-from-the-profile my key?']);
  assert.deepEqual(
    [stdout, model.requests[0]?.headers.authorization],
    ['Hello\n', 'Bearer sk-from-the-profile'],
    stderr,
  );
  const [{ sessionId }] = JSON.parse((await scratch.llma(['sessions', 'list', '--json'])).stdout).sessions;
  assert.doesNotMatch(
    JSON.stringify(scratch.read(`../home/data/llma/sessions/${sessionId}.jsonl`)),
    /sk-from/,
  );
});

test('lines pasted without their braces load, and each fault has its line', () => {
  const pasted = load(
    '// From VS Code\n"editor.fontSize": 14,\n"llmAssistant.apply.maxIterations": 7,\n"llmAssistant.debgu": true, // oops',
  );
  assert.equal(pasted.settings.apply.maxIterations, 7);
  assert.match(
    pasted.problems.join(),
    /^\S+config\.json:4: unknown setting "debgu"; did you mean "debug"\?$/,
  );
  const faults: [string, RegExp][] = [
    ['{\n"apply": {\n"maxIterations": "many" } }', /:3: "apply\.maxIterations" is ignored/],
    ['{ "debug": true,\n"debug": false }', /:2: "debug" is there twice/],
    ['{\n“debug”: true }', /:2: .*plain double quotes/],
    ['{\n\u00a0"debug": true }', /:2: .*invisible/],
    ['['.repeat(500_000), /:1: nested more than 64/],
  ];
  for (const [text, message] of faults) assert.match(load(text).problems.join(), message);
});

test('a workflow loads the same with a BOM, UTF-16, CRLF, comments and trailing commas', async () => {
  const clean = JSON.stringify({ nodes: around([{ id: 'việc', instructions: 'Пиши' }]) }, null, 2);
  const untidy = `\ufeff// Ours.\n${clean.replace(/\n\}$/, ', /* end */\n}')}`.replaceAll('\n', '\r\n');
  const files = {
    clean,
    untidy,
    le: Buffer.from(untidy, 'utf16le'),
    be: Buffer.from(untidy, 'utf16le').swap16(),
  };
  const scratch = new Scratch(
    Object.fromEntries(
      Object.entries(files).map(([name, content]) => [`.llma/workflows/${name}.json`, content]),
    ),
  );
  const own = JSON.parse((await scratch.llma(['workflows', '--json'])).stdout).workflows.filter(
    ({ builtIn }: any) => !builtIn,
  );
  assert.deepEqual(
    own.map(({ workflow, problems }: any) => [workflow, problems]),
    Object.keys(files).map(() => [JSON.parse(clean), []]),
  );
});
