// Measures llma against other ways of asking, on a real model. docs/performance.md gives the method.
import { readFileSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Driver, LLMA, llmaHome, median, scratchFolder } from './completion/driver.ts';
import { llmaArm } from './completion/llma-arm.ts';
import { nextEdits } from './completion/next-edits.ts';
import { type Arm, plainArm } from './completion/plain-arm.ts';
import { humanEvalTasks, type Task, typedInto, wholeSources } from './completion/tasks.ts';

const USAGE = `Usage: npm run bench:completion:model -- typing|humaneval|next-edit --server URL [options]
  --server URL   a llama-server with --metrics and a slot for each arm (-np 2); for accuracy, Ollama too
  --model NAME   the model, where the server has several
  --data FILE    HumanEval-SingleLineInfilling.jsonl.gz, for humaneval
  --root FOLDER  a project, and
  --file NAME    the file in it to type again, for typing
  --arms LIST    llama.vim, plain, plain-infill, plain-suffix, llma's APIs, or the path of another build's
                 bin/llma.js; "alone" is auto without other files (default llama.vim,auto)
  --count N      tasks, or lines to type
  --part I/N     the Ith of N equal runs of the tasks, to split a long run`;
const INDEXING_MS = 8000;
const AHEAD_TRIES = 5;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    server: { type: 'string', default: '' },
    model: { type: 'string', default: 'bench' },
    data: { type: 'string' },
    root: { type: 'string', default: '.' },
    file: { type: 'string' },
    arms: { type: 'string', default: 'llama.vim,auto' },
    count: { type: 'string' },
    part: { type: 'string', default: '1/1' },
  },
});
const { server, model, data, file } = values;
const root = resolve(values.root);
const countOr = (usual: number): number => Number(values.count ?? usual);

if (server && file && positionals[0] === 'typing') await typing(await armsIn(root), file, countOr(40));
else if (server && positionals[0] === 'next-edit')
  console.log(
    await nextEdits(
      await new Driver(LLMA, llmaHome(`${server}/v1`, {}, { models: [model] }), scratchFolder()).initialize(),
    ),
  );
else if (server && data && positionals[0] === 'humaneval') {
  // The cursor stands after the indent, where an editor puts it.
  const tasks = wholeSources(humanEvalTasks(data), countOr(200)).map((task) =>
    typedInto(task, task.answer.search(/\S/)),
  );
  await accuracy(await armsIn(scratchFolder()), tasks);
} else {
  console.error(USAGE);
  process.exit(2);
}
process.exit(0);

async function accuracy(arms: Arm[], all: Task[]): Promise<void> {
  const [part = 1, parts = 1] = values.part.split('/').map(Number);
  const tasks = all.filter((_, index) => Math.floor((index * parts) / all.length) === part - 1);
  const firstWord = (text: string): string | undefined => /\w+/.exec(text)?.[0];
  const scores = arms.map((arm) => ({ arm, lines: 0, words: 0 }));
  for (const [index, task] of tasks.entries()) {
    for (const score of scores) {
      await score.arm.open(task);
      const [line = ''] = (await score.arm.complete('')).text.split('\n');
      score.lines += Number(line.trim() === task.answer.trim());
      score.words += Number(firstWord(line) === firstWord(task.answer));
      console.error(
        `${index + 1} ${score.arm.name}: ${JSON.stringify(line)} for ${JSON.stringify(task.answer)}`,
      );
    }
  }
  console.log(`| Prompt | Exact line, of ${tasks.length} | First word |\n|---|---|---|`);
  for (const { arm, lines, words } of scores) console.log(`| ${arm.name} | ${lines} | ${words} |`);
}

/** Types lines in the middle of a real file again, asking after the first word of each. The arms take turns. */
async function typing(arms: Arm[], name: string, count: number): Promise<void> {
  const lines = readFileSync(join(root, name), 'utf8').split(/(?<=\n)/);
  const first = lines.length >> 1;
  const [prefix, suffix] = [lines.slice(0, first).join(''), `\n${lines.slice(first + count).join('')}`];
  const task = { source: name, name, languageId: extname(name).slice(1), prefix, answer: '', suffix };
  const typed = lines.slice(first, first + count);
  const results = arms.map((arm) => ({ arm, times: [] as number[], tokens: [] as number[] }));
  for (const arm of arms) {
    await arm.open(task);
    await sleep(INDEXING_MS);
    // The first request finds an empty cache whatever the prompt, and is not counted.
    await arm.complete('');
  }
  let keys = '';
  for (const line of typed) {
    const [head = ''] = /^\s*\w+/.exec(line) ?? [];
    for (const { arm, times, tokens } of head ? results : []) {
      await serverAtRest();
      const before = await metric('prompt_tokens_total');
      times.push((await arm.complete(keys + head, 'automatic')).ms);
      await serverAtRest();
      tokens.push((await metric('prompt_tokens_total')) - before);
    }
    keys = head ? line.slice(head.length) : keys + line;
  }
  console.log(
    '| Prompt | Requests | Median time | Mean time | All tokens read, also ahead | After accepting |',
  );
  console.log('|---|---|---|---|---|---|');
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  for (const { arm, times, tokens } of results) {
    const ms = [median(times), sum(times) / times.length].map((time) => `${time.toFixed(0)} ms`);
    const ahead = isPlain(arm.name)
      ? ''
      : (await followingTimes(arm, task, typed)).map(Math.round).join(', ');
    console.log(`| ${[arm.name, times.length, ...ms, sum(tokens), ahead].join(' | ')} |`);
  }
}

/** At the end of a file, accepts a suggestion once the server rests, starts a new line, and times the next one. */
async function followingTimes(arm: Arm, task: Task, lines: string[]): Promise<number[]> {
  const times: number[] = [];
  let { prefix } = task;
  for (const line of lines) {
    const [head, indent] = /^([ \t]*)\w+/.exec(line) ?? [];
    if (head && times.length < AHEAD_TRIES) {
      await arm.open({ ...task, prefix: prefix + head, suffix: '\n' });
      const { text } = await arm.complete('');
      await serverAtRest();
      const next = text ? await arm.complete(`${text}\n${indent}`, 'automatic') : undefined;
      if (next?.text) times.push(next.ms);
      await serverAtRest();
    }
    prefix += line;
  }
  return times;
}

/** As a user would pause. Otherwise one arm's request ahead would slow the next arm. */
async function serverAtRest(): Promise<void> {
  do await sleep(300);
  while ((await metric('requests_processing')) > 0);
}

async function metric(name: string): Promise<number> {
  const text = await (await fetch(`${server}/metrics`)).text();
  const value = new RegExp(`^llamacpp:${name} (\\S+)`, 'm').exec(text)?.[1];
  if (!value) throw new Error('Start llama-server with --metrics.');
  return Number(value);
}

function isPlain(arm: string): boolean {
  return /^(plain|llama\.vim$)/.test(arm);
}

function armsIn(folder: string): Promise<Arm[]> {
  return Promise.all(
    values.arms.split(',').map(async (name, slot) => {
      if (isPlain(name)) return plainArm(name, { server, model, slot });
      const choice = name === 'alone' ? { otherFiles: false } : { api: name.endsWith('.js') ? 'auto' : name };
      // Only typing has a pause in which a request ahead could be of use.
      const settings = { ...choice, singleLine: true, manualOnly: positionals[0] !== 'typing' };
      const provider = { models: [model], extraBody: { id_slot: slot } };
      return llmaArm(name, llmaHome(`${server}/v1`, settings, provider), folder);
    }),
  );
}
