import { distance } from 'fastest-levenshtein';
import { headOf } from '../core/text.ts';

/** Lines `from` up to `to`, counted from 0. */
export interface LineRun {
  from: number;
  to: number;
}

const SHOWN_LINES = 30;
const COMPARED_CHARS = 200;

/** A line without the whitespace that carries no meaning; words stay apart. */
export function withoutSpacing(line: string): string {
  return line
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/(?<![\p{L}\p{N}_]) | (?![\p{L}\p{N}_])/gu, '');
}

/** Where `wanted` starts in `lines`, each time. Linear, however repetitive both are. */
export function findExactly(lines: readonly string[], wanted: readonly string[]): LineRun[] {
  const fallback = [0];
  const advance = (matched: number, line: string | undefined): number => {
    while (matched > 0 && wanted[matched] !== line) matched = fallback[matched - 1] ?? 0;
    return wanted[matched] === line ? matched + 1 : 0;
  };
  for (const line of wanted.slice(1)) fallback.push(advance(fallback.at(-1) ?? 0, line));
  const runs: LineRun[] = [];
  let matched = 0;
  for (const [index, line] of lines.entries()) {
    matched = advance(matched, line);
    if (matched > 0 && matched === wanted.length) runs.push({ from: index + 1 - matched, to: index + 1 });
  }
  return runs;
}

/** The places that differ from `wanted` in spacing and blank lines alone. Each starts and ends on a line with content. */
export function findApartFromSpacing(lines: readonly string[], wanted: readonly string[]): LineRun[] {
  const indexes = [...lines.keys()].filter((index) => lines[index]?.trim());
  const keys = indexes.map((index) => withoutSpacing(lines[index] ?? ''));
  return findExactly(keys, wanted.map(withoutSpacing).filter(Boolean)).map(({ from, to }) => ({
    from: indexes[from] ?? 0,
    to: (indexes[to - 1] ?? 0) + 1,
  }));
}

/** For an error message only: the real lines that look most like `wanted`. Similarity never places an edit. */
export function nearestLines(lines: readonly string[], wanted: readonly string[]): string {
  const key = (line: string): string => headOf(line.trim(), COMPARED_CHARS);
  const probes = wanted
    .map((line, offset) => ({ text: key(line), offset }))
    .filter(({ text }) => text)
    .sort((a, b) => b.text.length - a.text.length)
    .slice(0, 3);
  const keys = lines.map(key);
  let best = { from: 0, score: -1 };
  for (let from = 0; from < keys.length; from++) {
    let score = 0;
    for (const { text, offset } of probes) {
      const real = keys[from + offset] ?? '';
      score += 1 - distance(text, real) / Math.max(text.length, real.length);
    }
    if (score > best.score) best = { from, score };
  }
  const from = Math.max(0, best.from - 2);
  const shown = lines.slice(from, best.from + Math.min(wanted.length, SHOWN_LINES) + 2);
  return `The nearest lines are ${from + 1}-${from + shown.length}:\n${shown.map((line) => headOf(line, 500)).join('\n')}`;
}

/** "lines 3 and 9", for 1-based numbers. */
export function listOfLines(numbers: readonly number[]): string {
  const shown = numbers.slice(0, 10).map(String);
  const last = numbers.length > shown.length ? 'more' : shown.pop();
  return `lines ${shown.join(', ')} and ${last}`;
}
