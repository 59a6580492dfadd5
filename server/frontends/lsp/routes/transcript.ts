import type { WaitingItem } from '../../../core/view.ts';
import { promptIdOf } from '../../../core/view-items.ts';
import { transcriptMethods } from '../../../protocol/transcript.ts';
import { type Route, route } from '../route.ts';
import { drawTranscript } from '../transcript.ts';
import { unwatch, watch } from '../watches.ts';

const KEY = 'the transcript';

export const transcriptRoutes: Route[] = [
  route(transcriptMethods.watch, async ({ sessionId }, { app, client }) => {
    if (sessionId === undefined) {
      unwatch(client, KEY);
      return null;
    }
    const session = await (await app.sessions()).open(sessionId);
    let sent: string[] = [];
    const send = (): void => {
      const { lines, folds, waitingLine: line } = drawTranscript(session.items, 'folded', session.background);
      const prompt = session.waiting && { ...promptOf(session.waiting), line };
      const changed = { sessionId, ...changedLines(sent, lines), folds, ...session.status, prompt };
      sent = lines;
      client.connection.sendNotification(transcriptMethods.changed.name, changed).catch(() => undefined);
    };
    watch(client, KEY, session, send);
    send();
    return null;
  }),
];

function promptOf(item: WaitingItem): object {
  const id = promptIdOf(item);
  if (item.kind === 'question') return { id, kind: 'question', title: item.question };
  const { kind, title, always } = item.request;
  return { id, kind, title, always, planPath: item.planPath };
}

function changedLines(before: string[], after: string[]): { from: number; to: number; lines: string[] } {
  const most = Math.min(before.length, after.length);
  let [from, kept] = [0, 0];
  while (from < most && before[from] === after[from]) from++;
  while (kept < most - from && before.at(-1 - kept) === after.at(-1 - kept)) kept++;
  return { from, to: before.length - kept, lines: after.slice(from, after.length - kept) };
}
