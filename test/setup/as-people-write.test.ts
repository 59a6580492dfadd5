import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProjectConfig } from '../../server/config/project-config.ts';
import { BUILT_IN_TOOLS } from '../../server/core/tool-names.ts';
import { localSetupFile } from '../../server/local/local-setup.ts';
import { PathPolicy } from '../../server/policy/paths.ts';
import { which } from '../../server/process/which.ts';
import { startEditor } from '../support/fake-editor.ts';
import { call, ModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { test, until } from '../support/test.ts';
import { around } from '../workflow/team.ts';

function load(text: string | Buffer) {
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
  const faults: [string | Buffer, RegExp][] = [
    ['{\n"apply": {\n"maxIterations": "many" } }', /:3: "apply\.maxIterations" is ignored/],
    ['{ "debug": true,\n"debug": false }', /:2: "debug" is there twice/],
    ['{\n“debug”: true }', /:2: .*plain double quotes/],
    ['{\n\u00a0"debug": true }', /:2: .*invisible/],
    ['{ "workflow.cliPaths": { "codex": "C:\\Users\\me" } }', /:1: .*write each \\ as \\\\/],
    [
      '{\n"apply.requireConfirmation": ["mcp_*", "run_termnal"] }',
      /:2: .*"run_termnal"; did you mean "run_terminal"/,
    ],
    ['{ "apply.allowedTools": ["Read_File"] }', /did you mean "read_file"/],
    [
      Buffer.from('// caf\xe9\n{ "chat.systemPrompt": "caf\xe9" }', 'latin1'),
      /^\S+:2: .*save the file as UTF-8\.$/,
    ],
    ['['.repeat(500_000), /:1: nested more than 64/],
  ];
  for (const [text, message] of faults) assert.match(load(text).problems.join(), message);
});

test('every tool that the agent is offered may be named in the settings', async () => {
  const { editor, model } = await startEditor({ files: { '.llma/skills/a.md': 'A skill' }, replies: ['OK'] });
  await editor.send('Go', { mode: 'agent' });
  const offered = model.requests[0]!.body.tools.map((tool: any) => tool.function.name);
  assert.deepEqual(offered.toSorted(), BUILT_IN_TOOLS.toSorted());
  const names = [...offered, 'mcp_git_log', 'mcp*', 'run_*', '*'];
  assert.deepEqual(load(JSON.stringify({ 'apply.allowedTools': names })).problems, []);
});

test('a line of .llmaignore hides what it plainly means', () => {
  const cases: [line: string, hidden: string, shown: string][] = [
    ['./private/', 'private/a', 'src/private/a'],
    ['.\\private\\', 'private/a', 'a'],
    ['\\private', 'private/a', 'a'],
    ['conf\\prod.yml', 'conf/prod.yml', 'conf/dev.yml'],
    ['conf\\\\*.yml', 'conf/prod.yml', 'conf/a.txt'],
    ['  notes.txt\t', 'notes.txt', 'a.txt'],
    ['notes.txt\u00a0', 'notes.txt', 'a.txt'],
    ['*.sql # dumps', 'db/a.sql', 'dumps'],
    ['"my notes.txt"', 'my notes.txt', 'notes.txt'],
    ['my\\ notes.txt', 'my notes.txt', 'my/ notes.txt'],
    ['\\#draft', '#draft', 'draft'],
    ['issue #1.txt', 'issue #1.txt', 'a.txt'],
    ['*.sql\n!keep.sql\n"!a.sql"\n  # b.txt', 'a.sql', 'keep.sql'],
  ];
  for (const [line, hidden, shown] of cases) {
    const scratch = new Scratch({ '.llmaignore': `${line}\n` });
    const policy = new PathPolicy(scratch.root, scratch.environment);
    assert.deepEqual([policy.allows(hidden), policy.allows(shown)], [false, true], line);
  }
});

