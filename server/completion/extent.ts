import { LIMITS } from '../core/limits.ts';
import { balanceOf } from './brackets.ts';
import { depthOf, opensBlock, type Site } from './site.ts';

const MAX_LINES = LIMITS.suggestionLines.value;
const MAX_REPEATS = 3;
const CLOSER = /^\s*([)\]}]|(end|fi|done|esac)\b|<\/)/;
const CONTINUATION = /^\s*((else|elif|elseif|except|catch|finally)\b|\.)/;

/**
 * How many of the reply's lines make a whole suggestion; undefined when it may go on. The first line continues
 * the cursor's. `blind` is for a model that has not seen the text below the cursor.
 */
export function wholeLineCount(lines: string[], site: Site, blind: boolean): number | undefined {
  const placed = lines.map((line, index) => (index === 0 ? site.before + line : line));
  const first = lines.findIndex((line) => line.trim());
  if (site.after.trim()) return lines.length > 0 ? 1 : undefined;
  if (site.singleLine && lines.length > 0 && first !== 0) return 0;
  if (first === -1) return lines.length > 3 ? 0 : undefined;
  const head = placed[first] ?? '';
  const startsLine = first > 0 || !site.before.trim();
  if (startsLine && head.trimEnd() === site.below[0]?.trimEnd()) return 0;
  if (site.extent === 'line') return first + 1;

  const nextDepth = site.below[0] === undefined ? -1 : depthOf(site.below[0]);
  const opener = site.before.trim() ? site.before : undefined;
  const floor = opener === undefined ? depthOf(head) : depthOf(opener) + 1;
  const isFence = site.markdown && /^\s*```/.test(head);
  if (isFence) {
    const closing = lines.findIndex((line, index) => index > first && /^\s*```\s*$/.test(line));
    if (closing !== -1 || balanceOfFences(site.prefix) === 0) return closing === -1 ? undefined : closing + 1;
    return first + 1;
  }
  if (site.extent === 'statement') {
    const opens = opensBlock(head) || balanceOf(head).open > 0;
    if (!opens || nextDepth > floor) return first + 1;
  } else if (blind && nextDepth >= floor) return first + 1;
  return blockEnd(placed, lines, first, floor, site);
}

function blockEnd(
  placed: string[],
  lines: string[],
  first: number,
  floor: number,
  site: Site,
): number | undefined {
  for (let index = first + 1; index < placed.length; index++) {
    const line = placed[index] ?? '';
    if (!line.trim()) {
      if (site.markdown) return index;
      continue;
    }
    if (index >= MAX_LINES) return index;
    const repeats = placed.slice(Math.max(0, index - MAX_REPEATS), index).filter((other) => other === line);
    if (repeats.length === MAX_REPEATS) return index - MAX_REPEATS + 1;
    const ownOpen = balanceOf(lines.slice(0, index).join('\n')).open > 0;
    if (ownOpen) continue;
    if (line.trimEnd() === site.below[0]?.trimEnd()) return index;
    const depth = depthOf(line);
    if (depth < floor) return index + Number(CLOSER.test(line) && !isClosedBelow(depth, site));
    if (site.extent === 'statement' && depth === floor && !CONTINUATION.test(line))
      return index + Number(CLOSER.test(line));
  }
  return undefined;
}

function isClosedBelow(depth: number, { below }: Site): boolean {
  const next = below.find((line) => depthOf(line) <= depth);
  if (next === undefined) return below.length > 0;
  return depthOf(next) === depth && CLOSER.test(next);
}

function balanceOfFences(text: string): number {
  return (text.match(/^\s*```/gm)?.length ?? 0) % 2;
}
