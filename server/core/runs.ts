import * as z from 'zod';
import { turnStatus } from './events/chat.ts';
import { usage } from './usage.ts';

const day = z.iso.date('write the day as YYYY-MM-DD');

export const runMode = z.enum(['chat', 'edit', 'review', 'agent', 'workflow']);

export const run = z.object({
  time: z.number().describe('When the run began, in milliseconds since 1970'),
  mode: runMode,
  task: z.string().describe('Its first words; empty once its session is deleted'),
  model: z.string().optional(),
  steps: z.number().describe('Tool calls'),
  usage,
  durationMs: z.number(),
  status: turnStatus,
  error: z.string().optional(),
  sessionId: z.string().optional(),
  folder: z.string().optional(),
});
export type Run = z.infer<typeof run>;

export const runFilter = z.object({
  mode: runMode.optional(),
  status: turnStatus.optional(),
  model: z.string().optional().describe('Part of the name'),
  query: z.string().optional().describe('Part of the task or the error'),
  since: day.optional().describe('The first day, as `YYYY-MM-DD`'),
  until: day.optional().describe('The last day'),
  limit: z.int().nonnegative().optional().describe('Bounds `runs`; the totals cover every match'),
});
export type RunFilter = z.infer<typeof runFilter>;

export const dayTotal = z.object({
  day: z.string(),
  runs: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  costUsd: z.number().describe('Of the runs whose price is known'),
  unpricedRuns: z.number(),
  durationMs: z.number(),
});
export type DayTotal = z.infer<typeof dayTotal>;
