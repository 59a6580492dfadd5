import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

/** A hole that reaches to the end of its line. */
export interface Task {
  /** Tasks cut from the same text share it. */
  source: string;
  name: string;
  languageId: string;
  prefix: string;
  answer: string;
  suffix: string;
}

/** OpenAI's HumanEval single-line infilling set, as `.jsonl` or `.jsonl.gz`. */
export function humanEvalTasks(path: string): Task[] {
  const bytes = readFileSync(path);
  const lines = String(path.endsWith('.gz') ? gunzipSync(bytes) : bytes)
    .trim()
    .split('\n');
  return lines.map((line) => {
    const { entry_point: source, prompt, canonical_solution: solution, suffix } = JSON.parse(line);
    const answer = solution.trimEnd();
    return {
      source,
      name: 'solution.py',
      languageId: 'python',
      prefix: prompt,
      answer,
      suffix: `\n${suffix}`,
    };
  });
}

/** The same hole with its first `length` characters typed. */
export function typedInto(task: Task, length: number): Task {
  return { ...task, prefix: task.prefix + task.answer.slice(0, length), answer: task.answer.slice(length) };
}

/** `count` tasks at even steps. */
export function sample<T>(tasks: T[], count: number): T[] {
  const step = Math.max(1, tasks.length / count);
  return Array.from(
    { length: Math.min(count, tasks.length) },
    (_, index) => tasks[Math.floor(index * step)] as T,
  );
}

/** At least `count` tasks: all those of sources at even steps. Neighbours share a prefix, which saves a CPU hours. */
export function wholeSources(tasks: Task[], count: number): Task[] {
  const sources = [...new Set(tasks.map(({ source }) => source))];
  for (let taken = 1; taken < sources.length; taken++) {
    const chosen = new Set(sample(sources, taken));
    const theirs = tasks.filter(({ source }) => chosen.has(source));
    if (theirs.length >= count) return theirs;
  }
  return tasks;
}
