import { randomUUID } from 'node:crypto';
import type { Environment } from '../config/environment.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { runProgram } from './run.ts';

const TIMEOUT_MS = 10_000;
/** The user may fix their profile without restarting the editor. */
const ASK_AGAIN_AFTER_MS = 60_000;
/** POSIX shells and fish read this alike. Node does the printing, since `env` cannot show a value with a newline everywhere. */
const PRINT_VARIABLES = `env ELECTRON_RUN_AS_NODE=1 "$LLMA_NODE" -p 'process.env.LLMA_MARK + JSON.stringify(process.env)'`;

const asked = new WeakMap<Environment, { time: number; done: Promise<void> }>();

/** Fills `environment.loginVariables`. An editor that was started from the desktop lacks what the shell's profile sets. */
export function askLoginShell(environment: Environment): Promise<void> {
  const last = asked.get(environment);
  if (last && Date.now() - last.time < ASK_AGAIN_AFTER_MS) return last.done;
  const done = ask(environment);
  asked.set(environment, { time: Date.now(), done });
  return done;
}

async function ask({ variables, home, loginVariables }: Environment): Promise<void> {
  if (!variables.SHELL || process.platform === 'win32') return;
  const mark = randomUUID();
  const { stdout } = await runProgram(
    { command: variables.SHELL, args: ['-i', '-l', '-c', PRINT_VARIABLES] },
    {
      cwd: home,
      env: { ...variables, LLMA_NODE: process.execPath, LLMA_MARK: mark },
      timeoutMs: TIMEOUT_MS,
      maxChars: LIMITS.settingsFileBytes.value,
    },
  ).catch(() => ({ stdout: '' }));
  // A profile may print anything before and after.
  const found = tryParseJson(new RegExp(`${mark}(\\{.*\\})`).exec(stdout)?.[1] ?? '');
  for (const [name, value] of Object.entries(isRecord(found) ? found : {}))
    loginVariables.set(name, String(value));
}
