import type { Result } from '../../shared/protocol.ts';

type Preview = Pick<Result<'llma/edit/preview'>, 'before' | 'hunks'>;

/** An undecided hunk in the merged text: old lines from `start`, new lines from `middle` up to `end`. */
export interface ShownHunk {
  index: number;
  start: number;
  middle: number;
  end: number;
}

/** The file with each undecided hunk shown twice, old above new, and each decided one as it was decided. */
export function mergedText(
  { before, hunks }: Preview,
  decisions: ReadonlyMap<number, boolean>,
): { text: string; shown: ShownHunk[] } {
  const old = linesOf(before);
  const parts: string[][] = [];
  const shown: ShownHunk[] = [];
  let [next, count] = [0, 0];
  const add = (lines: string[]): number => {
    parts.push(lines);
    count += lines.length;
    return count;
  };
  for (const { index, range, newText } of hunks) {
    // Only in a last line with no ending does a hunk end past the first column.
    const [from = 0, to = 0] = [range.start, range.end].map(
      ({ line, character }) => line + Math.sign(character),
    );
    const accepted = decisions.get(index);
    const start = add(old.slice(next, from));
    const middle = add(accepted === true ? [] : old.slice(from, to));
    const end = add(accepted === false ? [] : linesOf(newText));
    if (accepted === undefined) shown.push({ index, start, middle, end });
    next = to;
  }
  add(old.slice(next));
  return { text: `${parts.flat().join('\n')}\n`, shown };
}

function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}
