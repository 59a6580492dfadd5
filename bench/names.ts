// Counts how often the name that the code needs from another file is in the prompt, or is what a real model writes.
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { App } from '../server/app/app.ts';
import type { Cursor } from '../server/completion/completions.ts';
import { environmentOf } from '../server/config/environment.ts';
import { type Host, NO_EDITOR } from '../server/core/host.ts';
import { symbolIndexOf } from '../server/symbols/symbol-index.ts';
import { LLMA, llmaHome } from './completion/driver.ts';
import { startInstantModel } from './completion/instant-model.ts';
import { llmaArm } from './completion/llma-arm.ts';
import { type Arm, plainArm } from './completion/plain-arm.ts';
import { sample } from './completion/tasks.ts';
import { copyWithoutAnswers, namePlaces } from './symbols/places.ts';

const USAGE = `Usage: npm run bench:names -- PROJECT... [options]
  --count N      places in each project (default 40)
  --arms LIST    llma, llama.vim, or the path of another build's bin/llma.js (default llma)
  --server URL   a llama-server; without it, the prompt is searched for the name
  --pause MS     between arriving at a place and asking (default 1300); raise it on a busy machine`;
const INDEXING_MS = 8000;
/** Enough for any name. */
const WRITTEN_TOKENS = 16;

const { values, positionals: projects } = parseArgs({
  allowPositionals: true,
  options: {
    count: { type: 'string', default: '40' },
    arms: { type: 'string', default: 'llma' },
    server: { type: 'string' },
    pause: { type: 'string', default: '1300' },
  },
});
const { server } = values;
const names = values.arms.split(',');
if (projects.length === 0 || (!server && names.includes('llama.vim'))) {
  console.error(USAGE);
  process.exit(2);
}

const recorder = await startInstantModel();
console.log(`Places where the name is ${server ? 'written' : 'in the prompt, and its mean characters'}:\n`);
console.log(`| Project | Places | ${names.join(' | ')} |\n|---|--:|${'--:|'.repeat(names.length)}`);
for (const project of projects) console.log(await measure(resolve(project)));
process.exit(0);

async function measure(project: string): Promise<string> {
  const places = sample(namePlaces(project), Number(values.count));
  const root = copyWithoutAnswers(project, places);
  const scores = await Promise.all(
    names.map(async (name) => ({ arm: await armIn(root, name), hits: 0, characters: 0 })),
  );
  for (const [index, place] of places.entries()) {
    for (const { arm } of scores) await arm.open(place);
    if (server || names.join() !== 'llma') await sleep(index === 0 ? INDEXING_MS : Number(values.pause));
    for (const score of scores) {
      const { text } = await score.arm.complete('');
      const prompt = (recorder.prompts.at(-1) ?? '') + (recorder.suffixes.at(-1) ?? '');
      const isHit = server
        ? /\w+/.exec(text)?.[0] === place.wanted
        : new RegExp(`\\b${place.wanted}\\b`).test(prompt);
      score.hits += Number(isHit);
      score.characters += prompt.length;
      const line = `${place.prefix.split('\n').at(-1)?.trimStart()}‸${place.answer}`;
      console.error(
        `${isHit ? 'hit ' : 'miss'} ${score.arm.name} ${place.name}: ${line}${server ? ` → ${text}` : ''}`,
      );
    }
  }
  for (const { arm } of scores) arm.close?.();
  const cells = scores.map(({ hits, characters }) =>
    server ? hits : `${hits} (${Math.round(characters / places.length)})`,
  );
  return `| ${[basename(project), places.length, ...cells].join(' | ')} |`;
}

async function armIn(root: string, name: string): Promise<Arm> {
  if (server && name === 'llama.vim')
    return plainArm(name, { server, model: 'bench', slot: 0, maxTokens: WRITTEN_TOKENS });
  // With `manualOnly`, the only requests are the measured ones.
  const home = llmaHome(
    `${server ?? recorder.origin}/v1`,
    { api: server ? 'auto' : 'suffix', singleLine: true, manualOnly: true },
    { extraBody: { n_predict: WRITTEN_TOKENS } },
  );
  return name === 'llma' && !server ? inProcess(root, home) : llmaArm(name, home, root);
}

/** This waits for the index and not for a pause, so the count does not depend on how busy the machine is. */
async function inProcess(root: string, home: string): Promise<Arm> {
  const environment = environmentOf(
    { PATH: process.env.PATH, HOME: home, XDG_CONFIG_HOME: join(home, '.config') },
    LLMA[0] ?? '',
  );
  const app = new App(
    environment,
    { editor: NO_EDITOR, log: console.error, notify: console.error } as unknown as Host,
    [root],
  );
  await symbolIndexOf(app.project().workspace, environment).table({ waitMs: 300_000 });
  const completions = await app.completions();
  let cursor: Cursor;
  return {
    name: 'llma',
    async open({ name, languageId, prefix, suffix }) {
      const path = join(root, name);
      cursor = {
        buffer: { path, openedAs: path, languageId, version: 1, text: prefix + suffix },
        offset: prefix.length,
        trigger: 'invoked',
      };
    },
    async complete() {
      const edit = await completions.suggest(cursor, new AbortController().signal);
      completions.closed(cursor.buffer);
      return { text: edit?.text ?? '', ms: 0 };
    },
  };
}
