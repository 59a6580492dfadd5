// Installs the agent CLIs into a scratch folder, then tests them with an empty environment and no network but loopback.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const PACKAGES = ['@anthropic-ai/claude-code', '@openai/codex', '@google/gemini-cli', 'opencode-ai'];

const [installed] = process.argv.slice(2);
const folder = installed ?? mkdtempSync(join(tmpdir(), 'llma-clis-'));
try {
  if (!installed)
    spawnSync('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', ...PACKAGES], {
      stdio: 'inherit',
    });
  const path = [join(folder, 'node_modules', '.bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(
    ':',
  );
  const tests = [process.execPath, '--import', 'tsx', 'scripts/run-tests.ts', 'test/clis'];
  const { status, error } = spawnSync(
    'bwrap',
    ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', '--', ...tests],
    {
      stdio: 'inherit',
      env: { PATH: path, TEST_NAME: process.env.TEST_NAME, LLMA_TEST_OFFLINE: '1' },
    },
  );
  if (error) throw error;
  process.exitCode = status ?? 1;
} finally {
  if (!installed) rmSync(folder, { recursive: true, force: true });
}
