// The index on a real project: the time from nothing and from the cache, the keys meanwhile, memory, and the prompts' prefixes.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { environmentOf } from '../server/config/environment.ts';
import { NO_EDITOR } from '../server/core/host.ts';
import { PathPolicy } from '../server/policy/paths.ts';
import { SymbolIndex } from '../server/symbols/symbol-index.ts';
import { Workspace } from '../server/workspace/workspace.ts';
import { Driver, LLMA, llmaHome, median } from './completion/driver.ts';
import { startInstantModel } from './completion/instant-model.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'no-rest': { type: 'boolean' } },
});
const [project, name] = positionals;
if (!project) {
  console.error('Usage: npm run bench:index -- PROJECT [FILE_TO_RETYPE] [--no-rest]');
  process.exit(2);
}
/** The parser's thread ends after 5 s without work. */
const REST_MS = 8000;
const SETTLE_MS = 5000;
const RETYPED_CHARS = 1500;

const root = resolve(project);
const model = await startInstantModel();
const home = llmaHome(`${model.origin}/v1`, { api: 'suffix' });

const environment = environmentOf(
  { PATH: process.env.PATH, HOME: home, XDG_DATA_HOME: join(home, 'data') },
  LLMA[0] ?? '',
);
for (const run of ['From nothing', 'From the cache']) {
  const index = new SymbolIndex(new Workspace(new PathPolicy(root, environment), NO_EDITOR), environment);
  const [delay, started, cpu] = [
    monitorEventLoopDelay({ resolution: 5 }),
    performance.now(),
    process.cpuUsage(),
  ];
  delay.enable();
  const { files } = await index.table({ waitMs: 3_600_000 });
  const { user, system } = process.cpuUsage(cpu);
  const [wall, used] = [(performance.now() - started) / 1e3, (user + system) / 1e6].map((seconds) =>
    seconds.toFixed(1),
  );
  const [usual, longest] = [delay.percentile(99), delay.max].map((ns) => Math.round(ns / 1e6));
  console.log(
    `${run}: ${files.size} files in ${wall} s, ${used} s of CPU. A key would wait ${usual} ms (99th percentile), at most ${longest} ms.`,
  );
}
if (name) await retype(await new Driver(LLMA, home, root).initialize(), name);
process.exit(0);

async function retype(driver: Driver, file: string): Promise<void> {
  const text = readFileSync(join(root, file), 'utf8');
  const middle = text.indexOf('\n', text.length / 2) + 1;
  await driver.open(file, extname(file).slice(1), text.slice(0, middle), text.slice(middle + RETYPED_CHARS));
  await sleep(SETTLE_MS);
  const first = model.prompts.length;
  const times: number[] = [];
  for (const keys of text.slice(middle, middle + RETYPED_CHARS).match(/\s*(\w+|\S)/g) ?? [])
    times.push((await driver.complete('invoked', keys)).ms);
  const prompts = model.prompts.slice(first);
  const extending = prompts
    .slice(1)
    .filter((prompt, index) => prompt.startsWith(prompts[index] ?? '\0')).length;
  console.log(
    `Retyping word by word: ${extending} of ${prompts.length - 1} prompts extend the one before; median ${median(times).toFixed(1)} ms; ${usageOf(driver)}`,
  );
  if (values['no-rest']) return;
  await sleep(REST_MS);
  console.log(`At rest: ${usageOf(driver)}`);
}

function usageOf({ child }: Driver): string {
  const [kib = '', seconds] = execFileSync('ps', ['-o', 'rss=,times=', '-p', String(child.pid)], {
    encoding: 'utf8',
  })
    .trim()
    .split(/\s+/);
  return `${Math.round(Number(kib) / 1024)} MiB, ${seconds} s of CPU`;
}
