import { isWholeLines } from './change-set.ts';
import { lineEdits } from './line-diff.ts';
import type { Span, TextEdit } from './text.ts';

/** Finds where whole lines of `before` stand in `now`. A span gives undefined if anything in it was changed. */
export function spanMover(before: string, now: string): (span: Span) => Span | undefined {
  const typing = lineEdits(before, now);
  return ({ start, end }) => {
    let shift = 0;
    for (const typed of typing) {
      if (typed.start > end) break;
      const bothInsertHere = start === end && typed.start === start && typed.end === start;
      if (bothInsertHere || (typed.start < end && typed.end > start)) return undefined;
      if (typed.end <= start) shift += typed.text.length - (typed.end - typed.start);
    }
    return { start: start + shift, end: end + shift };
  };
}

/** Moves whole-line edits of `before` onto `now`. An edit whose lines were changed meanwhile becomes undefined. */
export function rebaseEdits(
  before: string,
  now: string,
  edits: readonly TextEdit[],
): (TextEdit | undefined)[] {
  if (before === now) return [...edits];
  const move = spanMover(before, now);
  return edits.map((edit) => {
    const span = move(edit);
    const moved = span && { ...span, text: edit.text };
    // Around a last line with no ending, an edit could otherwise join two lines.
    return moved && isWholeLines(now, moved) ? moved : undefined;
  });
}
