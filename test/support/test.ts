// uvu, plus what it lacks: a time limit for each test, clean-up, and no `test.run()` to forget.
import { setTimeout as sleep } from 'node:timers/promises';
import { suite } from 'uvu';

const uvu = suite();
const only = process.env.TEST_NAME;
let state = 'empty';
let cleanups: (() => unknown)[] = [];

export function test(name: string, body: () => unknown, { timeoutMs = 60_000 } = {}) {
  if (state === 'running') throw new Error(`"${name}" was declared after the tests began.`);
  if (state === 'empty') {
    state = 'collecting';
    setImmediate(() => {
      state = 'running';
      uvu.run();
    });
  }
  if (only && !name.includes(only)) return;
  uvu(name, async () => {
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`Timed out after ${timeoutMs} ms.`)), timeoutMs);
    });
    try {
      await Promise.race([body(), timeout]);
    } finally {
      clearTimeout(timer);
      const pending = cleanups.reverse();
      cleanups = [];
      for (const cleanup of pending) await cleanup();
    }
  });
}

/** Runs when the current test ends, last registered first. */
export function onCleanup(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

/** Polls until `probe` gives a truthy value, and returns it. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(10);
  }
}
