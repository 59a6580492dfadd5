// Some editors give a file outside the project a language server of its own. That server passes everything
// about a page on to the server that made it, over a socket that only the user can reach.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import {
  createMessageConnection,
  type MessageConnection,
  ResponseError,
  SocketMessageReader,
  SocketMessageWriter,
} from 'vscode-jsonrpc/node';
import { messageOf } from '../../../core/errors.ts';
import { hashText, type TextEdit } from '../../../core/text.ts';
import type { PageMark, PageView } from './page.ts';
import type { PageOrder } from './page-kind.ts';
import type { PageService } from './page-service.ts';

export async function servePages(path: string, pages: PageService): Promise<void> {
  const server = createServer((socket) => serveGuest(socket, pages)).listen(path);
  if (process.platform !== 'win32') process.once('exit', () => rmSync(path, { force: true }));
  await once(server.unref(), 'listening');
}

/** Undefined when the server that made the pages has ended. */
export async function reachPages(path: string, onEnd: () => void): Promise<PageService | undefined> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
  } catch {
    return undefined;
  }
  const views = new Map<string, PageView | undefined>();
  const owner = connectionOver(socket, () => {
    for (const view of views.values()) view?.mark(undefined);
    onEnd();
  });
  owner.onRequest<boolean, never>(
    'edit',
    async ({ file, hash, edits }: { file: string; hash: string; edits: TextEdit[] }) => {
      const view = views.get(file);
      return view && hashText(view.text) === hash ? view.edit(edits) : false;
    },
  );
  owner.onNotification('mark', ({ file, mark }: { file: string; mark?: PageMark }) =>
    views.get(file)?.mark(mark),
  );
  owner.listen();
  return {
    observe(file, view) {
      views.set(file, view);
      void tell(owner, 'observe', { file, text: view?.text });
    },
    actions: (file, text) => owner.sendRequest('actions', { file, text }),
    complete: (file, text, offset) => owner.sendRequest('complete', { file, text, offset }),
    run: (file, order) => owner.sendRequest('run', { file, order }),
  };
}

function serveGuest(socket: Socket, pages: PageService): void {
  const open = new Set<string>();
  const guest = connectionOver(socket, () => {
    for (const file of open) pages.observe(file, undefined);
  });
  const viewOf = (file: string, text: string): PageView => ({
    text,
    edit: async (edits) =>
      guest.sendRequest<boolean>('edit', { file, hash: hashText(text), edits }).catch(() => false),
    mark: (mark) => void tell(guest, 'mark', { file, mark }),
  });
  guest.onNotification('observe', ({ file, text }: { file: string; text?: string }) => {
    open[text === undefined ? 'delete' : 'add'](file);
    pages.observe(file, text === undefined ? undefined : viewOf(file, text));
  });
  guest.onRequest('actions', ({ file, text }: { file: string; text: string }) => pages.actions(file, text));
  guest.onRequest('complete', ({ file, text, offset }: { file: string; text: string; offset: number }) =>
    pages.complete(file, text, offset),
  );
  guest.onRequest('run', ({ file, order }: { file: string; order: PageOrder }) =>
    pages.run(file, order).catch((error: unknown) => Promise.reject(new ResponseError(1, messageOf(error)))),
  );
  guest.listen();
}

function connectionOver(socket: Socket, onEnd: () => void): MessageConnection {
  const connection = createMessageConnection(
    new SocketMessageReader(socket),
    new SocketMessageWriter(socket),
  );
  socket.unref().once('close', () => {
    connection.dispose();
    onEnd();
  });
  return connection;
}

async function tell(connection: MessageConnection, method: string, params: object): Promise<void> {
  try {
    await connection.sendNotification(method, params);
  } catch {
    // The other side has ended, which `onEnd` reports.
  }
}
