// Shares the uvu files among a few processes. One that hangs or exits early is replaced, so it cannot hide other files.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join, relative, sep } from 'node:path';
import { which } from '../server/process/which.ts';
import { bundle } from './bundle.js';
import { type FileResult, TestProcess } from './test-process.ts';

/** These need an editor, a compiler, Windows or the package registry, so they run only when named. */
const OPT_IN = ['editors', 'toolchains', 'install', 'clis', 'zed', 'windows'].map(
  (name) => join('test', name) + sep,
);

const named = process.argv.slice(2);
const files =
  named.length > 0 ? named.flatMap(testFilesIn) : testFilesIn('test').filter((file) => !isOptIn(file));
// The largest go first, so that no long file is left to run alone at the end.
const queue = files.toSorted((a, b) => statSync(b).size - statSync(a).size);
const totals = { passed: 0, failed: 0, skipped: 0 };
const isWarm = !files.some(isOptIn) && process.env.LLMA_TEST_PROCESSES !== 'new';
/** Most tests also wait, so there are more processes than cores. An editor keeps a core busy by itself. */
const width = files.some(isOptIn)
  ? Math.min(availableParallelism(), 4)
  : Math.min(availableParallelism() + 2, 8);

await bundle('dist', { replace: true });
const variables = { LLMA_TEST_PROCESSES: isWarm ? 'warm' : 'new', ...withRealPython() };
await Promise.all(Array.from({ length: width }, drainQueue));
if (totals.skipped > 0) console.log(`${totals.skipped} skipped`);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;

function isOptIn(file: string): boolean {
  return OPT_IN.some((folder) => relative('.', file).startsWith(folder));
}

function testFilesIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  return readdirSync(path, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => join(path, name))
    .sort();
}

/** A version manager's shim takes several times as long as the Python that it starts. */
function withRealPython(): NodeJS.ProcessEnv {
  const { PATH = '' } = process.env;
  if (process.platform === 'win32' || !which('python3', process.env)?.includes('/shims/')) return {};
  const { stdout } = spawnSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' });
  const folder = dirname(stdout.trim());
  return stdout && !PATH.split(delimiter).includes(folder) ? { PATH: folder + delimiter + PATH } : {};
}

async function drainQueue(): Promise<void> {
  let runner: TestProcess | undefined;
  for (let file = queue.shift(); file; file = queue.shift()) {
    const started = performance.now();
    if (!runner?.isUsable) runner = new TestProcess(variables);
    report(file, await runner.run(file), (performance.now() - started) / 1000);
  }
  runner?.end();
}

function report(file: string, { passed, failed, skipped, output }: FileResult, seconds: number): void {
  totals.passed += passed;
  totals.failed += failed;
  totals.skipped += skipped.length;
  console.log(`${failed ? 'FAIL' : 'ok  '} ${file} (${passed} in ${seconds.toFixed(1)} s)`);
  for (const { name, lacking } of skipped) console.log(`  skipped "${name}", which needs ${lacking}`);
  if (failed) console.log(output);
}
