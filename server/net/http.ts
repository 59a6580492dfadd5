import { type Agent, type IncomingMessage, request as plainRequest } from 'node:http';
import type { LookupFunction } from 'node:net';
import { getProxyForUrl } from 'proxy-from-env';

export interface HttpRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** The request fails with `ETIMEDOUT` after this long without a byte, before or after the headers. */
  idleMs: number;
  /** Resolves the host. It is not called when a proxy does that. */
  lookup?: LookupFunction;
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(url.hostname);
}

/** One HTTP exchange, with no redirects. Built on `node:http`, because the global `fetch` costs 26 MiB. */
export async function sendRequest(url: URL, options: HttpRequest): Promise<IncomingMessage> {
  const { method = 'GET', headers, body, signal, idleMs, lookup } = options;
  const send = url.protocol === 'https:' ? (await import('node:https')).request : plainRequest;
  const agent = await proxyAgentFor(url);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const request = send(url, { method, headers, agent, lookup, timeout: idleMs }, (incoming) => {
      response = incoming;
      // The reader sees a failure when it reads; until then it must not be an uncaught error.
      incoming.on('error', () => undefined);
      resolve(incoming);
    });
    const fail = (error: Error): void => {
      reject(error);
      // A response that has arrived whole keeps its connection for the next request.
      if (!response?.complete) (response ?? request).destroy(error);
    };
    const abort = (): void => fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    request.once('close', () => signal?.removeEventListener('abort', abort));
    request.on('timeout', () =>
      fail(Object.assign(new Error(`no data for ${idleMs / 1000} s`), { code: 'ETIMEDOUT' })),
    );
    request.on('error', reject);
    request.end(body);
  });
}

/** The first `maxBytes` of a response. The rest is not read. */
export async function readBody(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= maxBytes) break;
  }
  return Buffer.concat(chunks).subarray(0, maxBytes);
}

const proxyAgents = new Map<string, Agent>();

async function proxyAgentFor(url: URL): Promise<Agent | undefined> {
  const proxy = isLoopback(url) ? '' : getProxyForUrl(url.href);
  if (!proxy) return undefined;
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  if (!proxyAgents.has(proxy)) proxyAgents.set(proxy, new HttpsProxyAgent(proxy, { keepAlive: true }));
  return proxyAgents.get(proxy);
}
