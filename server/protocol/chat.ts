import * as z from 'zod';
import { mode, turnStatus } from '../core/events/chat.ts';
import type { SessionEvent } from '../core/events/index.ts';
import { usage } from '../core/usage.ts';
import { inSession, method } from './method.ts';

const sessionEvent = z.custom<SessionEvent>().meta({ title: 'Event' });
const scope = z.enum(['project', 'scratch']);

export const sessionMethods = {
  new: method('llma/session/new', {
    description: 'Starts a session. A scratch session has no folder.',
    params: z.object({
      scope: scope.optional(),
      folder: z.string().optional().describe('A path or a file URI; by default the first workspace folder'),
    }),
    result: inSession,
  }),
  list: method('llma/session/list', {
    description: "The open folders' sessions and the scratch ones, most recently used first.",
    params: z.object({ query: z.string().optional() }),
    result: z.object({
      sessions: z.array(
        inSession.extend({
          title: z.string(),
          scope,
          folder: z.string().optional(),
          createdAt: z.number(),
          updatedAt: z.number(),
        }),
      ),
    }),
  }),
  load: method('llma/session/load', {
    description: 'The last `limit` events whose `seq` is below `before`; all of them by default.',
    params: inSession.extend({ before: z.int().optional(), limit: z.int().nonnegative().optional() }),
    result: z.object({ events: z.array(sessionEvent) }),
  }),
};

export const chatMethods = {
  send: method('llma/chat/send', {
    description: 'Runs one turn, and answers when it ends. Its events stream meanwhile.',
    params: inSession.extend({
      text: z.string(),
      mode: mode.default('ask'),
      model: z.string().optional().describe('`MODEL` or `PROVIDER/MODEL`'),
      orchestrate: z.enum(['sequential', 'parallel', 'pipeline']).optional(),
    }),
    result: z.object({
      status: turnStatus,
      text: z.string(),
      error: z.string().optional().describe('A message for the user'),
      usage,
    }),
  }),
  stop: method('llma/chat/stop', {
    description:
      'Stops the running turn; the pending send resolves as `cancelled`. It may also be sent as a notification.',
    params: inSession,
  }),
  event: method('llma/event', {
    kind: 'notification to the client',
    description: 'One event of a session, sent after it was stored.',
    params: inSession.extend({ event: sessionEvent }),
  }),
};
