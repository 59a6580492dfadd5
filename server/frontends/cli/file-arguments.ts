import { lineEndAt, type Span, splitLines } from '../../core/text.ts';
import { UsageError } from './context.ts';

export interface FileCursor {
  file: string;
  line: number;
  column: number;
}

export interface FileLines {
  file: string;
  lines?: { from: number; to: number };
}

export function parseCursor(argument: string): FileCursor {
  const [, file, line, column] = /^(.+):([1-9]\d*):([1-9]\d*)$/.exec(argument) ?? [];
  if (!file) throw new UsageError(`"${argument}" is not FILE:LINE:COL; both numbers count from 1.`);
  return { file, line: Number(line), column: Number(column) };
}

export function parseLines(argument: string): FileLines {
  const [, file, from, to = from] = /^(.+):(\d+)(?:-(\d+))?$/.exec(argument) ?? [];
  if (!file) return { file: argument };
  const lines = { from: Number(from), to: Number(to) };
  if (lines.from < 1 || lines.to < lines.from)
    throw new UsageError(`"${argument}" is not FILE:FROM-TO; lines count from 1, and FROM comes first.`);
  return { file, lines };
}

/** Columns count characters. One past the end of its line is clamped, and so is a line past the end of the file. */
export function offsetOfCursor(text: string, { line, column }: FileCursor): number {
  const start = splitLines(text)
    .slice(0, line - 1)
    .join('').length;
  return (
    start +
    Array.from(text.slice(start, lineEndAt(text, start)))
      .slice(0, column - 1)
      .join('').length
  );
}

export function spanOfLines(text: string, { file, lines }: FileLines): Span {
  if (!lines) return { start: 0, end: text.length };
  const all = splitLines(text);
  if (lines.from > Math.max(all.length, 1))
    throw new UsageError(`${file} has ${all.length} lines, so there is no line ${lines.from}.`);
  return { start: all.slice(0, lines.from - 1).join('').length, end: all.slice(0, lines.to).join('').length };
}
