import type { ChatDelta } from './messages.ts';

const OPEN = '<think>';
const CLOSE = '</think>';

/**
 * Separates reasoning that a server left at the start of the answer, in tags that may be split between chunks.
 * A tag anywhere else is ordinary text: the answer may be about such tags.
 */
export class ThinkTags {
  #state: 'start' | 'thinking' | 'after' | 'answer' = 'start';
  #held = '';

  add(piece: string): ChatDelta[] {
    const text = this.#held + piece;
    this.#held = '';
    if (this.#state === 'thinking') return this.#think(text);
    const trimmed = text.trimStart();
    if (this.#state === 'start' && trimmed.startsWith(OPEN)) {
      this.#state = 'thinking';
      return this.#think(trimmed.slice(OPEN.length));
    }
    const undecided =
      this.#state === 'start' ? OPEN.startsWith(trimmed) : this.#state === 'after' && !trimmed;
    if (undecided) {
      this.#held = text;
      return [];
    }
    const answer = this.#state === 'after' ? text.replace(/^\s*\n/, '') : text;
    this.#state = 'answer';
    return [{ type: 'text', text: answer }];
  }

  /** What was held back in case it began a tag. */
  flush(): ChatDelta[] {
    const text = this.#held;
    this.#held = '';
    return this.#state === 'after' ? [] : [{ type: this.#state === 'thinking' ? 'reasoning' : 'text', text }];
  }

  #think(text: string): ChatDelta[] {
    const end = text.indexOf(CLOSE);
    if (end !== -1) {
      this.#state = 'after';
      return [{ type: 'reasoning', text: text.slice(0, end) }, ...this.add(text.slice(end + CLOSE.length))];
    }
    const tag = text.lastIndexOf('<');
    if (tag !== -1 && CLOSE.startsWith(text.slice(tag))) this.#held = text.slice(tag);
    return [{ type: 'reasoning', text: text.slice(0, text.length - this.#held.length) }];
  }
}

/** Some chat templates write the opening tag themselves, so the reply has only the closing one, on a line of its own. */
export function withoutUnopenedThinking(text: string): string {
  const end = /^<\/think>[ \t]*\r?\n(\s*\n)?/m.exec(text);
  if (!end || /<think>|```/.test(text.slice(0, end.index))) return text;
  return text.slice(end.index + end[0].length);
}
