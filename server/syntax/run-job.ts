// Runs parsing jobs on a worker thread, so that no keystroke waits for a parse.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Serial } from '../core/async.ts';
import type { Jobs } from './jobs.ts';

export const MAX_CHARS = 1024 * 1024;
const JOB_MS = 20_000;
/** WebAssembly's memory never shrinks, so an idle worker is ended to give it back. */
const IDLE_MS = 5000;
/** A worker cannot load TypeScript, so tests that import this source also use the bundle's worker. */
const BUNDLE = import.meta.url.endsWith('.ts') ? '../../dist' : '.';
const ENTRY = new URL(`${BUNDLE}/syntax-worker.js`, import.meta.url);

const queue = new Serial();
let worker: Worker | undefined;
let idle: NodeJS.Timeout | undefined;

/** Undefined when the text is too large, or the parser fails or takes too long. It never rejects. */
export async function runJob<Name extends keyof Jobs>(
  job: Name,
  input: Jobs[Name]['input'],
  inBackground = false,
): Promise<Jobs[Name]['output'] | undefined> {
  if (input.text.length > MAX_CHARS) return undefined;
  // A timer keeps the process alive for this job, also while it waits behind one in the background.
  const alive = inBackground ? undefined : setInterval(() => undefined, JOB_MS);
  return queue.run(async () => {
    clearTimeout(idle);
    try {
      worker ??= startWorker();
      worker.postMessage({ job, input });
      const answered = once(worker, 'message', { signal: AbortSignal.timeout(JOB_MS) });
      // After the listener, which would hold the process again.
      worker.unref();
      const [output] = await answered;
      idle = setTimeout(endWorker, IDLE_MS).unref();
      return output as Jobs[Name]['output'];
    } catch {
      // A parser that crashed or hangs cannot be used again; the next job gets a new one.
      endWorker();
      return undefined;
    } finally {
      clearInterval(alive);
    }
  });
}

function startWorker(): Worker {
  // Standard output carries the editor's protocol, so the worker gets one of its own.
  const started = new Worker(ENTRY, { stdout: true, execArgv: [] });
  return started.on('error', () => {
    if (worker === started) worker = undefined;
  });
}

function endWorker(): void {
  void worker?.terminate();
  worker = undefined;
}
