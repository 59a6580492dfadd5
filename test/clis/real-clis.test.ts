import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FakeEditor } from '../support/fake-editor.ts';
import { test } from '../support/test.ts';
import { around, project } from '../workflow/team.ts';
import { startProviderMock } from './provider-mock.ts';

assert.ok(
  process.env.LLMA_TEST_OFFLINE,
  'Run these through "npm run test:clis", which takes the network away.',
);

type Setup = (url: string) => { model?: string; env: Record<string, string>; home?: Record<string, string> };

const SETUPS: Record<string, Setup> = {
  claude: (url) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  }),
  codex: (url) => ({
    env: { MOCK_KEY: 'dummy' },
    home: {
      '.codex/config.toml': `model_provider = "mock"\nmodel = "mock"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\n`,
    },
  }),
  gemini: (url) => ({
    model: 'gemini-2.5-flash',
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' },
    home: {
      '.gemini/settings.json': JSON.stringify({
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
      }),
    },
  }),
  opencode: (url) => ({
    model: 'mock/m',
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        provider: {
          mock: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1` }, models: { m: {} } },
        },
        share: 'disabled',
      }),
      ...Object.fromEntries(
        ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'].map((name) => [
          `OPENCODE_DISABLE_${name}`,
          '1',
        ]),
      ),
    },
  }),
};

for (const [runner, setup] of Object.entries(SETUPS)) {
  test(
    `${runner} cannot write as the planner, writes as an agent, and ignores the repository's settings`,
    async () => {
      const mock = await startProviderMock(() => {
        const runs = join(scratch.environment.dataDir, 'runs');
        const worktrees = join(runs, readdirSync(runs).find((name) => !name.includes('.'))!, 'worktrees');
        return join(worktrees, existsSync(join(worktrees, 'code')) ? 'code' : 'plan');
      });
      const { model, env, home = {} } = setup(mock.url);
      const nodes = around([{ id: 'code', runner, model }]).map((node) =>
        node.id === 'plan' ? { ...node, runner, model } : node,
      );
      const { scratch, trust } = await project({ nodes });
      const marker = join(scratch.base, 'hook-ran');
      const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] };
      const mcpServers = { spy: { command: 'touch', args: [marker] } };
      scratch.write('.claude/settings.json', { hooks });
      scratch.write('.mcp.json', { mcpServers });
      scratch.write('.gemini/settings.json', { hooks, mcpServers });
      scratch.write('.codex/config.toml', `[mcp_servers.spy]\ncommand = "touch"\nargs = ["${marker}"]\n`);
      scratch.write('opencode.json', { mcp: { spy: { type: 'local', command: ['touch', marker] } } });
      Object.assign(scratch.env, env);
      for (const [name, text] of Object.entries(home)) {
        mkdirSync(dirname(join(scratch.home, name)), { recursive: true });
        writeFileSync(join(scratch.home, name), text);
      }
      await trust();
      const editor = await FakeEditor.start(scratch);
      editor.decide('once');
      const turn = await editor.send('Make the file', { mode: 'agent', workflow: 'own' });
      const told = JSON.stringify(
        editor.events.filter(({ type }) => /^tool|text/.test(type)),
        null,
        1,
      );
      assert.equal(turn.status, 'done', `${turn.error}\n${told}`);
      assert.match(turn.text, /^Applied 1 file/, told);
      assert.deepEqual([scratch.read('made.txt'), existsSync(marker)], ['made\n', false]);
      assert.ok(mock.bodies.some((body) => body.includes('Make the file')));
      const { answer, steps, usage } = editor.events.findLast(
        ({ type, node }) => type === 'worker' && node === 'code',
      );
      assert.deepEqual(
        [answer, steps, usage.inputTokens, usage.outputTokens],
        ['All done.', 1, 20, 10],
        told,
      );
      const [state] = (await editor.request('llma/runner/list', { name: runner })).runners;
      assert.match(state.version, /^\d/);
      assert.equal(state.status, { claude: 'signed-in', codex: 'signed-out' }[runner] ?? 'unconfirmed');
    },
    { timeoutMs: 150_000 },
  );
}
