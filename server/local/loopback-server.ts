import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { ClippedText } from '../core/clipped-text.ts';
import { tryParseJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { readBody, sendRequest } from '../net/http.ts';
import { type Program, spawnGroup } from '../process/spawn-group.ts';

interface StartOptions<Answer> {
  env: NodeJS.ProcessEnv;
  /** Undefined until the server is ready. */
  probe: () => Promise<Answer | undefined>;
  timeoutMs: number;
  onOutput?: (text: string) => void;
  /** Ends the server, before or after it is ready. */
  signal: AbortSignal;
}

const POLL_MS = 50;
const PROBE_TIMEOUT_MS = 3000;

/** Starts a server and waits until it answers. An error's message continues a sentence that names the program. */
export async function startLoopbackServer<Answer>(
  program: Program,
  { env, probe, timeoutMs, onOutput, signal }: StartOptions<Answer>,
): Promise<{ answer: Answer; exited: Promise<void> }> {
  signal.throwIfAborted();
  const group = spawnGroup(program, { env });
  signal.addEventListener('abort', () => group.kill());
  const output = new ClippedText(LIMITS.toolOutputChars.value);
  for (const stream of [group.stdout, group.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output.add(text);
      onOutput?.(text);
    });
  }
  let ending: string | undefined;
  const exited = new Promise<void>((resolve) => {
    const end = (how: string): void => {
      ending ??= how;
      resolve();
    };
    group.child.on('error', (error) => end(error.message));
    group.child.on('close', (code, killedBy) => end(killedBy ?? `exit code ${code}`));
  });

  const deadline = performance.now() + timeoutMs;
  while (performance.now() < deadline) {
    const answer = await probe();
    if (ending) throw new Error(`ended with ${ending}${causeIn(String(output))}`);
    if (answer !== undefined) return { answer, exited };
    await sleep(POLL_MS);
  }
  group.kill();
  throw new Error(`was not ready after ${timeoutMs / 1000} s`);
}

export async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

/** The JSON at `url` if it has the expected shape. Undefined on any failure. */
export async function probeJson<Answer>(
  url: string,
  schema: z.ZodType<Answer>,
  headers: Record<string, string> = {},
): Promise<Answer | undefined> {
  try {
    const response = await sendRequest(new URL(url), {
      headers: { ...headers, connection: 'close' },
      idleMs: PROBE_TIMEOUT_MS,
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    const body = await readBody(response, LIMITS.listingBytes.value);
    return response.statusCode === 200 ? schema.safeParse(tryParseJson(body.toString())).data : undefined;
  } catch {
    return undefined;
  }
}

/** The line of a program's output that best explains its failure, in brackets, or nothing. */
export function causeIn(output: string): string {
  const lines = output.split(/[\r\n]+/).filter((line) => line.trim());
  const line = lines.find((candidate) => /\berror\b|\bfailed\b/i.test(candidate)) ?? lines.at(-1);
  // Without llama.cpp's time stamp, the same fault gives the same message, which an editor shows once.
  const cause = line?.replace(/\x1b\[[\d;?]*[a-z]/gi, '').replace(/^[\d.]+ [A-Z] /, '');
  return cause ? ` (${cause.trim().slice(0, 300)})` : '';
}
