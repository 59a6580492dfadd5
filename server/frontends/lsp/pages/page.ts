import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../../core/async.ts';
import type { TextEdit } from '../../../core/text.ts';
import { DIVIDER, draftStart, headEdits, headFor } from './layout.ts';

/** A page as an editor holds it at one moment. */
export interface PageView {
  text: string;
  /** A versioned edit. False when the editor refuses it; true proves nothing. */
  edit(edits: TextEdit[]): Promise<boolean>;
  /** Replaces the page's diagnostic. */
  mark(mark: PageMark | undefined): void;
}

export interface PageMark {
  offset: number;
  message: string;
}

export interface PageContent {
  body: string;
  /** A part of `body` that waits for the user. */
  attention?: { text: string; message: string };
}

/** Each edit is an undo step in the editor, so a stream is sent in batches. */
const BATCH_MS = 80;
const ECHO_WAIT_MS = 1000;
const TYPING_PAUSE_MS = 250;
/** The user has just acted, and may begin to type any moment. */
const SETTLE_MS = 120;
const MOST_REFUSALS = 5;

/** One Markdown file, kept equal to what `render` gives. Each edit is worked out from the editor's own text. */
export class Page {
  #view: PageView | undefined;
  /** A draft that has been sent, and is still to be cleared away. */
  #taken: string | undefined;
  #isStale = false;
  #drawnAt = 0;
  #syncing: Promise<void> | undefined;
  #wake = (): void => undefined;
  readonly #written = new Set(['', DIVIDER]);
  /** Each line that has stood just above the divider. */
  readonly #lastLines = new Set<string>();
  readonly #isOwn = (line: string): boolean => this.#written.has(line);

  constructor(
    readonly path: string,
    private readonly render: () => PageContent,
  ) {}

  get isOpen(): boolean {
    return this.#view !== undefined;
  }

  /** Whether this text has reached the editor. */
  shows(text: string): boolean {
    return this.#view?.text.includes(headFor(text).slice(0, text.length)) ?? false;
  }

  /** Before showing the page. An open one is never written to the disk: editors take that for someone else's change. */
  async prepare(): Promise<{ lastLine: number }> {
    if (this.#view) await within(SETTLE_MS, this.#syncing ?? Promise.resolve());
    const text = this.#view?.text ?? this.#writeFile();
    return { lastLine: text.replace(/\n$/, '').split('\n').length - 1 };
  }

  /** Typing starts no repair: that would fight the user's undo. */
  observe(view: PageView | undefined): void {
    const opens = view && !this.#view;
    this.#view = view;
    if (this.#taken && !this.#rawDraft(view?.text ?? '').startsWith(this.#taken)) this.#taken = undefined;
    this.#wake();
    if (opens || this.#isStale) this.refresh();
  }

  /** What the user has typed and not sent, in `text` up to `end`. */
  draft(text = this.#view?.text ?? '', end = text.length): string {
    const raw = text.slice(this.#draftStart(text), end);
    return (this.#taken && raw.startsWith(this.#taken) ? raw.slice(this.#taken.length) : raw).replaceAll(
      '\r\n',
      '\n',
    );
  }

  /** Clears away the draft in `text`. Whatever was typed after it stays. */
  clearDraft(text: string): void {
    const taken = this.#rawDraft(text).replace(/\r?\n$/, '');
    if (taken && this.#rawDraft(this.#view?.text ?? '').startsWith(taken)) this.#taken = taken;
    this.refresh();
  }

  refresh(): void {
    this.#isStale = true;
    this.#syncing ??= this.#sync().finally(() => {
      this.#syncing = undefined;
    });
  }

  /** A draft that the user saved before closing the page is still there. */
  #writeFile(): string {
    const draft = existsSync(this.path) ? this.draft(readFileSync(this.path, 'utf8')) : '';
    const text = this.#head(this.render().body) + (draft || '\n');
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    writeFileSync(this.path, text, { mode: 0o600 });
    return text;
  }

  async #sync(): Promise<void> {
    for (let refusals = 0; this.#isStale && refusals < MOST_REFUSALS; ) {
      await sleep(Math.max(0, this.#drawnAt + BATCH_MS - Date.now()));
      const view = this.#view;
      if (!view) return;
      this.#isStale = false;
      this.#drawnAt = Date.now();
      const { body, attention } = this.render();
      const edits = this.#editsFor(view.text, body);
      if (edits.length > 0 && !(await this.#deliver(view, edits))) {
        this.#isStale = true;
        refusals = this.#view === view ? refusals + 1 : 0;
        continue;
      }
      const offset = attention ? (this.#view?.text.lastIndexOf(attention.text) ?? -1) : -1;
      this.#view?.mark(attention && offset >= 0 ? { offset, message: attention.message } : undefined);
    }
  }

  #editsFor(text: string, body: string): TextEdit[] {
    const start = this.#draftStart(text);
    const edits = headEdits(text.slice(0, start), this.#head(body), this.#isOwn);
    return this.#taken ? [...edits, { start, end: start + this.#taken.length, text: '' }] : edits;
  }

  /** True once the editor has echoed a change to the server's part. */
  async #deliver(view: PageView, edits: TextEdit[]): Promise<boolean> {
    const touched = view.text.slice(0, Math.max(edits.at(-1)?.end ?? 0, this.#draftStart(view.text)));
    const hasArrived = (): boolean => !this.#view?.text.startsWith(touched);
    if (await view.edit(edits)) {
      // Some editors report changes only when typing pauses. Sending the edit again before then could double it.
      while (this.#view === view) await this.#nextChange();
      const deadline = Date.now() + ECHO_WAIT_MS;
      while (!hasArrived() && Date.now() < deadline) await within(deadline - Date.now(), this.#nextChange());
      if (hasArrived()) {
        // The change may have been typing in the server's part instead.
        this.#isStale = true;
        return true;
      }
      // This editor drops edits while the user types, and may say so each time.
      while (await within(TYPING_PAUSE_MS, this.#nextChange()));
    }
    return false;
  }

  #nextChange(): Promise<true> {
    return new Promise((resolve) => {
      this.#wake = () => resolve(true);
    });
  }

  #head(body: string): string {
    const head = headFor(body);
    for (const line of head.split('\n')) this.#written.add(line);
    this.#lastLines.add(body.slice(body.lastIndexOf('\n') + 1));
    return head;
  }

  #draftStart(text: string): number {
    return draftStart(text, this.#isOwn, (line) => this.#lastLines.has(line));
  }

  #rawDraft(text: string): string {
    return text.slice(this.#draftStart(text));
  }
}
