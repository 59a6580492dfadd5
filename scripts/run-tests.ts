// Runs each uvu file in its own process, so that one that hangs or exits early cannot hide the others.
import { spawn } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, sep } from 'node:path';
import { bundle } from './bundle.js';

/** These need an editor or the package registry, so they run only when named. */
const OPT_IN = ['editors', 'install', 'clis', 'zed'].map((name) => join('test', name) + sep);
const FILE_TIMEOUT_MS = 10 * 60_000;

const named = process.argv.slice(2);
const queue =
  named.length > 0
    ? named.flatMap(testFilesIn)
    : testFilesIn('test').filter((file) => !OPT_IN.some((folder) => file.startsWith(folder)));
const totals = { passed: 0, failed: 0 };

await bundle('dist', { replace: true });
await Promise.all(Array.from({ length: Math.min(availableParallelism(), 4) }, drainQueue));
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;

function testFilesIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  return readdirSync(path, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => join(path, name))
    .sort();
}

async function drainQueue(): Promise<void> {
  for (let file = queue.shift(); file; file = queue.shift()) {
    const started = performance.now();
    const { code, output } = await runFile(file);
    const count = (label: string): number =>
      Number(new RegExp(`^ +${label}: +(\\d+)`, 'm').exec(output)?.[1] ?? 0);
    const passed = count('Passed');
    // A file that crashed, skipped tests or ran none has failed, whatever it printed.
    const broken = code !== 0 || passed === 0 || count('Skipped') > 0;
    const failed = Math.max(count('Total') - passed, broken ? 1 : 0);
    totals.passed += passed;
    totals.failed += failed;
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    console.log(`${failed ? 'FAIL' : 'ok  '} ${file} (${passed} in ${seconds} s)`);
    if (failed) console.log(output);
  }
}

function runFile(file: string): Promise<{ code: number | null; output: string }> {
  const child = spawn(process.execPath, ['--import', 'tsx', file], {
    env: { ...process.env, NO_COLOR: '1', FORCE_COLOR: '0' },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: FILE_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output += text;
    });
  }
  return new Promise((resolve) => child.on('close', (code) => resolve({ code, output })));
}
