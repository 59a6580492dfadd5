import * as z from 'zod';
import { mode } from '../core/events/chat.ts';
import { contextUse } from '../core/usage.ts';
import { inSession, method } from './method.ts';

export const transcriptMethods = {
  watch: method('llma/transcript/watch', {
    description:
      'For a client that shows a chat as text: the server draws the session, from no lines, and keeps it up to date. It replaces the watch before; without `sessionId`, it only ends that.',
    params: inSession.partial(),
  }),
  changed: method('llma/transcript/changed', {
    kind: 'notification to the client',
    description:
      'Replace the lines from `from` up to `to`, counted from 0, with `lines`, which are Markdown.',
    params: inSession.extend({
      from: z.int(),
      to: z.int(),
      lines: z.array(z.string()),
      folds: z.array(z.array(z.int())).describe("Each step's first and last line, in the whole new text"),
      mode: mode.optional().describe('Of the last message'),
      model: z.string().optional().describe('Of the last reply'),
      context: contextUse.optional(),
      costUsd: z.number().describe('What the session is known to have cost'),
    }),
  }),
};
