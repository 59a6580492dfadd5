// Measures llma against a plain sliding-window prompt on a real model. docs/performance.md gives the method.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Driver, LLMA, llmaHome, median, REPOSITORY, scratchFolder } from './completion/driver.ts';
import { nextEdits } from './completion/next-edits.ts';
import { type Arm, plainArm } from './completion/plain-arm.ts';
import {
  crossFileTasks,
  humanEvalTasks,
  sample,
  type Task,
  typedInto,
  wholeSources,
} from './completion/tasks.ts';

const USAGE = `Usage: npm run bench:completion:model -- typing|humaneval|cross-file|next-edit --server URL [options]
  --server URL   a llama-server with --metrics and a slot for each arm (-np 2); for accuracy, Ollama too
  --model NAME   the model, where the server has several
  --data FILE    HumanEval-SingleLineInfilling.jsonl.gz, for humaneval
  --root FOLDER  the checkout that cases are cut from
  --arms LIST    plain, plain-infill, plain-suffix, and llma's APIs; "alone" is auto without other files
                 (default plain,auto)
  --count N      tasks, or lines to type
  --part I/N     the Ith of N equal runs of the tasks, to split a long run`;
const FIRST_TYPED_LINE = 60;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    server: { type: 'string', default: '' },
    model: { type: 'string', default: 'bench' },
    data: { type: 'string' },
    root: { type: 'string', default: REPOSITORY },
    arms: { type: 'string', default: 'plain,auto' },
    count: { type: 'string' },
    part: { type: 'string', default: '1/1' },
  },
});
const { server, model, data } = values;
const root = resolve(values.root);
const countOr = (usual: number): number => Number(values.count ?? usual);

if (server && positionals[0] === 'typing') await typing(await armsIn(root), countOr(40));
else if (server && positionals[0] === 'next-edit')
  console.log(
    await nextEdits(
      await new Driver(LLMA, llmaHome(`${server}/v1`, {}, { models: [model] }), scratchFolder()).initialize(),
    ),
  );
else if (server && positionals[0] === 'cross-file')
  await accuracy(await armsIn(root), sample(crossFileTasks(root), countOr(50)));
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

/** Types the second half of a real file again, asking after the first word of each line. The arms take turns. */
async function typing(arms: Arm[], count: number): Promise<void> {
  const name = 'server/config/project-config.ts';
  const lines = readFileSync(join(root, name), 'utf8').split(/(?<=\n)/);
  const results = arms.map((arm) => ({ arm, times: [] as number[], tokens: [] as number[] }));
  const prefix = lines.slice(0, FIRST_TYPED_LINE).join('');
  for (const arm of arms) {
    await arm.open({ source: name, name, languageId: 'typescript', prefix, answer: '', suffix: '' });
    // The first request finds an empty cache whatever the prompt, and is not counted.
    await arm.complete('');
  }
  let keys = '';
  for (const line of lines.slice(FIRST_TYPED_LINE, FIRST_TYPED_LINE + count)) {
    const [head = ''] = /^\s*\w+/.exec(line) ?? [];
    for (const { arm, times, tokens } of head ? results : []) {
      const before = await promptTokens();
      times.push((await arm.complete(keys + head)).ms);
      tokens.push((await promptTokens()) - before);
    }
    keys = head ? line.slice(head.length) : keys + line;
  }
  console.log('| Prompt | Requests | Median time | Mean time | Median tokens read | All tokens read |');
  console.log('|---|---|---|---|---|---|');
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  for (const { arm, times, tokens } of results) {
    const ms = [median(times), sum(times) / times.length].map((time) => `${time.toFixed(0)} ms`);
    console.log(`| ${[arm.name, times.length, ...ms, median(tokens), sum(tokens)].join(' | ')} |`);
  }
}

async function promptTokens(): Promise<number> {
  const count = /^llamacpp:prompt_tokens_total (\S+)/m.exec(
    await (await fetch(`${server}/metrics`)).text(),
  )?.[1];
  if (!count) throw new Error('Start llama-server with --metrics.');
  return Number(count);
}

function armsIn(folder: string): Promise<Arm[]> {
  return Promise.all(
    values.arms
      .split(',')
      .map(async (name, slot) =>
        name.startsWith('plain') ? plainArm(name, { server, model, slot }) : llmaArm(name, folder, slot),
      ),
  );
}

async function llmaArm(name: string, folder: string, slot: number): Promise<Arm> {
  const choice = name === 'alone' ? { otherFiles: false } : { api: name };
  const home = llmaHome(
    `${server}/v1`,
    { ...choice, singleLine: true },
    { models: [model], extraBody: { id_slot: slot } },
  );
  const driver = await new Driver(LLMA, home, folder).initialize();
  return {
    name,
    async open(task) {
      await driver.open(task.name, task.languageId, task.prefix.slice(0, -1), task.suffix);
      await driver.type(task.prefix.slice(-1));
      // llma chooses what to quote in a pause, which a user makes on the way to a line.
      if (task.name.endsWith('.ts')) await sleep(1300);
    },
    complete: (keys) => driver.complete('invoked', keys),
  };
}
