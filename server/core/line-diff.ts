import { diffArrays } from 'diff';
import { splitLines, type TextEdit } from './text.ts';

/** Lines `from` up to `to` of the old text become lines `newFrom` up to `newTo` of the new. */
interface Block {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

/** The exact search costs the square of the differences, so it gives up past this many in one block. */
const MAX_DIFFERENCES = 200;
const MAX_DEPTH = 8;
/** Where no line is unique, the search goes on in windows of this many lines. */
const WINDOW = 2000;

/**
 * Whole-line edits that turn `before` into `after`: the fewest possible for a change of ordinary size.
 * A larger one is first split at the lines that occur once in each text, which keeps the time about linear.
 */
export function lineEdits(before: string, after: string): TextEdit[] {
  if (before === after) return [];
  const [oldLines, newLines] = [splitLines(before), splitLines(after)];
  const starts = [0];
  for (const line of oldLines) starts.push((starts.at(-1) ?? 0) + line.length);
  const search = new BlockSearch(oldLines, newLines);
  search.compare({ from: 0, to: oldLines.length, newFrom: 0, newTo: newLines.length }, 0);
  return search.changed.map(({ from, to, newFrom, newTo }) => ({
    start: starts[from] ?? 0,
    end: starts[to] ?? 0,
    text: newLines.slice(newFrom, newTo).join(''),
  }));
}

class BlockSearch {
  readonly changed: Block[] = [];

  constructor(
    private readonly oldLines: string[],
    private readonly newLines: string[],
  ) {}

  compare(whole: Block, depth: number): void {
    const block = this.#trimmed(whole);
    if (block.from === block.to || block.newFrom === block.newTo) return this.#add(block);
    if (this.#compareExactly(block)) return;
    const anchors = depth < MAX_DEPTH ? this.#anchors(block) : [];
    if (anchors.length === 0) return this.#compareInWindows(block);
    let { from, newFrom } = block;
    for (const [to, newTo] of anchors) {
      this.compare({ from, to, newFrom, newTo }, depth + 1);
      [from, newFrom] = [to + 1, newTo + 1];
    }
    this.compare({ ...block, from, newFrom }, depth + 1);
  }

  #trimmed({ from, to, newFrom, newTo }: Block): Block {
    while (from < to && newFrom < newTo && this.oldLines[from] === this.newLines[newFrom]) {
      from++;
      newFrom++;
    }
    while (from < to && newFrom < newTo && this.oldLines[to - 1] === this.newLines[newTo - 1]) {
      to--;
      newTo--;
    }
    return { from, to, newFrom, newTo };
  }

  #compareExactly({ from, to, newFrom, newTo }: Block): boolean {
    const parts = diffArrays(this.oldLines.slice(from, to), this.newLines.slice(newFrom, newTo), {
      maxEditLength: MAX_DIFFERENCES,
    });
    for (const { added, removed, count } of parts ?? []) {
      const block = {
        from,
        to: added ? from : from + count,
        newFrom,
        newTo: removed ? newFrom : newFrom + count,
      };
      if (added || removed) this.#add(block);
      [from, newFrom] = [block.to, block.newTo];
    }
    return parts !== undefined;
  }

  #compareInWindows(block: Block): void {
    const count = Math.ceil(Math.min(block.to - block.from, block.newTo - block.newFrom) / WINDOW);
    const cut = (start: number, end: number, index: number): number =>
      start + Math.round(((end - start) * index) / count);
    for (let index = 0; index < count; index++) {
      const window = this.#trimmed({
        from: cut(block.from, block.to, index),
        to: cut(block.from, block.to, index + 1),
        newFrom: cut(block.newFrom, block.newTo, index),
        newTo: cut(block.newFrom, block.newTo, index + 1),
      });
      if (count === 1 || !this.#compareExactly(window)) this.#add(window);
    }
  }

  /** The longest chain of lines that occur once on each side, in the same order. */
  #anchors({ from, to, newFrom, newTo }: Block): [number, number][] {
    const inNew = uniqueLines(this.newLines, newFrom, newTo);
    const pairs: [number, number][] = [];
    for (const [line, index] of uniqueLines(this.oldLines, from, to)) {
      const newIndex = inNew.get(line) ?? -1;
      if (index !== -1 && newIndex !== -1) pairs.push([index, newIndex]);
    }
    return longestRising(pairs);
  }

  #add(block: Block): void {
    if (block.from === block.to && block.newFrom === block.newTo) return;
    const last = this.changed.at(-1);
    if (last?.to === block.from) Object.assign(last, { to: block.to, newTo: block.newTo });
    else this.changed.push(block);
  }
}

/** Each line's index, or -1 for a line that repeats. */
function uniqueLines(lines: string[], from: number, to: number): Map<string, number> {
  const indexes = new Map<string, number>();
  for (let index = from; index < to; index++) {
    const line = lines[index] ?? '';
    indexes.set(line, indexes.has(line) ? -1 : index);
  }
  return indexes;
}

interface Link {
  pair: [number, number];
  previous: Link | undefined;
}

function longestRising(pairs: [number, number][]): [number, number][] {
  const tails: Link[] = [];
  for (const pair of pairs) {
    let [low, high] = [0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((tails[middle]?.pair[1] ?? 0) < pair[1]) low = middle + 1;
      else high = middle;
    }
    tails[low] = { pair, previous: tails[low - 1] };
  }
  const chain: [number, number][] = [];
  for (let link = tails.at(-1); link; link = link.previous) chain.push(link.pair);
  return chain.reverse();
}
