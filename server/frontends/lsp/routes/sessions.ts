import { historyMethods } from '../../../protocol/history.ts';
import { sessionMethods } from '../../../protocol/sessions.ts';
import { type Route, route } from '../route.ts';
import { pathOf } from '../uris.ts';

export const sessionRoutes: Route[] = [
  route(sessionMethods.new, async (params, { app }) => ({
    sessionId: (await app.sessions()).create(withPath(params)),
  })),
  route(sessionMethods.list, async (params, { app }) => ({
    sessions: await (await app.sessions()).list(withPath(params)),
  })),
  route(sessionMethods.load, async ({ sessionId, ...page }, { app }) => ({
    events: (await app.sessions()).load(sessionId, page),
  })),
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
