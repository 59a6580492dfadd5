import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import type { Environment } from '../../config/environment.ts';
import { messageOf } from '../../core/errors.ts';
import { COMMANDS } from './commands/index.ts';
import { type CliContext, Declined, UsageError } from './context.ts';
import { Terminal } from './terminal.ts';

const LINGER_MS = 1000;

/** Runs one command and gives its exit code: 0 done, 1 failed or declined, 2 wrong usage. */
export async function runCli(args: string[], environment: Environment): Promise<number> {
  const terminal = new Terminal(environment.variables);
  const interrupt = new AbortController();
  // A second Ctrl+C finds no listener and ends the process at once.
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort());
  // The reader has gone, as with `llma ask … | head`.
  process.stdout.on('error', () => interrupt.abort());
  const context: CliContext = {
    environment,
    terminal,
    cwd: process.cwd(),
    signal: interrupt.signal,
    cleanups: [],
  };
  try {
    await programFor(context).parseAsync(args, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (interrupt.signal.aborted) terminal.progress('Stopped.');
    else if (!(error instanceof Declined)) terminal.progress(`llma: ${messageOf(error)}`, 'red');
    return error instanceof UsageError ? 2 : 1;
  } finally {
    terminal.close();
    await Promise.all(context.cleanups.map((cleanup) => cleanup()));
    // What is shared between requests, such as a key command, has no signal and would hold the process.
    if (interrupt.signal.aborted) setTimeout(() => process.exit(), LINGER_MS).unref();
  }
}

function programFor(context: CliContext): Command {
  const program = new Command('llma')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('Run "llma --help" for the commands.')
    .exitOverride();
  // `main.ts` starts the servers without loading this file; they stand here for the help text.
  program
    .command('lsp')
    .description('run the language server on standard input and output (also: llma --stdio)');
  program.command('acp').description('run the Agent Client Protocol agent on standard input and output');
  for (const register of COMMANDS) register(program, context);
  return program;
}
