import { headOf, tailOf } from './text.ts';

/** Collects text of any length in bounded memory. It keeps the head and the tail, and announces the cut. */
export class ClippedText {
  readonly #half: number;
  #head = '';
  #tail = '';
  #length = 0;

  constructor(maxChars: number) {
    this.#half = Math.floor(maxChars / 2);
  }

  add(text: string): void {
    const head = this.#length === this.#head.length ? headOf(text, this.#half - this.#head.length) : '';
    this.#head += head;
    this.#tail = tailOf(this.#tail + tailOf(text.slice(head.length), this.#half + 1), this.#half + 1);
    this.#length += text.length;
  }

  toString(): string {
    const cut = this.#length - this.#head.length - this.#tail.length;
    return cut === 0 ? this.#head + this.#tail : `${this.#head}\n[… ${cut} characters cut …]\n${this.#tail}`;
  }
}

export function clip(text: string, maxChars: number): string {
  const clipped = new ClippedText(maxChars);
  clipped.add(text);
  return clipped.toString();
}
