// Turns a place in a document into a suggestion, with as few requests as it can.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Note } from '../context/cursor-note.ts';
import { unlessAborted } from '../core/async.ts';
import { isMarkdown } from '../core/languages.ts';
import type { Settings } from '../core/settings/index.ts';
import { indentOf, lineEndAt, lineEndingOf, lineStartAt, type TextEdit } from '../core/text.ts';
import { type FillApi, kindOf } from '../model/fill.ts';
import type { FillRequest, Snippet } from '../model/fill-prompts.ts';
import { FillRoutes } from '../model/fill-routes.ts';
import { QUIRKS } from '../model/quirks.ts';
import type { Model } from '../model/model.ts';
import { grammarOf } from '../syntax/grammars.ts';
import { breaksSyntax, copiesOmission, isInsideWord, repeatsItself } from './worth.ts';
import { Flight } from './flight.ts';
import { type KeylessContext, withoutKeys } from './keyless.ts';
import { Notes } from './notes.ts';
import { Origin, type Place } from './origin.ts';
import { Rhythm } from './rhythm.ts';
import { openedUp, siteOf } from './site.ts';
import { WINDOW_SIZES, type Window, windowAt } from './window.ts';

export interface CompletionQuery extends Place {
  name: string;
  languageId: string;
  trigger: 'invoked' | 'automatic';
  fetchesAhead: boolean;
  /** For a notebook's cell: the code above it. */
  lead?: string;
  /** A suggestion is reused only under the very settings that it was made with. */
  settings: Settings;
  /** These are called only when the model has to be asked. */
  model(): Promise<Model>;
  snippets(): Promise<readonly Snippet[]>;
  quoteTest(): (name: string) => boolean;
  /** What the cursor's line needs, given all that the prompt shows. */
  note(shown: string): Promise<Note | undefined>;
}

export interface Suggestion {
  /** The same for as long as the user types through it. */
  id: string;
  /** What is left to insert at the cursor. */
  text: string;
  model: string;
}

interface Remembered extends Suggestion {
  origin: Origin;
  settings: Settings;
}

const CACHED_SUGGESTIONS = 64;
const MAX_TOKENS = { line: 64, statement: 256, block: 256 };

/** Turns a place into a suggestion: from the cache, else from the running stream, else by a new request. */
export class CompletionEngine {
  readonly #routes = new FillRoutes();
  readonly #rhythm = new Rhythm();
  readonly #cache: Remembered[] = [];
  readonly #windowStarts = new Map<string, number>();
  /** `isOnTheWay` is set for a request ahead: whether a place lies in the suggestion that leads there. */
  #running: { flight: Flight; settings: Settings; isOnTheWay?: (place: Place) => boolean } | undefined;
  #fetchedAfter: string | undefined;
  #stops = 0;
  readonly #notes = new Notes();
  #warming: AbortController | undefined;
  #count = 0;