test('local-model.json may be edited by hand, and a fault in it has its line', () => {
  const { environment } = new Scratch();
  const file = localSetupFile(environment);
  mkdirSync(environment.dataDir, { recursive: true });
  const fields = '"version": 1, "kind": "external", "baseUrl": "u", "chat": "a", "completion": "b"';
  writeFileSync(file.path, `\ufeff{ ${fields},\r\n"contextTokens": 9000, // More.\r\n}`, 'utf16le');
  assert.deepEqual(file.read(), {
    kind: 'external',
    baseUrl: 'u',
    chat: 'a',
    completion: 'b',
    contextTokens: 9000,
  });
  writeFileSync(file.path, `{ ${fields}\n"contextTokens": 9000 }`);
  assert.throws(() => file.read(), /damaged.*local-model\.json:2: not valid JSON \(comma expected\)/);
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

test('a pasted key or address works, or is named as the fault', async () => {
  const { editor, model, scratch } = await startEditor();
  model.fallback = 'OK';
  const ask = (provider: object) => {
    scratch.configure(model.settings(provider));
    return editor.send('Hello');
  };
  for (const apiKey of ['sk-01234\r\n  56789', 'Bearer sk-0123456789', '\u200bsk-0123456789\n']) {
    assert.equal((await ask({ apiKey })).text, 'OK');
    assert.equal(model.requests.at(-1)!.headers.authorization, 'Bearer sk-0123456789');
  }
  assert.equal((await ask({ baseUrl: `${model.url}/chat/completions?api-version=1` })).text, 'OK');
  assert.equal(model.requests.at(-1)!.path, '/v1/chat/completions?api-version=1');
  assert.match((await ask({ apiKey: '“sk-0123456789”' })).error, /^providers.test.apiKey has a character/);
  assert.match((await ask({ headers: { 'x team': 'a' } })).error, /^providers.test.headers.x team has/);
  assert.match((await ask({ baseUrl: model.url.replace('//', '//me:word@') })).error, /holds a user name/);
  model.reply({ status: 403, body: { error: { message: 'Not in your region' } } });
  assert.match((await ask({})).error, /Not in your region/);
});

test('a key that a command prints is kept out of the very first message', async () => {
  const { editor, model, scratch } = await startEditor({
    files: { 'a.py': 'KEY = "sk-0123456789"\n' },
    provider: { apiKeyCommand: 'echo sk-0123456789' },
    replies: ['OK'],
  });
  const { sessionId } = await editor.send('Is @a.py safe?');
  const { stdout } = await scratch.llma(['sessions', 'export', sessionId, '--json']);
  for (const text of [stdout, model.sent]) assert.match(text, /KEY = \\"\[key\]/);
});

test('a key in a file is not overwritten by the mark that the model saw for it', async () => {
  const source = 'KEY = "sk-0123456789"\nx = a[name]\n';
  const { editor, model, scratch } = await startEditor({
    files: { 'a.py': source },
    provider: { apiKey: 'sk-0123456789' },
    replies: [
      call('write_file', { path: 'a.py', content: 'KEY = "[key]"\nx = 2\n' }),
      call('replace_in_file', { path: 'a.py', old_str: '[name]', new_str: '[key]' }),
      'Done.',
    ],
  });
  editor.decide('once');
  await editor.send('Change x', { mode: 'agent' });
  assert.match(model.sent, /only stands for a key in a.py/);
  assert.equal(scratch.read('a.py'), source.replace('[name]', '[key]'));
});

test('Ctrl+C does not wait for a key command, and the message is kept', async () => {
  const scratch = new Scratch();
  const model = await ModelServer.start();
  scratch.configure(model.settings({ apiKeyCommand: `touch ${scratch.path('asked')}; sleep 600` }));
  const { child, exited } = scratch.spawn(['ask', 'Keep me']);
  await until('the key command', () => scratch.exists('asked'));
  child.kill('SIGINT');
  assert.equal(await exited, 1);
  assert.match((await scratch.llma(['sessions'])).stdout, /Keep me/);
});
