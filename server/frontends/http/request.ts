import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isRecord, tryParseJson } from '../../core/json.ts';
import { formatBytes, LIMITS } from '../../core/limits.ts';
import { isFillPrompt } from './predict.ts';

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The prompt of a request that may be served. Any other is a `Refusal`. */
export async function promptOf(request: IncomingMessage, path: string): Promise<string> {
  const { origin, host = '', 'sec-fetch-site': site } = request.headers;
  // A page whose name was pointed at loopback sends no foreign origin, but its name is the host.
  if (origin !== undefined || site !== undefined || !/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host))
    throw new Refusal(403, 'This endpoint does not serve browsers.');
  if (!timingSafeEqual(digest(request.url ?? ''), digest(path)))
    throw new Refusal(404, 'This is not the URL of llma\'s edit predictions; run "llma setup zed".');
  if (request.method !== 'POST') throw new Refusal(405, 'Use POST.');
  const body = tryParseJson(await bodyOf(request));
  if (!isRecord(body) || typeof body.prompt !== 'string')
    throw new Refusal(400, 'The body must be a JSON object with a "prompt".');
  if (!isFillPrompt(body.prompt))
    throw new Refusal(400, 'The prompt has the wrong form; set "prompt_format" to "qwen".');
  return body.prompt;
}

/** What is past the limit is read and dropped, so that the sender gets to see the answer. */
async function bodyOf(request: IncomingMessage): Promise<string> {
  const limit = LIMITS.predictionBytes.value;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  if (size > limit) throw new Refusal(413, `The body is larger than ${formatBytes(limit)}.`);
  return Buffer.concat(chunks).toString();
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
