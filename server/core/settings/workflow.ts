import * as z from 'zod';
import { runnerName } from '../workflow.ts';
import { setting } from './setting.ts';

export const workflowSettings = {
  workflow: z
    .object({
      default: setting(z.string().default('quick-fix'), 'The workflow that runs when none is named.'),
      maxParallelAgents: setting(z.int().min(1).max(16).default(4), 'Agents that work at once.', 'lower'),
      timeoutSeconds: setting(
        z.number().positive().max(86_400).default(3600),
        'The time limit of one node.',
        'lower',
      ),
      cliPaths: setting(
        z.record(z.string(), z.string()).default({}),
        'Paths of agent CLIs, by runner. Defaults to a search of `PATH`.',
      ),
      copyIgnored: setting(
        z.array(z.string()).default(['node_modules', '.venv', 'venv', 'vendor']),
        'Names of ignored folders that a worktree gets a copy of before a command runs there.',
      ),
      runners: setting(
        z.partialRecord(z.enum(['planner', 'coder', 'reviewer']), runnerName).default({}),
        'The runner for `planner`, `coder` and `reviewer`. Defaults to `builtin`.',
      ),
    })
    .prefault({}),
};
