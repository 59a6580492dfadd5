import { randomUUID } from 'node:crypto';
import { LSPErrorCodes, ResponseError } from 'vscode-languageserver/node';
import { within } from '../../core/async.ts';
import type { Client } from './client.ts';
import type { RequestContext } from './route.ts';

type Token = string | number;

interface Work {
  signal: AbortSignal;
  onProgress: (message: string) => void;
}

const CREATE_TIMEOUT_MS = 1000;
const cancellers = new WeakMap<Client, Map<Token, AbortController>>();

/** Runs slow work as a job with progress. The request's cancellation, the progress's and the Stop action all end it. */
export function withProgress<T>(
  { app, client, signal: request }: RequestContext,
  { title, workDoneToken }: { title: string; workDoneToken?: Token },
  run: (work: Work) => Promise<T>,
): Promise<T> {
  const cancel = new AbortController();
  return app.jobs.run(title, AbortSignal.any([request, cancel.signal]), async (signal) => {
    const token = workDoneToken ?? (await createToken(client));
    const send = (value: object): void => {
      if (token !== undefined)
        client.connection.sendNotification('$/progress', { token, value }).catch(() => undefined);
    };
    if (token !== undefined) cancellersOf(client).set(token, cancel);
    send({ kind: 'begin', title: `llma: ${title}`, cancellable: true });
    try {
      return await run({ signal, onProgress: (message) => send({ kind: 'report', message }) });
    } catch (error) {
      throw signal.aborted ? new ResponseError(LSPErrorCodes.RequestCancelled, 'Stopped.') : error;
    } finally {
      send({ kind: 'end' });
      if (token !== undefined) cancellersOf(client).delete(token);
    }
  });
}

/** For a command: the user who stopped it needs no error. */
export async function unlessStopped(work: Promise<void>): Promise<void> {
  await work.catch((error: unknown) =>
    error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled
      ? undefined
      : Promise.reject(error),
  );
}

async function createToken({ connection, capabilities }: Client): Promise<Token | undefined> {
  if (!capabilities.window?.workDoneProgress) return undefined;
  const token = randomUUID();
  const created = connection.sendRequest('window/workDoneProgress/create', { token });
  return within(
    CREATE_TIMEOUT_MS,
    created.then(
      () => token,
      () => undefined,
    ),
  );
}

function cancellersOf(client: Client): Map<Token, AbortController> {
  const known = cancellers.get(client);
  if (known) return known;
  const created = new Map<Token, AbortController>();
  cancellers.set(client, created);
  client.connection.onNotification('window/workDoneProgress/cancel', ({ token }: { token: Token }) =>
    created.get(token)?.abort(),
  );
  return created;
}
