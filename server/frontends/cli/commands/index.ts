import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import { registerChanges } from './changes.ts';
import { registerComplete } from './complete.ts';
import { registerDoctor } from './doctor.ts';
import { registerEdit } from './edit.ts';
import { registerHistory } from './history.ts';
import { registerModels } from './models.ts';
import { registerSessions } from './sessions.ts';
import { registerReview } from './review.ts';
import { registerMcp } from './mcp.ts';
import { registerPermissions } from './permissions.ts';
import { registerSetup } from './setup.ts';
import { registerRun } from './run.ts';
import { registerTurns } from './turn.ts';
import { registerWorkflows } from './workflows.ts';

/** In the order of the help text. Each command imports what is heavy only when it runs. */
export const COMMANDS: ((program: Command, context: CliContext) => void)[] = [
  registerSetup,
  registerDoctor,
  registerComplete,
  registerEdit,
  registerReview,
  registerTurns,
  registerChanges,
  registerRun,
  registerWorkflows,
  registerSessions,
  registerHistory,
  registerModels,
  registerPermissions,
  registerMcp,
];
