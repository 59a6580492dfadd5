import { tmpdir } from 'node:os';
import type { Environment } from '../../config/environment.ts';
import type { Settings } from '../../core/settings/index.ts';
import type { CliRunnerName, RunnerState } from '../../core/workflow.ts';
import { type RunResult, runProgram } from '../../process/run.ts';
import { locate, notInstalled, RUNNERS } from './index.ts';

const TIMEOUT_MS = 20_000;

/** Asks the CLI itself, outside any project. Of what it says, only the verdict is kept. */
export async function runnerStateOf(
  name: CliRunnerName,
  settings: Settings,
  environment: Environment,
  signal: AbortSignal,
): Promise<RunnerState> {
  const { title, loginArgs, signIn } = RUNNERS[name];
  const path = locate(name, settings, environment);
  if (!path) return { name, title, status: 'not-installed', detail: notInstalled(name, settings) };
  const ask = (args: string[]): Promise<RunResult> =>
    runProgram(
      { command: path, args },
      { cwd: tmpdir(), env: environment.variables, timeoutMs: TIMEOUT_MS, signal },
    );
  const [about, status] = await Promise.all([
    ask(['--version']),
    signIn ? ask(signIn.args).then((result) => signIn.statusOf(result)) : ('unconfirmed' as const),
  ]);
  const details = {
    'signed-out': `Run "llma login ${name}".`,
    unconfirmed: `It does not say whether it is signed in; if a run fails, run "llma login ${name}".`,
  } as Partial<Record<RunnerState['status'], string>>;
  const version = /\d+\.\d+[\w.-]*/.exec(about.stdout)?.[0];
  return {
    name,
    title,
    status,
    path,
    version,
    detail: details[status],
    login: { command: path, args: loginArgs },
  };
}
