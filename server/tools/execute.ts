import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { withOwnPrograms } from '../process/own-programs.ts';
import { type RunOptions, type RunResult, runProgram } from '../process/run.ts';
import type { Sandbox } from '../process/sandbox/index.ts';
import { sweepingMountPoints } from '../process/sandbox/mount-points.ts';
import { FROZEN, sandboxSpec, sandboxVariables } from './sandbox-spec.ts';
import type { Effect, ToolContext } from './tool.ts';

export type Executable = Extract<Effect, { program: unknown }>;

/** Nothing can answer a pager, an editor or a password prompt. */
const NON_INTERACTIVE = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'false',
  GIT_TERMINAL_PROMPT: '0',
  TERM: 'dumb',
  NO_COLOR: '1',
};

/** After any other failure, a word on the sandbox only sends the model the wrong way. */
const SOUNDS_CONFINED =
  /denied|permi|read-only|network|resol|connect|no such|not found|ENO|EAI_|EROFS|EACCES/i;

export interface Confinement {
  sandbox: Sandbox;
  /** The session's own folder. */
  home: string;
  readable: string[];
}

/** Runs a command or code, and words the outcome for the model. */
export async function execute(
  effect: Executable,
  context: ToolContext,
  confinement: Confinement | undefined,
  { signal, onOutput }: Pick<RunOptions, 'onOutput'> & { signal: AbortSignal },
): Promise<{ ok: boolean; text: string }> {
  const { workspace, environment } = context;
  const run = (program: Executable['program'], variables: NodeJS.ProcessEnv): Promise<RunResult> =>
    runProgram(program, {
      cwd: workspace.root,
      env: { ...variables, ...NON_INTERACTIVE },
      input: effect.input,
      timeoutMs: effect.timeoutSeconds * 1000,
      background: true,
      signal,
      onOutput,
    });
  const result = confinement
    ? await confined(effect, context, confinement, run, signal)
    : await run(effect.program, environment.variables);
  const ok = result.exitCode === 0;
  const end = result.timedOut
    ? `Timed out after ${effect.timeoutSeconds} s, and was killed.`
    : result.exitCode === null
      ? 'Killed by a signal.'
      : `Exit code ${result.exitCode}.`;
  const note =
    confinement && !ok && SOUNDS_CONFINED.test(result.output)
      ? ' It ran in a sandbox, with no network and no access to secret files, able to write only in the workspace.'
      : '';
  const output = stripVTControlCharacters(result.output).trimEnd();
  return { ok, text: `${output || '(No output.)'}\n${end}${note}` };
}

async function confined(
  { program }: Executable,
  { workspace, environment: users }: ToolContext,
  confinement: Confinement,
  run: (program: Executable['program'], variables: NodeJS.ProcessEnv) => Promise<RunResult>,
  signal: AbortSignal,
): Promise<RunResult> {
  const environment = withOwnPrograms(users);
  mkdirSync(confinement.home, { recursive: true, mode: 0o700 });
  const home = realpathSync(confinement.home);
  const frozen = FROZEN.map((name) => join(workspace.root, name));
  return sweepingMountPoints(workspace.root, frozen, async () => {
    const spec = await sandboxSpec(workspace.policy, home, environment, signal);
    spec.readable.push(...confinement.readable);
    return run(confinement.sandbox(program, spec), sandboxVariables(environment, home));
  });
}
