// What a chat shows, whatever draws it: a list of items with stable ids, and the patches that keep it current.
import * as z from 'zod';
import { approvalRequest } from './approval.ts';
import { criterion, runProgress, stage, stepStatus, todo, verdict, workerState } from './events/agent.ts';
import { attachment, image, mode, steerWhen, turnStatus } from './events/chat.ts';
import { outcome } from './events/outcome.ts';
import { contextUse, usage } from './usage.ts';

export const itemEnvelope = z.object({
  id: z.string().describe('Stays the same for as long as the session exists'),
  seq: z.number().describe('Of the event that made the item'),
  turnId: z.string(),
  workerId: z.string().optional().describe('Set on the items of a subagent or workflow node'),
});

const text = z.string();

export const itemBody = z.discriminatedUnion('kind', [
  z
    .object({
      kind: z.literal('turn'),
      status: z.enum(['running', ...turnStatus.options]),
      mode,
      startTime: z.number(),
      endTime: z.number().optional(),
      endSeq: z.number().optional().describe('Of its `turn-end`, to fork after'),
      stage: stage.optional(),
      model: z.string().optional(),
      usage: usage.describe('So far, while it runs'),
      context: contextUse.optional(),
      error: z.string().optional(),
      wasWaiting: z
        .literal(true)
        .optional()
        .describe('It broke off at a question, which Continue asks again'),
      outcome: outcome.optional(),
      changed: z.array(z.string()).describe('The paths that it has touched'),
      undo: z.enum(['available', 'undone']).optional(),
      undone: z
        .array(z.string())
        .optional()
        .describe('The paths that an undo has restored, and no redo since'),
    })
    .describe('Stands before the items of its turn, and holds what is shown after them.'),
  z
    .object({
      kind: z.literal('message'),
      text,
      mode,
      tag: z.string().optional().describe('The workflow, `subagents`, or a mode other than Ask'),
      isSteering: z.literal(true).optional().describe('It was sent during the turn'),
      attachments: z.array(attachment).optional(),
      images: z.array(image).optional(),
    })
    .describe('A message that the user typed.'),
  z
    .object({ kind: z.literal('queued'), steerId: z.string(), text, when: steerWhen })
    .describe('A message that the model has not had yet. Show these last.'),
  z
    .object({ kind: z.literal('instruction'), text })
    .describe("What llma told the model. A worker's first is its task."),
  z.object({ kind: z.literal('text'), text }).describe('An answer, in Markdown.'),
  z.object({ kind: z.literal('reasoning'), text }).describe("The model's reasoning."),
  z
    .object({
      kind: z.literal('step'),
      name: z.string(),
      title: z.string(),
      path: z.string().optional(),
      status: z.enum(['running', ...stepStatus.options]),
      output: z.string().optional().describe('The last lines of a command that is running'),
      result: z.string().optional().describe('What the model was told'),
      diff: z.string().optional(),
    })
    .describe('A tool call, or a step that llma took.'),
  z
    .object({
      kind: z.literal('approval'),
      request: approvalRequest,
      status: z.enum(['waiting', 'once', 'always', 'deny', 'unanswered']),
      feedback: z.string().optional(),
      stepId: z.string().optional().describe('The step that asks; absent for a plan, a patch or trust'),
      planPath: z.string().optional().describe('The file that the user may edit before approving'),
    })
    .describe('A request for approval.'),
  z
    .object({
      kind: z.literal('question'),
      questionId: z.string(),
      question: z.string(),
      options: z.array(z.string()).optional(),
      status: z.enum(['waiting', 'answered', 'unanswered']),
      answer: z.string().optional(),
    })
    .describe("The agent's question."),
  workerState
    .extend({
      kind: z.literal('worker'),
      startSeq: z.number().optional().describe('Of the event with which it began to run'),
      isGate: z.literal(true).optional().describe('Its approval shows it'),
    })
    .describe('A subagent or a workflow node. Its own items have its `workerId`.'),
  runProgress
    .extend({ kind: z.literal('run') })
    .describe('The progress of a workflow, a plan or `@orchestrate`.'),
  z
    .object({ kind: z.literal('plan'), criteria: z.array(criterion) })
    .describe("A plan's acceptance criteria. Its approval holds its text."),
  z
    .object({
      kind: z.literal('verdicts'),
      criteria: z.array(verdict),
    })
    .describe("The reviewer's judgement of each criterion."),
  z
    .object({ kind: z.literal('todos'), items: z.array(todo) })
    .describe("The agent's to-do list. A turn shows only its latest."),
  z
    .object({ kind: z.literal('notice'), level: z.enum(['info', 'warning']), text })
    .describe('A remark from llma.'),
  z
    .object({ kind: z.literal('summary'), text })
    .describe('Older messages were summarised; `text` is what the model gets in their place.'),
  z
    .object({ kind: z.literal('undo'), text, hasKept: z.boolean().describe('Some files were left alone') })
    .describe('An undo or a redo, in a sentence.'),
]);

export type ItemBody = z.infer<typeof itemBody>;
export type Item = ItemBody & z.infer<typeof itemEnvelope>;
export type ItemOf<Kind extends Item['kind']> = Extract<Item, { kind: Kind }>;
export type WaitingItem = ItemOf<'approval' | 'question'>;

export const item = z.custom<Item>().meta({ title: 'Item' });

export const patch = z
  .discriminatedUnion('op', [
    z.object({ op: z.literal('add'), item }),
    z.object({ op: z.literal('set'), item }),
    z.object({
      op: z.literal('append'),
      id: z.string(),
      text: text.describe("Follows its `text`, or a step's `output`"),
    }),
    z.object({ op: z.literal('remove'), ids: z.array(z.string()) }),
  ])
  .meta({ title: 'Patch' });
export type Patch = z.infer<typeof patch>;

export const backgroundCommand = z
  .object({
    id: z.string().describe('As `/processes stop ID` takes it'),
    command: z.string(),
    status: z.enum(['running', 'done', 'error', 'cancelled']),
    output: z.string().describe('Its last lines'),
    ending: z.string().optional().describe('How it ended, in a sentence'),
  })
  .meta({ title: 'BackgroundCommand' });
export type BackgroundCommand = z.infer<typeof backgroundCommand>;

export const sessionStatus = z.object({
  running: z.boolean().describe('A turn runs, in this process or in another'),
  waiting: z.string().optional().describe('The `approvalId` or `questionId` that waits for an answer'),
  canContinue: z.boolean().describe('The last turn ended early; see `llma/chat/continue`'),
  mode: mode.optional().describe('Of the last message; `agent` once its plan is carried out'),
  model: z.string().optional().describe('Of the last reply'),
  context: contextUse.optional(),
  usage: usage.optional().describe('Of the running turn, so far'),
  costUsd: z.number().describe('What the session is known to have cost'),
});
export type SessionStatus = z.infer<typeof sessionStatus>;
