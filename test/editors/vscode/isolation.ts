// Importing this runs the program again with no network but loopback, since VS Code and Chromium call out by default.
import { spawnSync } from 'node:child_process';

if (!process.env.LLMA_LOOPBACK_ONLY) {
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status, error } = spawnSync(
    'unshare',
    [
      '--map-root-user',
      '--net',
      'sh',
      '-c',
      'ip link set lo up && exec setpriv --pdeathsig KILL "$@"',
      'sh',
      ...command,
    ],
    {
      stdio: 'inherit',
      env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin`, LLMA_LOOPBACK_ONLY: '1' },
    },
  );
  if (error) throw error;
  process.exit(status ?? 1);
}
