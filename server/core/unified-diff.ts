import { splitLines, type TextEdit } from './text.ts';

const CONTEXT = 3;

interface LineChange {
  from: number;
  to: number;
  added: string[];
}

/** The `@@` sections for whole-line edits of `before`, and how many lines they add and remove. */
export function unifiedHunks(
  before: string,
  edits: readonly TextEdit[],
): { body: string; added: number; removed: number } {
  const lines = splitLines(before);
  const result = { body: '', added: 0, removed: 0 };
  for (const group of grouped(lineChanges(lines, edits))) {
    const first = Math.max(0, (group[0]?.from ?? 0) - CONTEXT);
    const last = Math.min(lines.length, (group.at(-1)?.to ?? 0) + CONTEXT);
    const shiftBefore = result.added - result.removed;
    let [body, at] = ['', first];
    for (const { from, to, added } of group) {
      body += marked(' ', lines.slice(at, from)) + marked('-', lines.slice(from, to)) + marked('+', added);
      result.added += added.length;
      result.removed += to - from;
      at = to;
    }
    const newCount = last - first + result.added - result.removed - shiftBefore;
    result.body += `@@ -${range(first, last - first)} +${range(first + shiftBefore, newCount)} @@\n`;
    result.body += body + marked(' ', lines.slice(at, last));
  }
  return result;
}

function lineChanges(lines: string[], edits: readonly TextEdit[]): LineChange[] {
  let [line, offset] = [0, 0];
  const lineAt = (target: number): number => {
    while (offset < target && line < lines.length) offset += lines[line++]?.length ?? 0;
    return line;
  };
  return edits.map(({ start, end, text }) => ({
    from: lineAt(start),
    to: lineAt(end),
    added: splitLines(text),
  }));
}

/** Changes whose context would touch share a section. */
function grouped(changes: LineChange[]): LineChange[][] {
  const groups: LineChange[][] = [];
  for (const change of changes) {
    const group = groups.at(-1);
    if (group && change.from - (group.at(-1)?.to ?? 0) <= 2 * CONTEXT) group.push(change);
    else groups.push([change]);
  }
  return groups;
}

function range(index: number, count: number): string {
  return `${count === 0 ? index : index + 1},${count}`;
}

function marked(mark: string, lines: string[]): string {
  return lines
    .map((line) => (line.endsWith('\n') ? mark + line : `${mark}${line}\n\\ No newline at end of file\n`))
    .join('');
}
