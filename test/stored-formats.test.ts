// Each sample is a file as format version 1 wrote it. Later releases must open these unchanged, or through a migration.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { localSetupFile } from '../server/local/local-setup.ts';
import { Scratch } from './support/scratch.ts';
import { test } from './support/test.ts';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

function machineWith(files: (root: string) => Record<string, object>) {
  const scratch = new Scratch();
  for (const [name, content] of Object.entries(files(scratch.root))) {
    const path = join(
      scratch.environment.dataDir,
      name.replace('PROJECT', `projects/${sha256(scratch.root).slice(0, 16)}`),
    );
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, JSON.stringify({ version: 1, ...content }));
  }
  return scratch;
}

test('consents, trust and the default workflow', async () => {
  const scratch = machineWith((root) => ({
    'PROJECT/consents.json': { root, consents: [{ kind: 'prefix', value: 'npm test' }] },
    'PROJECT/trust.json': {
      root,
      digests: {
        settings: sha256('[["apply.allowedCommands",["make"]]]'),
        'workflow:own': sha256('tests runs the command "make"'),
      },
    },
    'PROJECT/default-workflow.json': { name: 'multi-branch', setting: 'quick-fix' },
  }));
  scratch.write('.llma/config.json', { version: 1, apply: { allowedCommands: ['make'] } });
  scratch.write('.llma/workflows/own.json', {
    version: 1,
    nodes: [{ id: 'tests', kind: 'command', command: 'make' }],
  });
  assert.match((await scratch.llma(['consents'])).stdout, /prefix +npm test/);
  assert.match((await scratch.llma(['trust'])).stderr, /^Nothing in/);
  assert.match((await scratch.llma(['workflows'])).stdout, /\* multi-branch/);
});

test('a kept run', async () => {
  const commit = 'a'.repeat(40);
  const scratch = machineWith((root) => ({
    'runs/0123abcd/run.json': {
      root,
      sessionId: 'gone',
      name: 'own',
      workflow: {
        version: 1,
        nodes: [{ id: 'code', kind: 'agent', when: { changed: ['*'] }, fallback: [{ runner: 'codex' }] }],
      },
      task: 'Fix it',
      briefing: 'Fix it',
      createdAt: 1,
      status: 'rejected',
      snapshot: { base: commit, ignored: ['node_modules'] },
      result: commit,
      steps: [['node:code', { status: 'passed', output: 'Done.', commit }]],
      jobs: [{ key: 'code', workerId: 'code', begun: commit }],
    },
  }));
  const [{ runId, status, canApply }] = JSON.parse((await scratch.llma(['runs', '--json'])).stdout).runs;
  assert.deepEqual([runId, status, canApply], ['0123abcd', 'rejected', true]);
});

test('what setup chose and added', async () => {
  const chat = { name: 'small', path: '/models/small.gguf', contextTokens: 8192, args: [] };
  const scratch = machineWith(() => ({
    'local-model.json': { kind: 'managed', id: 'id', program: '/bin/llama-server', chat },
    'setup.json': {
      settings: [{ path: ['defaultModel'], value: 'team/big', before: 'old' }],
      mcpServers: ['memory'],
      keys: ['team'],
    },
  }));
  assert.deepEqual(localSetupFile(scratch.environment).read()?.chat, chat);
  scratch.env.PATH = '';
  assert.match(
    (await scratch.llma(['setup', '--remove'], 'n\n')).stderr,
    /defaultModel, the MCP server memory[^]*key for team/,
  );
});
