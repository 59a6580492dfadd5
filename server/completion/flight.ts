import { type LineEnding, withLineEnding } from '../core/text.ts';
import type { FillApi, FillEnd } from '../model/fill.ts';
import type { RoutedListener } from '../model/fill-routes.ts';
import { clean } from './clean.ts';
import type { Origin, Place } from './origin.ts';
import type { Site } from './site.ts';

/** Editors cancel a request just before they send the next key's, which may want the same stream. */
const GRACE_MS = 50;
/** A server that ignores the token limit is not read for ever. */
const MAX_REPLY_CHARS = 32_000;

/** One running request to the model. It outlives the editor's request for as long as the keys agree with it. */
export class Flight {
  /** The whole suggestion, with the document's line endings; undefined when the stream was closed first. */
  readonly result: Promise<string | undefined>;
  readonly #connection = new AbortController();
  #reply = '';
  #api: FillApi = 'infill';
  /** The text that the user has typed since the origin. */
  #typed = '';
  #joinedByKey = false;
  #hasEnded = false;
  #waiters = 0;
  #grace: NodeJS.Timeout | undefined;
  #settle: (text: string | undefined) => void = () => undefined;

  constructor(
    readonly origin: Origin,
    private readonly site: Site,
    private readonly ending: LineEnding,
    stream: (listener: RoutedListener) => Promise<FillEnd>,
  ) {
    this.result = new Promise((resolve, reject) => {
      this.#settle = resolve;
      stream({ signal: this.#connection.signal, onText: (text, api) => this.#add(text, api) }).then((end) => {
        this.#hasEnded = true;
        resolve(this.#cleaned(end).text);
      }, reject);
    });
  }

  /** Follows the user to `place` if what they typed agrees with the stream so far. */
  follow(place: Place): boolean {
    const typed = this.origin.typedAt(place)?.typed;
    if (typed === undefined || this.#connection.signal.aborted) return false;
    const { text } = this.#cleaned();
    if (typed !== '' && (text === '' || !agree(text, typed))) return false;
    this.#typed = typed;
    this.#joinedByKey = true;
    clearTimeout(this.#grace);
    return true;
  }

  /** Keeps the stream open until the returned function is called. */
  hold(): () => void {
    this.#waiters++;
    this.#joinedByKey = false;
    return () => {
      if (--this.#waiters === 0 && !this.#joinedByKey && !this.#hasEnded)
        this.#grace = setTimeout(() => this.close(), GRACE_MS).unref();
    };
  }

  close(): void {
    this.#settle(undefined);
    this.#connection.abort();
  }

  #add(text: string, api: FillApi): void {
    this.#reply += text;
    this.#api = api;
    if (!this.#typed && !/[\n>\]]/.test(text) && this.#reply.length < MAX_REPLY_CHARS) return;
    const cleaned = this.#cleaned(this.#reply.length < MAX_REPLY_CHARS ? undefined : 'cut');
    if (cleaned.whole) this.#settle(cleaned.text);
    // After the answer has gone out, and the rest of a response that is already here has been read.
    if (cleaned.whole) setImmediate(() => this.close());
    else if (!agree(cleaned.text, this.#typed)) this.close();
  }

  #cleaned(end?: FillEnd): { text: string; whole: boolean } {
    const { text, whole } = clean(this.#reply, this.site, this.#api, end);
    return { text: withLineEnding(text, this.ending), whole };
  }
}

function agree(streamed: string, typed: string): boolean {
  return streamed.startsWith(typed) || typed.startsWith(streamed);
}
