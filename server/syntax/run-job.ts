// Runs parsing jobs on worker threads, so that no keystroke waits for a parse.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { Serial } from '../core/async.ts';
import type { JobRequest, Jobs } from './jobs.ts';

export const MAX_CHARS = 1024 * 1024;
export const MOST_THREADS = Math.min(availableParallelism(), 4);
const JOB_MS = 20_000;
/** WebAssembly's memory never shrinks, so an idle worker is ended to give it back. */
const IDLE_MS = 5000;
/** Each thread costs memory, so more join only once a run of jobs this long shows that a large project is being indexed. */
const LONG_RUN = 400;
/** A worker cannot load TypeScript, so tests that import this source also use the bundle's worker. */
const BUNDLE = import.meta.url.endsWith('.ts') ? '../../dist' : '.';
const ENTRY = new URL(`${BUNDLE}/syntax-worker.js`, import.meta.url);

class ParserThread {
  waiting = 0;
  jobsSinceStart = 0;
  readonly #queue = new Serial();
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  run(request: JobRequest): Promise<unknown> {
    this.waiting++;
    return this.#queue.run(() => this.#answer(request)).finally(() => this.waiting--);
  }

  async #answer(request: JobRequest): Promise<unknown> {
    clearTimeout(this.#idle);
    const late = new AbortController();
    const deadline = setTimeout(() => late.abort(), JOB_MS).unref();
    try {
      this.#worker ??= this.#start();
      this.#worker.postMessage(request);
      const answered = once(this.#worker, 'message', { signal: late.signal });
      // After the listener, which would hold the process again.
      this.#worker.unref();
      const [output] = await answered;
      this.jobsSinceStart++;
      this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
      return output;
    } catch {
      // A parser that crashed or hangs cannot be used again; the next job gets a new one.
      this.#end();
      return undefined;
    } finally {
      clearTimeout(deadline);
    }
  }

  #start(): Worker {
    // Standard output carries the editor's protocol, so the worker gets one of its own.
    const started = new Worker(ENTRY, { stdout: true, execArgv: [] });
    return started.on('error', () => {
      if (this.#worker === started) this.#worker = undefined;
    });
  }

  #end(): void {
    void this.#worker?.terminate();
    [this.#worker, this.jobsSinceStart] = [undefined, 0];
  }
}

const first = new ParserThread();
const extra = Array.from({ length: MOST_THREADS - 1 }, () => new ParserThread());

/** Undefined when the text is too large, or the parser fails or takes too long. It never rejects. */
export async function runJob<Name extends keyof Jobs>(
  job: Name,
  input: Jobs[Name]['input'],
  inBackground = false,
): Promise<Jobs[Name]['output'] | undefined> {
  if (input.text.length > MAX_CHARS) return undefined;
  // A timer keeps the process alive for this job, also while it waits behind one in the background.
  const alive = inBackground ? undefined : setInterval(() => undefined, JOB_MS);
  const helpers = inBackground && first.jobsSinceStart > LONG_RUN ? extra : [];
  const thread = helpers.reduce((best, other) => (other.waiting < best.waiting ? other : best), first);
  const output = await thread.run({ job, input } as JobRequest);
  clearInterval(alive);
  return output as Jobs[Name]['output'] | undefined;
}
