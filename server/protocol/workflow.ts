import * as z from 'zod';
import { cliRunnerName, keptRun, runnerState, workflow, workflowProblem } from '../core/workflow.ts';
import { method } from './method.ts';

const inProject = z.object({
  folder: z.string().optional().describe('A path or a file URI; by default the first workspace folder'),
});
const named = inProject.extend({ name: z.string() });
const problems = z.array(workflowProblem).describe('Why it cannot run; empty when it can');

const entry = z
  .object({
    name: z.string(),
    builtIn: z.boolean(),
    workflow: workflow.optional().describe('Absent when the file cannot be read'),
    problems,
    path: z.string().optional(),
  })
  .meta({ title: 'WorkflowEntry' });

export const workflowMethods = {
  list: method('llma/workflow/list', {
    description:
      "The built-in workflows and the project's. To run one, pass its name as `workflow` to `llma/chat/send`.",
    params: inProject,
    result: z.object({ default: z.string(), workflows: z.array(entry) }),
  }),
  validate: method('llma/workflow/validate', {
    description: 'Checks a workflow without saving it.',
    params: z.object({ workflow: z.unknown() }),
    result: z.object({ problems }),
  }),
  save: method('llma/workflow/save', {
    description:
      "Writes `.llma/workflows/NAME.json`, keeping its comments. An unfinished graph is saved too. A built-in workflow's name overrides it.",
    params: named.extend({ workflow }),
    result: entry,
  }),
  clone: method('llma/workflow/clone', {
    description: 'Copies a workflow into the project.',
    params: named.extend({ as: z.string().optional().describe('By default `NAME-copy`') }),
    result: entry,
  }),
  delete: method('llma/workflow/delete', {
    description: "Deletes one of the project's workflows.",
    params: named,
  }),
  setDefault: method('llma/workflow/setDefault', {
    description: "Remembers this project's default, until the setting `workflow.default` changes.",
    params: named,
  }),
  listRuns: method('llma/run/list', {
    description:
      'The runs that were kept, newest first. To resume one, send `@resume RUN` to its session; to apply its patch, `@apply RUN`.',
    params: inProject,
    result: z.object({ runs: z.array(keptRun) }),
  }),
  cleanRuns: method('llma/run/clean', {
    description: 'Removes kept runs: one, or all. One with work that was not applied goes only with `force`.',
    params: inProject.extend({ runId: z.string().optional(), force: z.boolean().optional() }),
    result: z.object({ removed: z.array(z.string()), kept: z.array(z.string()) }),
  }),
  listRunners: method('llma/runner/list', {
    description: 'Asks each agent CLI whether it is signed in, which takes a few seconds.',
    params: inProject.extend({ name: cliRunnerName.optional() }),
    result: z.object({ runners: z.array(runnerState) }),
  }),
};
