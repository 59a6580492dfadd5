import { type CancellationToken, ErrorCodes, LSPErrorCodes, ResponseError } from 'vscode-languageserver/node';
import type { App } from '../../app/app.ts';
import { lazy } from '../../core/async.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Client } from './client.ts';
import type { DocumentEvent } from './documents.ts';
import { pageNameOf } from './pages/page-name.ts';

const keystrokeModule = lazy(() => import('./routes/completion.ts'));
const keystrokeRoutes = lazy(async () => new Map((await keystrokeModule()).completionRoutes));
const pagesModule = lazy(() => import('./pages/index.ts'));
/** A chat view asks for these as it opens, and should not wait for the code of every other feature. */
const sessionRoutes = lazy(async () => new Map((await import('./routes/sessions.ts')).sessionRoutes));
const otherRoutes = lazy(async () => new Map((await import('./routes/index.ts')).ROUTES));
/** A request waits for these, so that a page knows of the typing that came before it. */
let pageEvents: Promise<void> = Promise.resolve();

/** Waits for the same things as a request, so that the two reach the app in the order that they were sent. */
export async function dispatchEvent(client: Client, app: Promise<App>, event: DocumentEvent): Promise<void> {
  if (pageNameOf(event.document.path)) {
    const observed = pageEvents.then(async () => (await pagesModule()).observePage(await app, client, event));
    pageEvents = observed.catch(() => undefined);
    return observed;
  }
  const { observeDocument } = await keystrokeModule();
  await observeDocument(await app, event);
}

/** Runs one request through the routing table, and turns its failure into an LSP error. */
export async function dispatch(
  client: Client,
  app: Promise<App>,
  request: { method: string; params: unknown; token?: CancellationToken },
): Promise<unknown> {
  const { method, params, token } = request;
  const documents = client.documents.snapshot();
  const cancel = new AbortController();
  if (token?.isCancellationRequested) cancel.abort();
  const subscription = token?.onCancellationRequested(() => cancel.abort());
  try {
    await pageEvents;
    const handle =
      (await keystrokeRoutes()).get(method) ??
      (await sessionRoutes()).get(method) ??
      (await otherRoutes()).get(method);
    if (!handle) throw new ResponseError(ErrorCodes.MethodNotFound, `llma has no method ${method}.`);
    return (await handle(params, { app: await app, client, documents, signal: cancel.signal })) ?? null;
  } catch (error) {
    if (error instanceof ResponseError) throw error;
    if (cancel.signal.aborted) throw new ResponseError(LSPErrorCodes.RequestCancelled, 'Cancelled.');
    if (!(error instanceof UserError) && error instanceof Error)
      client.connection.console.error(`${method}: ${error.stack}`);
    throw new ResponseError(LSPErrorCodes.RequestFailed, messageOf(error));
  } finally {
    subscription?.dispose();
  }
}
