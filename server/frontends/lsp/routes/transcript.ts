import type { App } from '../../../app/app.ts';
import type { Host } from '../../../core/host.ts';
import { transcriptMethods } from '../../../protocol/transcript.ts';
import { isTyped, spentUsd } from '../../../session/turns.ts';
import type { Client } from '../client.ts';
import { type Route, route } from '../route.ts';

const REDRAW_MS = 30;
const watches = new WeakMap<Client, () => void>();

export const transcriptRoutes: Route[] = [
  route(transcriptMethods.watch, async ({ sessionId }, { app, client }) => {
    const stop = sessionId === undefined ? undefined : await watch(app, client, sessionId);
    watches.get(client)?.();
    if (stop) watches.set(client, stop);
    return null;
  }),
];

async function watch(app: App, client: Client, sessionId: string): Promise<() => void> {
  const [{ Transcript }, sessions] = await Promise.all([import('../transcript.ts'), app.sessions()]);
  const transcript = new Transcript(sessions.load(sessionId, {}));
  let sent: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  const send = (): void => {
    timer = undefined;
    const { lines, folds } = transcript.draw('folded');
    const { events, context } = transcript;
    const changed = {
      sessionId,
      ...changedLines(sent, lines),
      folds,
      mode: events.findLast(isTyped)?.mode,
      model: events.filter((event) => event.type === 'reply').findLast(({ workerId }) => !workerId)?.model,
      context,
      costUsd: spentUsd(events),
    };
    sent = lines;
    client.connection.sendNotification(transcriptMethods.changed.name, changed).catch(() => undefined);
  };
  const listener: Host['emit'] = (id, event) => {
    if (id !== sessionId) return;
    transcript.add(event);
    // What the user is asked about must be there before the question.
    if (event.type === 'approval' || event.type === 'question' || event.type === 'turn-end') {
      clearTimeout(timer);
      send();
    } else timer ??= setTimeout(send, REDRAW_MS);
  };
  client.eventListeners.add(listener);
  send();
  return () => {
    clearTimeout(timer);
    client.eventListeners.delete(listener);
  };
}

function changedLines(before: string[], after: string[]): { from: number; to: number; lines: string[] } {
  const most = Math.min(before.length, after.length);
  let [from, kept] = [0, 0];
  while (from < most && before[from] === after[from]) from++;
  while (kept < most - from && before.at(-1 - kept) === after.at(-1 - kept)) kept++;
  return { from, to: before.length - kept, lines: after.slice(from, after.length - kept) };
}
