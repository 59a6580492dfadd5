// Lists and loads sessions through a real language server, and fails when a target is missed.
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { EventBody, SessionEvent } from '../server/core/events/index.ts';
import { SessionStore } from '../server/session/store.ts';
import { Driver, LLMA, median } from './completion/driver.ts';

interface Measure {
  name: string;
  sizes: number[];
  target?: { size: number; ms: number };
  /** Fills the store, and gives a request that returns `size` items. */
  prepare(store: SessionStore, root: string, size: number): { method: string; params: object };
}

const RUNS = 5;
/** How much the cost of one item may rise from the smallest size to the largest. */
const LINEAR_TOLERANCE = 1.5;
const EVENTS_PER_SESSION = 100;
const USAGE = { inputTokens: 1200, outputTokens: 80, cachedTokens: 1000 };

const listing =
  (params: object): Measure['prepare'] =>
  (store, root, size) => {
    for (let index = 0; index < size; index++) store.create(root, eventsOf(EVENTS_PER_SESSION));
    return { method: 'llma/session/list', params };
  };

const MEASURES: Measure[] = [
  {
    name: 'List sessions',
    sizes: [1250, 5000, 10_000],
    target: { size: 5000, ms: 300 },
    prepare: listing({}),
  },
  {
    name: 'Load events',
    sizes: [2500, 10_000, 40_000],
    target: { size: 10_000, ms: 500 },
    prepare: (store, root, size) => ({
      method: 'llma/session/load',
      params: { sessionId: store.create(root, eventsOf(size)) },
    }),
  },
  { name: 'Search sessions', sizes: [1250, 5000], prepare: listing({ query: 'parser word' }) },
];

console.log(
  `${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}; medians of ${RUNS} fresh servers\n`,
);
console.log('| Request | Size | First time | Again | Target |\n| --- | --- | --- | --- | --- |');
const misses: string[] = [];
for (const measure of MEASURES) {
  const perItem: number[] = [];
  for (const size of measure.sizes) {
    const { first, again } = await timed(measure, size);
    const limit = measure.target?.size === size ? measure.target.ms : undefined;
    console.log(
      `| ${measure.name} | ${size} | ${first.toFixed(0)} ms | ${again.toFixed(0)} ms | ${limit ? `${limit} ms` : ''} |`,
    );
    if (limit && first > limit) misses.push(`${measure.name} took more than ${limit} ms.`);
    perItem.push(again / size);
  }
  if ((perItem.at(-1) ?? 0) > (perItem[0] ?? 0) * LINEAR_TOLERANCE)
    misses.push(`${measure.name} grows worse than linearly.`);
}
for (const miss of misses) console.error(miss);
process.exitCode = misses.length > 0 ? 1 : 0;

async function timed(measure: Measure, size: number): Promise<{ first: number; again: number }> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'llma-bench-')));
  try {
    const request = measure.prepare(new SessionStore(join(home, 'data', 'llma')), home, size);
    const runs: number[][] = [];
    for (let run = 0; run < RUNS; run++) runs.push(await twiceInFreshServer(home, request, size));
    const medianAt = (index: number): number => median(runs.map((times) => times[index] ?? 0));
    return { first: medianAt(0), again: medianAt(1) };
  } finally {
    rmSync(home, { recursive: true });
  }
}

/** The first time includes loading the session code. */
async function twiceInFreshServer(
  home: string,
  { method, params }: ReturnType<Measure['prepare']>,
  size: number,
): Promise<number[]> {
  const server = await new Driver(LLMA, home, home).initialize();
  try {
    const times: number[] = [];
    while (times.length < 2) {
      const started = performance.now();
      const result = await server.request<Record<string, unknown[]>>(method, params);
      times.push(performance.now() - started);
      if (Object.values(result)[0]?.length !== size)
        throw new Error(`${method} did not return ${size} items.`);
    }
    return times;
  } finally {
    server.stop();
    await once(server.child, 'close');
  }
}

/** Turns of 50 events: a message with a file, a tool call with its result, and a streamed answer. */
function eventsOf(count: number): SessionEvent[] {
  const code = 'const total = items.reduce((sum, item) => sum + item.price, 0);\n'.repeat(30);
  const call = { callId: 'call', name: 'read_file' };
  const turn: EventBody[] = [
    { type: 'user', text: 'Why does the parser fail on this input?', mode: 'agent', context: code },
    {
      type: 'reply',
      model: 'bench/model',
      usage: USAGE,
      toolCalls: [{ id: 'call', name: 'read_file', arguments: '{}' }],
    },
    { type: 'tool-start', ...call, title: 'Read parser.js' },
    { type: 'tool-result', ...call, status: 'done', text: code },
    ...Array.from({ length: 44 }, () => ({ type: 'text', text: 'word ' }) as const),
    { type: 'reply', model: 'bench/model', usage: USAGE, toolCalls: [] },
    { type: 'turn-end', status: 'done', usage: USAGE },
  ];
  return Array.from({ length: count }, (_, index) => ({
    seq: index + 1,
    turnId: String(Math.floor(index / turn.length)),
    time: Date.now(),
    ...(turn[index % turn.length] as EventBody),
  }));
}
