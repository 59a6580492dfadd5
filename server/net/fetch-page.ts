import type { IncomingMessage } from 'node:http';
import { messageOf, UserError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { publicOnlyLookup, reachOf } from './addresses.ts';
import { readBody, sendRequest } from './http.ts';

export interface Page {
  url: URL;
  contentType: string;
  text: string;
  /** The page was longer than the limit. */
  isCut: boolean;
}

const MOST_REDIRECTS = LIMITS.redirects.value;
const HEADERS = {
  'user-agent': 'llma',
  accept: 'text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5',
};

/** Throws unless `address` is a web address that may be fetched at all. */
export function webAddress(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(`${address} is not an http or https address.`);
  if (reachOf(url.hostname) === 'link-local')
    throw new UserError(`${url.host} is a link-local address, which is never fetched.`);
  return url;
}

/** One deadline covers every hop and the body. Only the first address's own origin may be private. */
export async function fetchPage(
  first: URL,
  cancelled: AbortSignal,
  seconds: number = LIMITS.fetchSeconds.value,
): Promise<Page> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  try {
    return await follow(first, AbortSignal.any([cancelled, deadline.signal]), seconds * 1000);
  } catch (error) {
    cancelled.throwIfAborted();
    if (deadline.signal.aborted) throw new UserError(`${first.href} did not arrive within ${seconds} s.`);
    throw error instanceof UserError
      ? error
      : new UserError(`${first.href} could not be fetched: ${messageOf(error)}.`);
  } finally {
    clearTimeout(timer);
  }
}

async function follow(first: URL, signal: AbortSignal, idleMs: number): Promise<Page> {
  let url = first;
  for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
    const isPrivate = reachOf(url.hostname) === 'private';
    if (isPrivate && url.origin !== first.origin)
      throw new UserError(`The page redirects to the private address ${url.host}, which was not followed.`);
    const response = await sendRequest(url, {
      headers: HEADERS,
      signal,
      idleMs: idleMs * 2,
      lookup: isPrivate ? undefined : publicOnlyLookup,
    });
    const { statusCode = 0, headers } = response;
    if (statusCode < 300) return pageOf(url, response);
    response.destroy();
    if (statusCode >= 400 || !headers.location)
      throw new UserError(`${url.href} answered with HTTP ${statusCode}.`);
    url = webAddress(headers.location, url);
  }
  throw new UserError(`${first.href} redirects more than ${MOST_REDIRECTS} times.`);
}

async function pageOf(url: URL, response: IncomingMessage): Promise<Page> {
  const contentType = response.headers['content-type'] ?? 'text/plain';
  const encoding = response.headers['content-encoding'] ?? 'identity';
  if (!/^text\/|json|xml|javascript|yaml/.test(contentType) || encoding !== 'identity') {
    response.destroy();
    throw new UserError(`${url.href} is not text (${encoding === 'identity' ? contentType : encoding}).`);
  }
  const bytes = await readBody(response, LIMITS.pageBytes.value);
  const charset = /charset=["']?([\w-]+)/i.exec(contentType + bytes.toString('latin1', 0, 1024))?.[1];
  return {
    url,
    contentType,
    text: decoderFor(charset).decode(bytes),
    isCut: bytes.length === LIMITS.pageBytes.value,
  };
}

function decoderFor(charset: string | undefined): { decode(bytes: Buffer): string } {
  try {
    return new TextDecoder(charset);
  } catch {
    return new TextDecoder();
  }
}
