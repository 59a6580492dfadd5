// A long, faulty day in one server: is every request answered, does memory level off, and is anything left behind?
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Driver, LLMA, median, REPOSITORY, scratchFolder } from './completion/driver.ts';
import { type ChatStep, startScriptedChat } from './scripted-chat.ts';

const KEYS = 20_000;
const TURNS = 200;
const LINE = 'const total = compute(first, second);\n';
const MOST_GROWTH = 1.1;
/** Resident memory swings with the collector, so what is still held after a collection is measured too. */
const HEAP_PROBE = [
  '--expose-gc',
  '--import',
  'data:text/javascript,process.on("SIGUSR2",()=>{gc();console.error(JSON.stringify(process.memoryUsage()))})',
];

let seed = 1;
const random = (below: number): number => (seed = (seed * 48_271) % 2_147_483_647) % below;
const pick = <T>(items: T[]): T => items[random(items.length)] as T;

const begun = (response: ServerResponse): boolean =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .write('data: {"choices":[{"delta":{"content":"co"}}]}\n\n');
const FAULTS: ChatStep[] = [
  (response) => response.writeHead(500).end('{"error":{"message":"Out of order"}}'),
  (response) => response.writeHead(429, { 'retry-after': '0' }).end('{}'),
  (response) => response.writeHead(200).end('<html>'),
  (response) => response.destroy(),
  (response) => begun(response) && response.end('data: {torn'),
  (response) => begun(response),
];
const STEPS: (() => ChatStep)[] = [
  () => ({ tool: 'read_file', input: { path: 'a.js' } }),
  () => ({ tool: 'search_files', input: { pattern: `total${random(9)}?` } }),
  () => ({ tool: 'write_file', input: { path: `out${random(5)}.txt`, content: `${seed}\n` } }),
  () => ({
    tool: 'run_terminal',
    input: { command: pick(['seq 200000', 'exit 3', 'sleep 600 & sleep 600']), timeout: 0.3 },
  }),
  () => ({ tool: 'run_python', input: { code: `print(${seed})` } }),
  () => ({ tool: 'mcp_real_echo', input: { message: `${seed}` } }),
  () => ({ tool: 'no_such_tool', input: { seed } }),
  () => pick(FAULTS),
  () => 'Done.',
  () => 'Done.',
];

let forced: ChatStep | undefined;
const provider = async (next: () => ChatStep): Promise<object> => ({
  baseUrl: await startScriptedChat(next),
  models: ['soak'],
});
const settings = {
  providers: {
    chat: await provider(() => forced ?? pick(STEPS)()),
    fill: await provider(() =>
      random(50) === 0 ? pick(FAULTS) : pick(['first, second);', 'total', 'value + 1']),
    ),
  },
  autocomplete: { model: 'fill/soak', api: 'chat' },
  agent: { requireConfirmation: false },
  retry: { requestTimeout: 0.3, maxRetries: 1 },
  mcp: {
    servers: [
      {
        name: 'real',
        command: process.execPath,
        args: [join(REPOSITORY, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
      },
    ],
  },
};

if (process.platform !== 'linux') throw new Error('This benchmark reads /proc.');
const home = scratchFolder({ '.config/llma/config.json': JSON.stringify(settings) });
const root = scratchFolder({ 'a.js': LINE });
console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.versions.node}\n`);
await soak(await new Driver([...HEAP_PROBE, ...LLMA], home, root).initialize());
await leaveMidCommand(await new Driver(LLMA, home, root).initialize(), 'The server is killed', ({ child }) =>
  child.kill('SIGKILL'),
);
process.exit();

async function soak(editor: Driver): Promise<void> {
  const memory: { rss: number; heapUsed: number }[] = [];
  const endings: Record<string, number> = {};
  let [answered, suggestions] = [0, 0];
  let session: object = {};
  for (let turn = 0; turn < TURNS; turn++) {
    if (turn % 10 === 0) {
      session = await editor.request('llma/session/new', {});
      await editor.open(`file${turn}.js`, 'javascript', LINE.repeat(500), '\n');
    }
    const work: Promise<unknown>[] = [
      editor
        .request<{ status: string }>('llma/chat/send', { ...session, text: `Task ${turn}`, mode: 'agent' })
        .then(({ status }) => {
          endings[status] = (endings[status] ?? 0) + 1;
        }),
    ];
    for (let key = 0; key < KEYS / TURNS; key++) {
      const asked = editor.complete(
        random(4) ? 'automatic' : 'invoked',
        LINE[((turn * KEYS) / TURNS + key) % LINE.length],
      );
      work.push(asked.then(({ text }) => (answered++, text && suggestions++)));
      await (random(8) ? sleep(1) : asked);
      if (random(800) === 0) work.push(editor.request('llma/chat/stop', session));
    }
    await Promise.all(work);
    editor.child.kill('SIGUSR2');
    memory.push(JSON.parse(String(await once(editor.child.stderr, 'data'))));
  }
  const quarters = (kind: 'rss' | 'heapUsed'): number[] =>
    [0, 1, 2, 3].map((index) =>
      median(
        memory.slice((index * TURNS) / 4, ((index + 1) * TURNS) / 4).map((sample) => sample[kind] / 2 ** 20),
      ),
    );
  const [resident, held] = [quarters('rss'), quarters('heapUsed')];
  console.log(`Keystrokes answered: ${answered} of ${KEYS}, ${suggestions} with a suggestion`);
  console.log(`Turns ended: ${JSON.stringify(endings)}`);
  console.log(
    `MiB by quarter, resident: ${resident.map(Math.round).join(', ')}; held: ${held.map((mib) => mib.toFixed(1)).join(', ')}`,
  );
  if (suggestions === 0 || (held[3] ?? 0) > (held[1] ?? 0) * MOST_GROWTH) process.exitCode = 1;
  await leaveMidCommand(editor, 'The editor goes', ({ child }) => child.stdin.end());
}

async function leaveMidCommand(
  editor: Driver,
  how: string,
  leave: (editor: Driver) => unknown,
): Promise<void> {
  forced = { tool: 'run_terminal', input: { command: 'sleep 601 & sleep 601', timeout: 600 } };
  const session = await editor.request<object>('llma/session/new', {});
  editor.request('llma/chat/send', { ...session, text: 'Wait', mode: 'agent' }).catch(() => undefined);
  while (!processes().includes('sleep 601')) await sleep(20);
  const exited = once(editor.child, 'exit');
  leave(editor);
  await exited;
  for (let waited = 0; processes().length > 0 && waited < 3000; waited += 50) await sleep(50);
  const entries = (folder: string): string[] => readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const files = [
    ...entries(join(home, 'tmp')),
    ...entries(root).filter((name) => !/^(a\.js|out\d\.txt)$/.test(name)),
    ...entries(join(home, 'data')).filter((name) => /\.(part|new|pack|\d+)$/.test(name)),
  ];
  console.log(
    `${how} during a command. Processes left: ${JSON.stringify(processes())}; temporary files: ${JSON.stringify(files)}`,
  );
  if (processes().length + files.length > 0) process.exitCode = 1;
}

/** Whatever llma starts here has the project as its working folder or the scratch home in its environment. */
function processes(): string[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const isOurs = /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, 'utf8').includes(home);
      return isOurs || readlinkSync(`/proc/${pid}/cwd`) === root
        ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim()
        : [];
    } catch {
      return [];
    }
  });
}
