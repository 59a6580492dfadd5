import { chatMethods, sessionMethods } from '../../../protocol/chat.ts';
import { type Route, route } from '../route.ts';
import { pathOf } from '../uris.ts';

export const chatRoutes: Route[] = [
  route(sessionMethods.new, async ({ scope, folder }, { app }) => ({
    sessionId: (await app.sessions()).create({ scope, folder: folder && pathOf(folder) }),
  })),
  route(sessionMethods.list, async ({ query }, { app }) => ({
    sessions: (await app.sessions()).list(query),
  })),
  route(sessionMethods.load, async ({ sessionId, ...page }, { app }) => ({
    events: (await app.sessions()).load(sessionId, page),
  })),
  route(chatMethods.send, async (request, { app, signal }) => (await app.chat()).send(request, signal)),
  route(chatMethods.stop, async ({ sessionId }, { app }) => {
    (await app.chat()).stop(sessionId);
    return null;
  }),
];
