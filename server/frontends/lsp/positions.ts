import type { Position, Range, TextEdit as LspTextEdit } from 'vscode-languageserver/node';
import { type Span, splitsPair, type TextEdit } from '../../core/text.ts';

export type PositionEncoding = 'utf-8' | 'utf-16' | 'utf-32';

/** A text that converts between offsets and LSP positions in one encoding. It never changes. */
export class PositionedText {
  constructor(
    readonly text: string,
    readonly encoding: PositionEncoding,
    private readonly lineStarts: Int32Array = Int32Array.from([0].concat(lineStartsIn(text, 0, text.length))),
  ) {}

  /** A position past the end of its line, or of the text, is clamped. */
  offsetAt({ line, character }: Position): number {
    if (line < 0) return 0;
    const start = this.lineStarts[line];
    if (start === undefined) return this.text.length;
    const end = this.#contentEnd(line);
    if (this.encoding === 'utf-16') {
      const offset = Math.min(start + Math.max(character, 0), end);
      return splitsPair(this.text, offset) ? offset - 1 : offset;
    }
    let offset = start;
    for (let left = character; offset < end; ) {
      const point = this.text.codePointAt(offset) ?? 0;
      left -= this.encoding === 'utf-32' ? 1 : utf8Length(point);
      if (left < 0) break;
      offset += point > 0xffff ? 2 : 1;
    }
    return offset;
  }

  positionAt(offset: number): Position {
    const line = this.#lineAt(offset);
    const before = this.text.slice(this.lineStarts[line], Math.min(offset, this.#contentEnd(line)));
    if (this.encoding === 'utf-8') return { line, character: Buffer.byteLength(before) };
    const pairs = this.encoding === 'utf-32' ? (before.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0) : 0;
    return { line, character: before.length - pairs };
  }

  spanOf({ start, end }: Range): Span {
    const [from, to] = [this.offsetAt(start), this.offsetAt(end)];
    return { start: Math.min(from, to), end: Math.max(from, to) };
  }

  rangeOf({ start, end }: Span): Range {
    return { start: this.positionAt(start), end: this.positionAt(end) };
  }

  lspEdit(edit: TextEdit): LspTextEdit {
    return { range: this.rangeOf(edit), newText: edit.text };
  }

  /** Scans only the lines that changed. */
  edited({ start, end, text: inserted }: TextEdit): PositionedText {
    const text = this.text.slice(0, start) + inserted + this.text.slice(end);
    const shift = text.length - this.text.length;
    // From one unit earlier, since the edit may join a CR to an LF.
    const from = Math.max(0, start - 1);
    const kept = this.lineStarts.subarray(0, this.#lineAt(from) + 1);
    const fresh = lineStartsIn(text, from, end + shift);
    const moved = this.lineStarts.subarray(this.#lineAt(end) + 1);
    const starts = new Int32Array(kept.length + fresh.length + moved.length);
    starts.set(kept);
    starts.set(fresh, kept.length);
    const firstMoved = kept.length + fresh.length;
    for (let line = 0; line < moved.length; line++) starts[firstMoved + line] = (moved[line] ?? 0) + shift;
    return new PositionedText(text, this.encoding, starts);
  }

  #lineAt(offset: number): number {
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #contentEnd(line: number): number {
    const next = this.lineStarts[line + 1];
    if (next === undefined) return this.text.length;
    return next - (this.text[next - 1] === '\n' && this.text[next - 2] === '\r' ? 2 : 1);
  }
}

/** The line starts in (`from`, `to`]. */
function lineStartsIn(text: string, from: number, to: number): number[] {
  const starts: number[] = [];
  for (let index = from; index < to; index++) {
    const unit = text.charCodeAt(index);
    if (unit === 10 || (unit === 13 && text.charCodeAt(index + 1) !== 10)) starts.push(index + 1);
  }
  return starts;
}

function utf8Length(point: number): number {
  if (point < 0x80) return 1;
  if (point < 0x800) return 2;
  return point < 0x10000 ? 3 : 4;
}
