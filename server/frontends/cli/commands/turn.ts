import type { Command } from 'commander';
import { UserError } from '../../../core/errors.ts';
import type { Mode } from '../../../core/events/chat.ts';
import { type CliContext, UsageError } from '../context.ts';
import { openApp } from '../open-app.ts';

interface TurnOptions {
  session?: string;
  model?: string;
  json?: boolean;
  yes?: boolean;
  plan?: boolean;
}

export function registerTurns(program: Command, context: CliContext): void {
  const turnCommand = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<TEXT...>')
      .option('--session <ID>', 'continue a session')
      .option('--model <MODEL>', 'MODEL or PROVIDER/MODEL')
      .option('--json', 'print events, one JSON object a line');

  turnCommand('ask', 'ask a question; changes nothing').action((words: string[], options: TurnOptions) =>
    runTurn(context, 'ask', words, options),
  );
  turnCommand('agent', 'give the agent a task; it asks before it writes or runs')
    .option('--plan', 'plan first, then implement and check')
    .option('-y, --yes', 'accept edits and plans, and run commands in the sandbox')
    .action((words: string[], options: TurnOptions) =>
      runTurn(context, options.plan ? 'plan' : 'agent', words, options),
    );
}

async function runTurn(
  context: CliContext,
  mode: Mode,
  words: string[],
  options: TurnOptions,
): Promise<void> {
  const text = words.join(' ');
  if (!text.trim()) throw new UsageError('The message is empty.');
  const app = openApp(context, options);
  const sessionId = options.session ?? (await app.sessions()).create({});
  const { status, error } = await (await app.chat()).send(
    { sessionId, text, mode, model: options.model },
    context.signal,
  );
  context.terminal.progress(`Session ${sessionId}`, 'dim');
  if (status === 'limit')
    throw new UserError(
      error ?? `The step limit was reached; go on with: llma agent --session ${sessionId} continue`,
    );
  if (status !== 'done') throw new UserError(error ?? 'Stopped.');
}