  async suggest(query: CompletionQuery, signal: AbortSignal): Promise<Suggestion | undefined> {
    const suggestion = await this.#find(query, signal);
    if (suggestion && query.fetchesAhead && this.#fetchedAfter !== suggestion.id) {
      this.#fetchedAfter = suggestion.id;
      // After the answer has gone out. A fault shows in the next real request.
      setImmediate(() => void this.#fetchAhead(query, suggestion.text).catch(() => undefined));
    }
    return suggestion;
  }

  async #find(query: CompletionQuery, signal: AbortSignal): Promise<Suggestion | undefined> {
    const cached = this.#cached(query);
    if (cached?.text || (cached && query.trigger === 'automatic')) return cached.text ? cached : undefined;
    const running = this.#running;
    if (running?.settings === query.settings && running.flight.follow(query)) {
      await waitFor(running.flight, signal);
      const joined = this.#cached(query);
      if (joined) return joined.text ? joined : undefined;
    }
    this.stop();
    if (query.trigger === 'automatic' && isInsideWord(query.text, query.offset)) return undefined;
    const model = await query.model();
    if (query.trigger === 'automatic') await this.#pause(model, signal);
    const snippets = await query.snippets();
    signal.throwIfAborted();
    const window = this.#window(model, query);
    const context = await withoutKeys(
      model,
      window,
      await this.#noted(window, query, snippets),
      snippets,
      signal,
    );
    signal.throwIfAborted();
    if (!context) return undefined;
    await waitFor(this.#launch(model, query, context), signal);
    const made = this.#cached(query);
    return made?.text ? made : undefined;
  }

  /** `text` is the document after `edit`. A stream that the key contradicts is closed at once. */
  typed(path: string, text: string, edit: TextEdit): void {
    this.#rhythm.key(performance.now());
    const start = this.#windowStarts.get(path);
    if (start !== undefined && edit.start < start) {
      if (edit.end > start) this.#windowStarts.delete(path);
      else this.#windowStarts.set(path, start + edit.text.length - (edit.end - edit.start));
    }
    const flight = this.#running?.flight;
    if (flight?.origin.path !== path) return;
    const end = edit.start + edit.text.length;
    // The cursor is one short of the end when the editor has closed a bracket.
    const places = [end, end - 1].map((offset) => ({ path, text, offset }));
    if (!places.some((place) => flight.follow(place) || this.#running?.isOnTheWay?.(place))) this.stop();
  }

  /** Has a local server read the prompt before it is needed. Any real request interrupts this. */
  async warm(model: Model, place: Place & { name: string }, snippets: readonly Snippet[]): Promise<void> {
    if (this.#running) return;
    this.#warming?.abort();
    this.#warming = new AbortController();
    const { signal } = this.#warming;
    if (!(await isFreeToAsk(model, signal))) return;
    const window = this.#window(model, place);
    const context = await withoutKeys(model, window, window.prefix, snippets, signal);
    if (!context) return;
    const request = { ...context.shown, name: place.name, maxTokens: 1 };
    await this.#routes.fill(model, request, { signal, onText: () => undefined });
  }

  apiOf(model: Model): FillApi | undefined {
    return this.#routes.apiOf(model);
  }

  closed(path: string): void {
    this.#windowStarts.delete(path);
    if (this.#running?.flight.origin.path === path) this.stop();
  }

  stop(): void {
    this.#stops++;
    this.#running?.flight.close();
    this.#warming?.abort();
    this.#running = this.#warming = undefined;
  }

  /** Asks a local model what follows `accepted`: on the same line, and failing that on a new one. */
  async #fetchAhead(query: CompletionQuery, accepted: string): Promise<void> {
    const { text, offset, settings } = query;
    let stops = this.#stops;
    const model = await query.model();
    if (text.slice(offset, lineEndAt(text, offset)).trim()) return;
    if (!(await isFreeToAsk(model, AbortSignal.timeout(5000)))) return;
    const line = (text.slice(lineStartAt(text, offset), offset) + accepted).split('\n').at(-1) ?? '';
    const steps = [
      ...(settings.autocomplete.singleLine ? [] : [accepted]),
      accepted + lineEndingOf(text) + indentOf(line),
    ];
    const from = new Origin(query);
    for (const typed of steps) {
      const place = {
        ...query,
        text: text.slice(0, offset) + typed + text.slice(offset),
        offset: offset + typed.length,
      };
      if (!this.#cached(place)) {
        const [window, snippets] = [this.#window(model, place), await query.snippets()];
        const prefix = settings.autocomplete.otherFiles
          ? this.#notes.keptIn(window, query.name, query.quoteTest())
          : window.prefix;
        const context = await withoutKeys(model, window, prefix, snippets, AbortSignal.timeout(5000));
        if (!context || this.#stops !== stops || this.#running) return;
        const flight = this.#launch(model, { ...place, trigger: 'automatic' }, context);
        this.#running = { flight, settings, isOnTheWay: (now) => from.remainderAt(now, typed) !== undefined };
        stops = this.#stops;
        await flight.result;
      }
      if (this.#cached(place)?.text !== '') return;
    }
  }

  /** An empty text means that the model had nothing to say at this very place. */
  #cached(query: CompletionQuery): Suggestion | undefined {
    for (const { id, text, model, origin, settings } of this.#cache) {
      const rest = settings === query.settings ? origin.remainderAt(query, text) : undefined;
      if (rest || (rest === '' && text === '')) return { id, text: rest, model };
    }
    return undefined;
  }

  async #pause(model: Model, signal: AbortSignal): Promise<void> {
    const { debounceMs } = model.settings.autocomplete;
    const ms = debounceMs === 'auto' ? this.#rhythm.waitMs(model.isPaid, performance.now()) : debounceMs;
    if (ms > 0) await sleep(ms, undefined, { signal });
  }

  #launch(model: Model, query: CompletionQuery, { shown, written, copiesMark }: KeylessContext): Flight {
    this.stop();
    const { name, languageId, settings } = query;
    const { singleLine } = settings.autocomplete;
    const site = siteOf(written, { markdown: isMarkdown(name, languageId), singleLine });
    // Before a closing bracket, a callback may take several lines.
    const isBracketed = !singleLine && /^\s*[)\]]/.test(site.after);
    const maxTokens = MAX_TOKENS[isBracketed ? 'block' : (openedUp(site) ?? site).extent];
    const request: FillRequest = { ...shown, name, maxTokens };
    const origin = new Origin(query);
    const flight = new Flight(origin, site, lineEndingOf(query.text), (listener) =>
      this.#routes.fill(model, request, listener),
    );
    const land = (reply?: string): void => {
      if (this.#running?.flight === flight) this.#running = undefined;
      if (reply === undefined) return;
      const isUseless =
        copiesMark(reply) ||
        copiesOmission(reply, site, shown.snippets) ||
        (grammarOf(name) && breaksSyntax(reply, site)) ||
        (query.trigger === 'automatic' && repeatsItself(reply, site));
      const text = isUseless ? '' : reply;
      this.#cache.unshift({ id: `c${++this.#count}`, text, model: model.id, origin, settings });
      this.#cache.splice(CACHED_SUGGESTIONS);
    };
    flight.result.then(land, () => land());
    this.#running = { flight, settings };
    return flight;
  }

  async #noted(window: Window, query: CompletionQuery, snippets: readonly Snippet[]): Promise<string> {
    if (!query.settings.autocomplete.otherFiles) return window.prefix;
    const prefix = this.#notes.keptIn(window, query.name, query.quoteTest());
    const note = await query.note([...snippets.map(({ text }) => text), prefix, window.suffix].join('\n'));
    return note ? this.#notes.added(window, query.name, note) : prefix;
  }

  #window(model: Model, { path, text, offset, lead }: Place & { lead?: string }): Window {
    const size = model.isLocal ? WINDOW_SIZES.local : WINDOW_SIZES.remote;
    const window = windowAt(text, offset, size, this.#windowStarts.get(path));
    this.#windowStarts.set(path, window.start);
    if (!lead || window.start > 0) return window;
    return { ...window, prefix: windowAt(lead, lead.length, size).prefix + window.prefix };
  }
}

/** Whether requests that the user has not made cost nothing. A server on this machine may be a proxy to a paid one. */
async function isFreeToAsk(model: Model, signal: AbortSignal): Promise<boolean> {
  return model.isLocal && !model.isPaid && QUIRKS[await kindOf(model, signal)].selfHosted === true;
}

async function waitFor(flight: Flight, signal: AbortSignal): Promise<void> {
  const release = flight.hold();
  try {
    await unlessAborted(flight.result, signal);
  } finally {
    release();
  }
}
