// uvu, plus what it lacks: a time limit for each test, clean-up, skips with a reason, and no `test.run()` to forget.
import assert from 'node:assert/strict';
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { suite } from 'uvu';

const uvu = suite();
const only = process.env.TEST_NAME;
let state = 'empty';
let lacking: string | undefined;
let cleanups: (() => unknown)[] = [];

export function test(name: string, body: () => unknown, { timeoutMs = 120_000 } = {}) {
  if (state === 'running') throw new Error(`"${name}" was declared after the tests began.`);
  if (state === 'empty') {
    state = 'collecting';
    setImmediate(runFile);
  }
  if (only && !name.includes(only)) return;
  if (lacking) return tellRunner({ name, lacking });
  uvu(name, async () => {
    tellRunner({ name, timeoutMs });
    cleanups = [];
    const started = performance.now();
    const late = new Error(`Timed out after ${timeoutMs} ms.`);
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise((_, reject) => {
      timer = setTimeout(() => reject(late), timeoutMs);
    });
    try {
      await Promise.race([body(), timeout]);
      // A test that blocks holds the timer up too.
      if (performance.now() - started > timeoutMs) throw late;
    } finally {
      clearTimeout(timer);
      await cleanUp(cleanups);
    }
  });
}

function runFile() {
  state = 'running';
  const ofFile = cleanups;
  uvu.after(async () => {
    await cleanUp(ofFile);
    state = 'empty';
  });
  // uvu would run the earlier files of this process again.
  (globalThis as any).UVU_QUEUE[0] = [null];
  uvu.run();
}

async function cleanUp(pending: typeof cleanups) {
  for (const cleanup of pending.splice(0).reverse()) await cleanup();
}

/** The tests that `declare` makes are skipped unless `isThere`. The runner lists them, and fails CI on them. */
export function needing(what: string, isThere: unknown, declare: () => void) {
  const outer = lacking;
  if (!isThere) lacking ??= what;
  declare();
  lacking = outer;
}

/** Written at once, since the test may never give the event loop back. */
function tellRunner(note: { name: string; timeoutMs?: number; lacking?: string }) {
  if (process.env.LLMA_TEST_NOTES) writeSync(1, `\n#note ${JSON.stringify(note)}\n`);
}

/** Runs when the current test ends, or outside a test when the file ends; last registered first. */
export function onCleanup(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

/** Runs one of a test's many cases, and cleans up after it at once, so that the next can take over its llma. */
export async function separately<T>(body: () => Promise<T>) {
  const [ofTest, before] = [cleanups, cleanups.length];
  try {
    return await body();
  } finally {
    await cleanUp(ofTest.splice(before));
  }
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

/** `assert.match` for a part that may be plain text. */
export function assertHas(whole: string, part: string | RegExp, message?: string) {
  assert.ok(has(whole, part), message ?? `${inspect(part)} is not in ${inspect(whole)}`);
}

export function assertLacks(whole: string, part: string | RegExp, message?: string) {
  assert.ok(!has(whole, part), message ?? `${inspect(part)} is in ${inspect(whole)}`);
}

function has(whole: string, part: string | RegExp) {
  return typeof part === 'string' ? whole.includes(part) : part.test(whole);
}
