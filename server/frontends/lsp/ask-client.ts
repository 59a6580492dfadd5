import { CancellationTokenSource } from 'vscode-languageserver/node';
import type * as z from 'zod';
import { unlessAborted } from '../../core/async.ts';
import type { Method } from '../../protocol/method.ts';
import type { Client } from './client.ts';

/** Sends an extension request. Undefined when the client fails it or answers out of form. */
export async function askClient<Params extends z.ZodType, Result extends z.ZodType>(
  client: Client,
  method: Method<Params, Result>,
  params: z.input<Params>,
  signal: AbortSignal,
): Promise<z.output<Result> | undefined> {
  return method.result.safeParse(await requestOfClient(client, method.name, params, signal)).data;
}

/** Undefined when the client fails the request. Aborting cancels it, and throws. */
export async function requestOfClient(
  { connection }: Client,
  name: string,
  params: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  signal.throwIfAborted();
  const cancellation = new CancellationTokenSource();
  try {
    return await unlessAborted(connection.sendRequest(name, params, cancellation.token), signal);
  } catch {
    if (signal.aborted) cancellation.cancel();
    signal.throwIfAborted();
    return undefined;
  }
}
