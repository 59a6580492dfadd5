import * as z from 'zod';
import type { SessionEvent } from '../core/events/index.ts';
import { backgroundCommand, item, patch, sessionStatus } from '../core/view.ts';
import { inSession, method } from './method.ts';

export const sessionEvent = z.custom<SessionEvent>().meta({ title: 'Event' });
const scope = z.enum(['project', 'scratch']);
const folder = z.string().optional().describe('A path or a file URI');
const selection = z.object({
  scope: z
    .enum(['project', 'scratch', 'all'])
    .optional()
    .describe(
      "By default, the open folders' sessions and the scratch ones; `all` adds every other project's",
    ),
  folder,
});

export const sessionMethods = {
  new: method('llma/session/new', {
    description:
      'Starts a session, by default in the first workspace folder. A scratch session has no folder.',
    params: z.object({ scope: scope.optional(), folder }),
    result: inSession,
  }),
  list: method('llma/session/list', {
    description: 'Sessions, most recently used first.',
    params: selection.extend({
      query: z
        .string()
        .optional()
        .describe('Words that must all be in the title, the messages or the answers'),
      favourite: z.boolean().optional(),
      limit: z.int().nonnegative().optional(),
    }),
    result: z.object({
      sessions: z.array(
        inSession.extend({
          title: z.string(),
          scope,
          folder: z.string().optional(),
          favourite: z.boolean(),
          createdAt: z.number(),
          updatedAt: z.number(),
          day: z.string().describe('The local day of `updatedAt`, as `YYYY-MM-DD`, to group by'),
          match: z.string().optional().describe('The text around the first word of `query`'),
        }),
      ),
    }),
  }),
  load: method('llma/session/load', {
    description:
      'The last `limit` events whose `seq` is below `before`; all of them by default. Events that a retry withdrew are left out.',
    params: inSession.extend({ before: z.int().optional(), limit: z.int().nonnegative().optional() }),
    result: z.object({ events: z.array(sessionEvent) }),
  }),
  watch: method('llma/session/watch', {
    description:
      'Gives what the chat shows, and then keeps it current with `llma/session/changed`, whichever process runs the turn. It replaces an earlier watch of that session.',
    params: inSession.extend({
      turns: z.int().positive().optional().describe('Only the latest turns'),
      ask: z
        .boolean()
        .optional()
        .describe(
          'By default the client gets `llma/approve` and `llma/ask` for this session. With `false` it draws the waiting item, and calls `llma/chat/answer`',
        ),
    }),
    result: sessionStatus.extend({
      items: z.array(item),
      background: z
        .array(backgroundCommand)
        .describe(
          'The background commands that this server runs for the session, and those that have ended since the last turn began',
        ),
      hasEarlier: z.boolean().describe('`turns` left some out'),
    }),
  }),
  unwatch: method('llma/session/unwatch', { description: 'Ends a watch.', params: inSession }),
  changed: method('llma/session/changed', {
    kind: 'notification to the client',
    description: 'Apply the patches in order, and pass over those for an item that you do not hold.',
    params: inSession.extend({
      patches: z.array(patch),
      background: z.array(backgroundCommand).optional().describe('The whole list, when it has changed'),
      ...sessionStatus.shape,
    }),
  }),
  rename: method('llma/session/rename', {
    description: 'Sets the title. An empty one brings back the title from the first message.',
    params: inSession.extend({ title: z.string() }),
  }),
  favourite: method('llma/session/favourite', {
    description: 'Marks or unmarks a favourite.',
    params: inSession.extend({ favourite: z.boolean().default(true) }),
  }),
  fork: method('llma/session/fork', {
    description:
      'Copies the events whose `seq` is below `before` into a new session; all of them by default.',
    params: inSession.extend({ before: z.int().positive().optional() }),
    result: inSession,
  }),
  export: method('llma/session/export', {
    description: 'The session as Markdown, for a file, for Copy and for Share to Hermes.',
    params: inSession,
    result: z.object({ title: z.string(), fileName: z.string(), markdown: z.string() }),
  }),
  delete: method('llma/session/delete', {
    description:
      "Deletes a session with its scratch folder, sandbox and checkpoints. A project's files stay.",
    params: inSession,
  }),
  deleteAll: method('llma/session/deleteAll', {
    description: 'Deletes the sessions that `llma/session/list` gives for the same parameters.',
    params: selection,
    result: z.object({ deleted: z.number(), busy: z.number().describe('Kept, because a turn is running') }),
  }),
};
