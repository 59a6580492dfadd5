// The agent's search against ripgrep itself, and ghost text while a command floods its output.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import { Driver, LLMA, median, scratchFolder } from './completion/driver.ts';
import { startInstantModel } from './completion/instant-model.ts';
import { type ChatStep, startScriptedChat } from './scripted-chat.ts';

const FILES = 100_000;
const SEARCHES = 7;
const COMPLETIONS = 200;

let step: ChatStep = '';
const providers = {
  chat: {
    baseUrl: await startScriptedChat((lastRole) => (lastRole === 'user' ? step : 'Done.')),
    models: ['chat'],
  },
  fill: { baseUrl: `${(await startInstantModel()).origin}/v1`, models: ['fill'] },
};
const settings = {
  providers,
  autocomplete: { model: 'fill/fill', api: 'suffix' },
  apply: { allowedCommands: ['sh flood.sh'] },
};
const home = scratchFolder({ '.config/llma/config.json': JSON.stringify(settings) });

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.versions.node}; medians\n`);
console.log('| Measure | Reference | llma | Ratio (target ≤ 2) |\n|---|--:|--:|--:|');
report(
  `A turn that searches ${FILES.toLocaleString('en')} files, against ripgrep alone`,
  ...(await search()),
);
report('A completion while a command floods its output, against idle', ...(await flood()));
process.exit();

function report(measure: string, reference: number, own: number): void {
  console.log(
    `| ${measure} | ${reference.toFixed(1)} ms | ${own.toFixed(1)} ms | ${(own / reference).toFixed(2)} |`,
  );
  if (own > 2 * reference) process.exitCode = 1;
}

async function search(): Promise<[number, number]> {
  const root = scratchFolder();
  for (let index = 0; index < FILES; index++) {
    const folder = join(root, `package${Math.floor(index / 100)}`);
    if (index % 100 === 0) mkdirSync(folder);
    const rare = index % 2000 === 7 ? 'findThisNeedle();\n' : '';
    writeFileSync(
      join(folder, `file${index}.ts`),
      `export const value${index} = compute(${index});\n`.repeat(20) + rare,
    );
  }
  const editor = await new Driver(LLMA, home, root).initialize();
  step = { tool: 'search_files', input: { pattern: 'findThisNeedle' } };
  const times: [number[], number[]] = [[], []];
  for (let run = 0; run < SEARCHES; run++) {
    let started = performance.now();
    spawnSync(rgPath, ['--line-number', 'findThisNeedle', '.'], { cwd: root });
    times[0].push(performance.now() - started);
    const session = await editor.request<object>('llma/session/new', {});
    started = performance.now();
    await editor.request('llma/chat/send', { ...session, text: 'Search', mode: 'agent' });
    times[1].push(performance.now() - started);
    const found = JSON.stringify(await editor.request('llma/session/load', session)).match(
      /findThisNeedle\(\)/g,
    );
    if (found?.length !== FILES / 2000) throw new Error('The search missed some files.');
  }
  editor.stop();
  return [median(times[0]), median(times[1])];
}

async function flood(): Promise<[number, number]> {
  const root = scratchFolder({ 'flood.sh': 'touch begun; yes "a line of output that never ends"\n' });
  const editor = await new Driver(LLMA, home, root).initialize();
  await editor.open('a.js', 'javascript', 'const total = 1;\n'.repeat(200), '\n');
  let line = 0;
  const measure = async (): Promise<number> => {
    const times: number[] = [];
    for (let count = 0; count < COMPLETIONS; count++) {
      const { text, ms } = await editor.complete('invoked', `\nconst value${line++} = `);
      if (!text) throw new Error('A completion came back empty.');
      times.push(ms);
      await sleep(10);
    }
    return median(times);
  };
  await measure();
  const idle = await measure();
  step = { tool: 'run_terminal', input: { command: 'sh flood.sh', timeout: 600 } };
  const session = await editor.request<object>('llma/session/new', {});
  const turn = editor.request<{ status: string }>('llma/chat/send', {
    ...session,
    text: 'Flood',
    mode: 'agent',
  });
  while (!existsSync(join(root, 'begun'))) await sleep(10);
  const busy = await measure();
  await editor.request('llma/chat/stop', session);
  if ((await turn).status !== 'cancelled') throw new Error('The flood ended early.');
  editor.stop();
  return [idle, busy];
}
