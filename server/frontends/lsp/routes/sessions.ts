import type { Patch } from '../../../core/view.ts';
import { itemsOf } from '../../../core/view-items.ts';
import { historyMethods } from '../../../protocol/history.ts';
import { sessionMethods } from '../../../protocol/sessions.ts';
import { type Route, route } from '../route.ts';
import { pathOf } from '../uris.ts';
import { unwatch, watch } from '../watches.ts';

export const sessionRoutes: Route[] = [
  route(sessionMethods.new, async (params, { app }) => ({
    sessionId: (await app.sessions()).create(withPath(params)),
  })),
  route(sessionMethods.list, async (params, { app }) => ({
    sessions: await (await app.sessions()).list(withPath(params)),
  })),
  route(sessionMethods.load, async ({ sessionId, ...page }, { app }) => ({
    events: await (await app.sessions()).load(sessionId, page),
  })),
  route(sessionMethods.watch, async ({ sessionId, turns = Infinity, ask = true }, { app, client }) => {
    const session = await (await app.sessions()).open(sessionId);
    let sent = session.background;
    const send = (patches: Patch[]): void => {
      const background = session.background === sent ? undefined : session.background;
      sent = session.background;
      client.connection
        .sendNotification(sessionMethods.changed.name, { sessionId, patches, background, ...session.status })
        .catch(() => undefined);
    };
    watch(client, sessionId, session, send, ask ? app.host : undefined);
    const allTurns = itemsOf(session.items, 'turn');
    const hasEarlier = allTurns.length > turns;
    const from = hasEarlier ? (allTurns.at(-turns)?.seq ?? 0) : 0;
    const items = session.items.filter(({ seq, kind }) => seq >= from || kind === 'queued');
    return { items, background: [...session.background], hasEarlier, ...session.status };
  }),
  route(sessionMethods.unwatch, ({ sessionId }, { client }) => {
    unwatch(client, sessionId);
    return null;
  }),
  route(sessionMethods.rename, async ({ sessionId, title }, { app }) => {
    await (await app.sessions()).rename(sessionId, title);
    return null;
  }),
  route(sessionMethods.favourite, async ({ sessionId, favourite }, { app }) => {
    await (await app.sessions()).store.label(sessionId, { favourite });
    return null;
  }),
  route(sessionMethods.fork, async ({ sessionId, before }, { app }) => ({
    sessionId: await (await app.sessions()).fork(sessionId, before),
  })),
  route(sessionMethods.export, async ({ sessionId }, { app }) => (await app.sessions()).export(sessionId)),
  route(sessionMethods.delete, async ({ sessionId }, { app }) => {
    await (await app.sessions()).delete(sessionId);
    return null;
  }),
  route(sessionMethods.deleteAll, async (params, { app }) =>
    (await app.sessions()).deleteAll(withPath(params)),
  ),
  route(historyMethods.list, async (filter, { app }) => (await app.history()).list(filter)),
  route(historyMethods.clear, async (_, { app }) => {
    (await app.history()).clear();
    return null;
  }),
];

function withPath<Params extends { folder?: string }>(params: Params): Params {
  return { ...params, folder: params.folder && pathOf(params.folder) };
}
