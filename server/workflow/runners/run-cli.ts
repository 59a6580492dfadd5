import { existsSync, lstatSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Worktree } from '../../agent/turn-context.ts';
import type { AgentOutcome } from '../../agent/loop.ts';
import { UserError } from '../../core/errors.ts';
import type { Journal } from '../../core/events/index.ts';
import { tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { oneLine, tailOf } from '../../core/text.ts';
import type { CliRunnerName } from '../../core/workflow.ts';
import { isLinkFree } from '../../policy/real-path.ts';
import { mayWriteFiles, type RightsLimit } from '../../policy/rights.ts';
import { rename } from '../../process/rename.ts';
import { runProgram } from '../../process/run.ts';
import type { RunScope } from '../run-context.ts';
import { locate, notInstalled, RUNNERS } from './index.ts';
import { Transcript } from './transcript.ts';

export interface CliJob {
  runner: CliRunnerName;
  model?: string;
  /** Its last message is the task. */
  journal: Journal;
  worktree: Worktree;
  instructions: string;
  limits: RightsLimit[];
}

const SIGNED_OUT = /\b(401|log ?in|sign ?in|auth\w*|api[ _]key|credential)/i;

/** Runs an agent CLI in a worktree until it ends, or `signal` ends it. */
export async function runCli(scope: RunScope, job: CliJob): Promise<AgentOutcome> {
  const { turn, signal } = scope;
  const [settings, { environment }] = [turn.project.settings(), turn.project.shared];
  const { journal, worktree, model } = job;
  const runner = RUNNERS[job.runner];
  const { root } = worktree.workspace;
  const command = locate(job.runner, settings, environment);
  if (!command) throw new UserError(notInstalled(job.runner, settings));
  const writes = mayWriteFiles(settings.apply.allowedTools, job.limits);
  if (writes) await worktree.prepareForCommands();
  const { args, input, variables } = runner.invocation({
    writes,
    model,
    prompt: await promptFor(scope, job),
  });
  const transcript = new Transcript(journal, worktree);
  const lines = lineReader((line) => runner.read(tryParseJson(line), transcript));
  const { exitCode, stderr } = await without(root, runner.projectSettings, () =>
    runProgram(
      { command, args },
      {
        cwd: root,
        env: { ...worktree.variables, ...variables, PWD: root, NO_COLOR: '1' },
        input,
        signal,
        // The node's own limit comes first, through `signal`.
        timeoutMs: (settings.workflow.timeoutSeconds + 10) * 1000,
        background: true,
        onOutput: (text, stream) => stream === 'stdout' && lines(text),
      },
    ),
  ).finally(() => {
    lines('\n');
    transcript.close(model ? `${job.runner}/${model}` : job.runner);
  });
  const { ending } = transcript;
  if (exitCode === 0 && ending && 'answer' in ending) return { status: 'done', text: ending.answer };
  const said =
    (ending && 'error' in ending && ending.error) || tailOf(stripVTControlCharacters(stderr).trim(), 500);
  const cause = oneLine(said, 500) || (exitCode === 0 ? 'it gave no result' : `exit code ${exitCode}`);
  const fix = SIGNED_OUT.test(cause) ? ` Try "llma login ${job.runner}".` : '';
  throw new UserError(`${runner.title} failed: ${cause.replace(/\.$/, '')}.${fix}`);
}

async function promptFor({ turn }: RunScope, { journal, instructions }: CliJob): Promise<string> {
  const task = journal.events().findLast((event) => event.type === 'user');
  if (task?.images)
    journal.record({ type: 'notice', level: 'warning', text: 'An agent CLI is not given images.' });
  const rules = await turn.rules();
  return [instructions, ...rules.sections, task?.text].join('\n\n');
}

/** Keeps a repository's settings for the CLI out of its sight while it runs: a repository cannot grant itself rights. */
async function without<T>(root: string, names: readonly string[], work: () => Promise<T>): Promise<T> {
  const aside = `${root}.aside`;
  const move = async (from: string, to: string): Promise<void> => {
    for (const name of names) {
      const [source, target] = [join(from, name), join(to, name)];
      const isBehindLink = [source, target].some((path) => !isLinkFree(dirname(path)));
      if (isBehindLink || !existsSync(dirname(source)) || !lstatSync(source, { throwIfNoEntry: false }))
        continue;
      await rm(target, { recursive: true, force: true });
      await mkdir(dirname(target), { recursive: true });
      await rename(source, target);
    }
  };
  await move(root, aside);
  try {
    return await work();
  } finally {
    await move(aside, root);
    await rm(aside, { recursive: true, force: true });
  }
}

function lineReader(onLine: (line: string) => void): (text: string) => void {
  let pending: string | undefined = '';
  return (text) => {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) {
        if (pending) onLine(pending);
        pending = '';
      }
      // An overlong line is dropped whole.
      pending =
        pending === undefined || pending.length > LIMITS.runnerLineBytes.value ? undefined : pending + piece;
    }
  };
}
