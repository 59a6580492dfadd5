import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';

/** The pause lets the sandbox die first: removing a mount point would lift its protection. */
const SWEEP = 'read _; sleep 1; rmdir -- "$@"';

/** bubblewrap leaves an empty folder where it froze a path that did not exist. They go after `run`, even if llma is killed. */
export async function sweepingMountPoints<T>(frozen: readonly string[], run: () => Promise<T>): Promise<T> {
  const mountPoints = frozen.filter((path) => !existsSync(path));
  if (mountPoints.length === 0 || process.platform !== 'linux') return run();
  const sweeper = spawn('/bin/sh', ['-c', SWEEP, 'llma', ...mountPoints], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  sweeper.on('error', () => undefined);
  try {
    return await run();
  } finally {
    await Promise.allSettled(mountPoints.map((path) => rmdir(path)));
    sweeper.kill('SIGKILL');
  }
}
