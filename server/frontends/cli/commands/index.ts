import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import { registerSetup } from './setup.ts';
import { registerSuperviseLocalModel } from './supervise-local-model.ts';

/** In the order of the help text. Each command imports what it needs only when it runs. */
export const COMMANDS: ((program: Command, context: CliContext) => void)[] = [
  registerSetup,
  registerSuperviseLocalModel,
];
