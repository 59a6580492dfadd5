import { headOf, splitsPair, withLineEnding } from '../core/text.ts';

/** In characters, not counting carriage returns. */
export interface WindowSize {
  /** A new window starts this far above the cursor… */
  fresh: number;
  /** …and keeps its start until it has grown to this. */
  full: number;
  suffix: number;
}

/** A laptop reads a prompt far more slowly than a data centre. */
export const WINDOW_SIZES = {
  local: { fresh: 1500, full: 3200, suffix: 600 },
  remote: { fresh: 4000, full: 8000, suffix: 2000 },
} satisfies Record<string, WindowSize>;

/** The text around the cursor, with LF endings. */
export interface Window {
  /** Where `prefix` starts in the document. */
  start: number;
  prefix: string;
  suffix: string;
}

/**
 * A window that slid with the cursor would change the prompt's first token on every line, and the server would
 * read it all again. This one keeps `previousStart` for as long as it can.
 */
export function windowAt(text: string, offset: number, size: WindowSize, previousStart?: number): Window {
  const from = (start: number): string => withLineEnding(text.slice(start, offset), '\n');
  const fits = (start: number, least: number, most: number): boolean => {
    if (start > offset || offset - start > most * 2) return false;
    const { length } = from(start);
    return length <= most && (length >= least || start === 0);
  };
  const startsWell = (start: number): boolean => start === 0 || !splitsPair(text, start);
  let start: number;
  if (
    previousStart !== undefined &&
    startsWell(previousStart) &&
    fits(previousStart, size.fresh / 2, size.full)
  )
    start = previousStart;
  else start = fits(0, 0, (size.fresh + size.full) / 2) ? 0 : freshStart(text, offset, size.fresh);
  return { start, prefix: from(start), suffix: suffixAt(text, offset, size.suffix) };
}

/** The earliest line start within `length` of the cursor; inside a longer line, just that far back. */
function freshStart(text: string, offset: number, length: number): number {
  let lineStart: number | undefined;
  let at = offset;
  for (let left = length; at > 0 && left > 0; at--) {
    if (text[at - 1] === '\n' && length - left > length / 2) lineStart = at;
    if (text[at - 1] !== '\r') left--;
  }
  return lineStart ?? (splitsPair(text, at) ? at + 1 : at);
}

function suffixAt(text: string, offset: number, length: number): string {
  const below = withLineEnding(text.slice(offset, offset + length * 2 + 2), '\n');
  if (below.length <= length) return below;
  const head = headOf(below, length);
  return head.slice(0, head.lastIndexOf('\n') + 1 || length);
}
