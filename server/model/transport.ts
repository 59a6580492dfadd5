// Sends one request to a provider, and splits its stream into JSON chunks.
import type { IncomingMessage } from 'node:http';
import type OpenAI from 'openai';
import { APIError } from 'openai/core/error';
import { Stream } from 'openai/core/streaming';
import { tryParseJson } from '../core/json.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { readBody, sendRequest } from '../net/http.ts';
import { httpError, ModelError, networkError, streamError } from './model-error.ts';
import { QUIRKS } from './quirks.ts';
import type { ModelTarget } from './target.ts';

/** One request to a provider. */
export interface Exchange {
  target: ModelTarget;
  url: URL;
  headers: Record<string, string>;
  idleMs: number;
  signal: AbortSignal;
  redact(text: string): string;
}

const ERROR_BODY_BYTES = 64 * 1024;
/** Stands for the SDK's client, from which the reader takes only its logger. The console would show a reply unredacted. */
const SILENT = {} as OpenAI;

/**
 * Posts `body` and yields each event of the response. A response that is not streamed is one event.
 * Only the SDK's reader is used: its client would load Node's `fetch`, and send `OPENAI_*` variables to any host.
 */
export async function* streamEvents(exchange: Exchange, body: object): AsyncGenerator {
  const { target, signal } = exchange;
  // The SDK hides causes and ends silently on abort, so what really happened is kept here.
  let failure: unknown;
  async function* bytes(): AsyncGenerator<Buffer | string> {
    let response: IncomingMessage | undefined;
    try {
      response = await send(exchange, JSON.stringify(body));
      if (/json|html/.test(response.headers['content-type'] ?? '')) yield await asEvents(response, target);
      else yield* liveBytes(response, target);
    } catch (error) {
      failure = error instanceof ModelError ? error : networkError(target, error, response !== undefined);
      throw failure;
    }
  }
  try {
    // The reader needs no more of a response than a body that it can iterate.
    yield* Stream.fromSSEResponse({ body: bytes() } as unknown as Response, new AbortController(), SILENT);
  } catch (error) {
    const reported = error instanceof APIError ? error.error : 'its response is not valid JSON';
    failure ??= streamError(target, tryParseJson(exchange.redact(JSON.stringify(reported ?? ''))));
  }
  signal.throwIfAborted();
  if (failure) throw failure;
}

/** A request with a plain JSON answer; a POST when there is a `body`. */
export async function requestJson(exchange: Exchange, body?: object): Promise<unknown> {
  try {
    const response = await send(exchange, body && JSON.stringify(body));
    return tryParseJson(String(await readBody(response, LIMITS.replyBytes.value)));
  } catch (error) {
    exchange.signal.throwIfAborted();
    throw error instanceof ModelError ? error : networkError(exchange.target, error);
  }
}

async function send(exchange: Exchange, body: string | undefined): Promise<IncomingMessage> {
  const { target, url, signal, idleMs } = exchange;
  // Behind TLS there is a proxy, whose connection is worth keeping.
  const isLast = body && QUIRKS[target.kind].closesAfterStream && url.protocol === 'http:';
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'llma',
    ...(isLast && { connection: 'close' }),
    ...exchange.headers,
  };
  const response = await sendRequest(url, { method: body ? 'POST' : 'GET', headers, body, signal, idleMs });
  const status = response.statusCode ?? 0;
  if (status < 300) return response;
  const text = exchange.redact(String(await readBody(response, ERROR_BODY_BYTES)));
  throw httpError(target, status, text, retryAfterMs(response));
}

async function asEvents(response: IncomingMessage, target: ModelTarget): Promise<string> {
  const text = String(await readBody(response, LIMITS.replyBytes.value));
  if (/^data:/m.test(text)) return `${text}\n\n`;
  const whole = tryParseJson(text);
  if (whole === undefined) throw httpError(target, 200, 'the answer is not from a model API');
  return `data: ${JSON.stringify(whole)}\n\n`;
}

async function* liveBytes(response: IncomingMessage, target: ModelTarget): AsyncGenerator<Buffer> {
  let size = 0;
  let tail = '';
  const deadline = Date.now() + LIMITS.replySeconds.value * 1000;
  try {
    for await (const chunk of response.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      size += chunk.length;
      // Keep-alive comments hold off the limit on silence, so there is one on the whole response too.
      const excess =
        (size > LIMITS.replyBytes.value && `is larger than ${formatBytes(LIMITS.replyBytes.value)}`) ||
        (Date.now() > deadline && `has taken more than ${LIMITS.replySeconds.value} s`);
      if (excess) throw streamError(target, `its response ${excess}`);
      yield chunk;
      tail = (tail + chunk.toString('latin1', Math.max(0, chunk.length - 32))).slice(-32);
      // Some servers keep the response open after their last event.
      if (/\ndata: ?\[DONE\]\s*\n$/.test(tail)) return;
    }
  } finally {
    // A response that has arrived whole is drained, to keep its connection.
    if (response.complete) response.resume();
    else response.destroy();
  }
}

function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const header = headers['retry-after'] ?? '';
  const candidates = [
    Number(headers['retry-after-ms']),
    Number.parseFloat(header) * 1000,
    Date.parse(header) - Date.now(),
  ];
  return candidates.find((ms) => ms >= 0);
}
