import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '../core/limits.ts';
import { splitLines } from '../core/text.ts';

const PIECE_CHARS = LIMITS.liveOutputChars.value;
const PAUSE_MS = 250;
/** After this much, a command is flooding, and nobody reads along. */
const FLOOD = { chars: 200_000, pauseMs: 2000 };
/** The pause is at least this many times what a piece cost, so that ghost text keeps the processor. */
const REST_FACTOR = 20;
const LINE_END = /\r\n?|\n/;

export type Stream = 'stdout' | 'stderr';

/**
 * Shows a running command's output in bounded pieces. It shows and drops whole lines only, so a secret or an
 * escape sequence is never split, wherever the chunks end. A command that ends at once shows nothing.
 */
export class LiveOutput {
  /** Undefined while a line that is too long is being passed over. */
  readonly #unfinished: Record<Stream, string | undefined> = { stdout: '', stderr: '' };
  #lines = '';
  #cutChars = 0;
  #shownChars = 0;
  #state: 'starting' | 'showing' | 'closed' = 'starting';
  #timer = setTimeout(() => this.#tick(), PAUSE_MS);

  /** `hide` removes secrets from whole lines. */
  constructor(
    private readonly hide: (lines: string) => string,
    private readonly show: (text: string) => void,
  ) {}

  add(chunk: string, stream: Stream): void {
    const before = this.#unfinished[stream];
    const text = before === undefined ? this.#cutLine(chunk, 0) : before + chunk;
    if (text === undefined) return;
    // A last CR may be half of a CRLF.
    const end = Math.max(text.lastIndexOf('\n'), text.slice(0, -1).lastIndexOf('\r')) + 1;
    const isTooLong = text.length - end > PIECE_CHARS;
    this.#unfinished[stream] = isTooLong ? undefined : text.slice(end);
    if (isTooLong) this.#cutChars += text.length - end;
    this.#lines += text.slice(0, end);
    const excess = this.#lines.length - PIECE_CHARS;
    if (excess > 0) this.#lines = this.#cutLine(this.#lines, excess - 1) ?? '';
  }

  /** Shows the rest, once the command has ended. */
  finish({ evenIfBrief = false } = {}): void {
    if (this.#state !== 'showing' && !evenIfBrief) return;
    for (const stream of ['stdout', 'stderr'] as const) if (this.#unfinished[stream]) this.add('\n', stream);
    this.#flush();
  }

  close(): void {
    this.#state = 'closed';
    clearTimeout(this.#timer);
  }

  /** What follows the line that holds `offset`; undefined when that line has not ended. */
  #cutLine(text: string, offset: number): string | undefined {
    const found = LINE_END.exec(text.slice(offset));
    const end = found ? offset + found.index + found[0].length : text.length;
    this.#cutChars += end;
    return found ? text.slice(end) : undefined;
  }

  #tick(): void {
    this.#state = 'showing';
    const costMs = this.#flush();
    const usualMs = this.#shownChars > FLOOD.chars ? FLOOD.pauseMs : PAUSE_MS;
    this.#timer = setTimeout(() => this.#tick(), Math.max(usualMs, costMs * REST_FACTOR));
  }

  /** Gives the milliseconds that it cost. */
  #flush(): number {
    if (!this.#lines && this.#cutChars === 0) return 0;
    const started = performance.now();
    const cut = this.#cutChars > 0 ? `[… ${this.#cutChars} characters cut …]\n` : '';
    const lines = this.#lines;
    [this.#lines, this.#cutChars] = ['', 0];
    this.#shownChars += cut ? PIECE_CHARS : lines.length;
    try {
      this.show(cut + this.hide(plainLines(lines)));
    } catch {
      // Only this piece is lost: the result has the output too.
    }
    return performance.now() - started;
  }
}

/** Of a line that redraws itself, such as a progress bar, the last state is kept. */
function plainLines(text: string): string {
  return splitLines(text)
    .map((line) => stripVTControlCharacters(line).replace(/[\x00-\x08\n\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, ''))
    .map((line) => `${line.split('\r').findLast(Boolean) ?? ''}\n`)
    .join('');
}
