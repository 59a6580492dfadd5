import type { Environment } from '../../config/environment.ts';
import { UserError } from '../../core/errors.ts';
import type { Terminal } from './terminal.ts';

export interface CliContext {
  environment: Environment;
  terminal: Terminal;
  cwd: string;
  /** Aborted by Ctrl+C. */
  signal: AbortSignal;
  /** Run when the command ends. */
  cleanups: (() => Promise<void>)[];
}

/** Ends the command with exit code 2. */
export class UsageError extends UserError {}

/** Ends the command with exit code 1, when the user has been told why already. */
export class Declined extends Error {}
