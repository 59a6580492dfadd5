import { readlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { runProgram } from '../../../process/run.ts';
import { isExecutable, which } from '../../../process/which.ts';

const LAUNCH_WAIT_MS = 5000;
/** From the folder of Zed's own program: in the macOS bundle, in Zed's Linux archive, and in distributions' packages. */
const LAUNCHERS = [
  'cli',
  '../bin/zed',
  '../bin/zeditor',
  '../../bin/zed',
  '../../bin/zeditor',
  '../../bin/zedit',
];

/** Zed has no `showDocument`, but its command opens a file in the window in use. False where there is no such command. */
export async function openInZed(
  path: string,
  line: number | undefined,
  env: NodeJS.ProcessEnv,
): Promise<boolean> {
  const command = await launcherOf(env).catch(() => undefined);
  if (!command) return false;
  const args = [line === undefined ? path : `${path}:${line + 1}`];
  return (await runProgram({ command, args }, { env, timeoutMs: LAUNCH_WAIT_MS })).exitCode === 0;
}

/** That of the Zed that started this server: the one on PATH may be another release's, and a remote host has none. */
async function launcherOf(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (process.platform === 'win32') return which('zed', env);
  const ps = { command: '/bin/ps', args: ['-o', 'comm=', '-p', String(process.ppid)] };
  const parent =
    process.platform === 'linux'
      ? await readlink(`/proc/${process.ppid}/exe`)
      : (await runProgram(ps, { env, timeoutMs: LAUNCH_WAIT_MS })).stdout.trim();
  // Linux adds a word to the name once an update has replaced the program.
  if (!/^zed(-editor)?( \(deleted\))?$/.test(basename(parent))) return undefined;
  return LAUNCHERS.map((place) => join(dirname(parent), place)).find(isExecutable);
}
