/** A place in a document. */
export interface Place {
  path: string;
  text: string;
  offset: number;
}

const BEFORE_CHARS = 3000;
const AFTER_CHARS = 600;
const AUTO_CLOSED = /^[)\]}"'`]{0,8}/;

/** Where a suggestion was asked for. It recognises that place again after typing, at a cost that the file's size does not affect. */
export class Origin {
  readonly path: string;
  readonly offset: number;
  readonly #before: string;
  readonly #after: string;

  constructor({ path, text, offset }: Place) {
    this.path = path;
    this.offset = offset;
    // A slice would keep the whole document alive, once for each cached suggestion.
    this.#before = structuredClone(text.slice(Math.max(0, offset - BEFORE_CHARS), offset));
    this.#after = structuredClone(text.slice(offset, offset + AFTER_CHARS));
  }

  /** What was typed here since, and the closers that the editor added. Undefined if anything else nearby changed. */
  typedAt({ path, text, offset }: Place): { typed: string; closers: string } | undefined {
    if (path !== this.path || offset < this.offset || offset - this.offset > BEFORE_CHARS) return undefined;
    // Far quicker than `startsWith`, which V8 runs a character at a time.
    if (text.slice(this.offset - this.#before.length, this.offset) !== this.#before) return undefined;
    const closers = AUTO_CLOSED.exec(text.slice(offset, offset + 8))?.[0] ?? '';
    for (let length = 0; length <= closers.length; length++) {
      if (text.slice(offset + length, offset + length + AFTER_CHARS) === this.#after)
        return { typed: text.slice(this.offset, offset), closers: closers.slice(0, length) };
    }
    return undefined;
  }

  /** What is left of `suggestion` at `place`; undefined when the user has gone another way. */
  remainderAt(place: Place, suggestion: string): string | undefined {
    const { typed, closers = '' } = this.typedAt(place) ?? {};
    if (typed === undefined || !suggestion.startsWith(typed)) return undefined;
    const rest = suggestion.slice(typed.length);
    if (!closers) return rest;
    const end = rest.replace(/[;:,]$/, '');
    return end.endsWith(closers) ? end.slice(0, -closers.length) : undefined;
  }
}
