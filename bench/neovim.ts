// What the Neovim plugin adds to start-up, by Neovim's own `--startuptime`. Fails when the target is missed.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { which } from '../server/process/which.ts';

const LAUNCHER = fileURLToPath(new URL('../bin/llma.js', import.meta.url));
const RUNS = 31;
const TARGET_MS = 2;

if (!which('nvim', process.env)) {
  console.log('Not measured: Neovim is not on PATH.');
  process.exit();
}

const home = mkdtempSync(join(tmpdir(), 'llma-bench-'));
const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home }, stdio: 'pipe' } as const;

function startUp(run: number): number {
  const log = join(home, `${run}.log`);
  execFileSync('nvim', ['--headless', '-n', '--startuptime', log, 'a.py', '+quit'], options);
  return Number(/^\S+ +(\S+) .*llma-loader\.lua$/m.exec(readFileSync(log, 'utf8'))?.[1]);
}

try {
  writeFileSync(join(home, 'a.py'), 'a = 1\n');
  execFileSync(process.execPath, [LAUNCHER, 'setup', 'neovim', '--yes'], options);
  const times = Array.from({ length: RUNS }, (_, run) => startUp(run)).sort((a, b) => a - b);
  const median = times[RUNS >> 1] ?? NaN;
  console.log(`Loading the plugin: median ${median} ms of ${RUNS} runs; the target is ${TARGET_MS} ms.`);
  process.exitCode = median < TARGET_MS ? 0 : 1;
} finally {
  rmSync(home, { recursive: true, force: true });
}
