import { lineEdits } from '../../../core/line-diff.ts';
import { splitLines, splitsPair, type TextEdit } from '../../../core/text.ts';

/**
 * Above this line the page is the server's, and below it the user's. Typing at the end never moves what the
 * server writes, so that even an editor that applies an edit late puts it in the right place.
 */
export const DIVIDER = '────────── type below this line ──────────';

/** How every page starts. */
const TITLE = '# llma';

/** Whether the server has ever written this line, which has no line ending. */
export type IsOwn = (line: string) => boolean;

/** The server's part of a page, down to the divider. */
export function headFor(body: string): string {
  return `${body.replaceAll(DIVIDER, DIVIDER.replaceAll('─', '-'))}\n${DIVIDER}\n`;
}

/**
 * Where the user's part begins; a backspace too many joins it to the divider. With the divider deleted, it follows
 * the line that stood above that (`isLast`), or else what is left of the server's part. A later line is the user's
 * even if the server has written its like, as it has a fence or a brace.
 */
export function draftStart(text: string, isOwn: IsOwn, isLast: IsOwn): number {
  let [offset, afterOwn, isIntact] = [0, 0, text.startsWith(TITLE)];
  let afterLast: number | undefined;
  for (const line of splitLines(text)) {
    if (line.startsWith(DIVIDER)) return offset + (bare(line) === DIVIDER ? line : DIVIDER).length;
    offset += line.length;
    if (isLast(bare(line))) afterLast ??= offset;
    isIntact &&= isOwn(bare(line));
    if (isIntact && line.trim()) afterOwn = offset;
  }
  return afterLast ?? afterOwn;
}

/** The edits that turn the server's part into `head`. A line that the user typed there is never removed. */
export function headEdits(current: string, head: string, isOwn: IsOwn): TextEdit[] {
  return joined(current, lineEdits(current, head)).flatMap(({ start, end, text }) => {
    const runs: TextEdit[] = [];
    let at = start;
    for (const line of splitLines(current.slice(start, end))) {
      const last = runs.at(-1);
      if (isOwn(bare(line))) {
        if (last?.end === at) last.end += line.length;
        else runs.push({ start: at, end: at + line.length, text: '' });
      }
      at += line.length;
    }
    // The new lines go last, since the divider may be among them.
    const last = runs.at(-1);
    if (last?.end === end) last.text = text;
    else if (text) runs.push({ start: end, end, text });
    return runs.map((edit) => narrowed(current, edit));
  });
}

/**
 * Joins edits that only blank lines part. A view whose top line is replaced moves to the start of that edit, so
 * when a long approval gives way to its outcome, the outcome is in sight.
 */
function joined(current: string, edits: readonly TextEdit[]): TextEdit[] {
  const result: TextEdit[] = [];
  for (const edit of edits) {
    const last = result.at(-1);
    const gap = last ? current.slice(last.end, edit.start) : '';
    if (last && /^\n*$/.test(gap)) Object.assign(last, { end: edit.end, text: last.text + gap + edit.text });
    else result.push({ ...edit });
  }
  return result;
}

/** Without what stays at either end, so that a cursor there stays too. */
export function narrowed(current: string, { start, end, text }: TextEdit): TextEdit {
  const most = Math.min(end - start, text.length);
  let [front, back] = [0, 0];
  while (front < most && current[start + front] === text[front]) front++;
  if (splitsPair(text, front)) front--;
  while (back < most - front && current[end - 1 - back] === text.at(-1 - back)) back++;
  if (back > 0 && (splitsPair(text, text.length - back) || current[end - back - 1] === '\r')) back--;
  return { start: start + front, end: end - back, text: text.slice(front, text.length - back) };
}

function bare(line: string): string {
  return line.replace(/\r?\n$/, '');
}
