// Runs a test file again with no network but loopback, since VS Code and Chromium call out by default.
// A script needs only to import this. A file that the test runner loads also awaits `isolate(import.meta.url)`.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const isIsolated = Boolean(process.env.LLMA_LOOPBACK_ONLY);
let isClaimed = false;

/** Outside the namespace it never resolves, so that the rest of the file runs only inside. */
export function isolate(url: string) {
  if (isIsolated) return Promise.resolve();
  isClaimed = true;
  process.exitCode = runInside([fileURLToPath(url)]);
  return new Promise<void>(() => {});
}

function runInside(args: string[]) {
  const { status, error } = spawnSync(
    'unshare',
    [
      '--map-root-user',
      '--net',
      'sh',
      '-c',
      'ip link set lo up && exec setpriv --pdeathsig KILL "$@"',
      'sh',
      process.execPath,
      ...process.execArgv,
      ...args,
    ],
    {
      stdio: 'inherit',
      env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin`, LLMA_LOOPBACK_ONLY: '1' },
    },
  );
  if (error) throw error;
  return status ?? 1;
}

if (!isIsolated) {
  // The runner's process takes its files as messages, so its own arguments name none.
  if (!process.send) process.exit(runInside(process.argv.slice(1)));
  setImmediate(() => {
    if (!isClaimed) throw new Error('This test file must begin with `await isolate(import.meta.url)`.');
  });
}
