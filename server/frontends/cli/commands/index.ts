import type { Command } from 'commander';
import type { CliContext } from '../context.ts';

/** In the order of the help text. Each command imports what it needs only when it runs. */
export const COMMANDS: ((program: Command, context: CliContext) => void)[] = [];
