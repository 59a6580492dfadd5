// One model at one provider: what is known of it, and the connection to it.
import { unlessAborted } from '../core/async.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import type { Settings } from '../core/settings/index.ts';
import { DEFAULT_REQUEST_TIMEOUT, type ProviderKind } from '../core/settings/providers.ts';
import type { Usage } from '../core/usage.ts';
import { isLoopback } from '../net/http.ts';
import type { ModelEvent, WireRequest } from './apis/adapter.ts';
import type { Credentials, KeyMask } from './credentials.ts';
import { QUIRKS, type Quirks } from './quirks.ts';
import type { Ledger } from './ledger.ts';
import { Meter } from './meter.ts';
import { budgetError, ModelError, streamError } from './model-error.ts';
import { parametersIn } from './parameters.ts';
import { costAt, type Listing, listingOf } from './prices.ts';
import { addressOf, type ModelTarget } from './target.ts';
import { isInlineImage } from './tokens.ts';
import { type Exchange, requestJson, streamEvents } from './transport.ts';
import type { RoleRule } from './valid-conversation.ts';

/** What this process has learnt about one model at one address. */
export interface Lessons {
  kind?: ProviderKind;
  /** As the server publishes it. */
  contextTokens?: number;
  /** As an overflow revealed it. */
  overflowTokens?: number;
  /** The model's size, as the server publishes it. */
  parameters?: number;
  /** Optional body fields that the server rejected. */
  refusedFields: Set<string>;
  /** The ways to turn thinking off that it rejected, as JSON. */
  refusedThinking: Set<string>;
  /** The `Echo.prefix` of signed reasoning that it rejected. */
  refusedReasoning: Set<string>;
  roleRules: Set<RoleRule>;
  /** The largest output limit that it takes. */
  outputTokens?: number;
  /** The model thinks though it is asked not to. */
  thinksAnyway?: boolean;
  /** It does so in the text, with no opening mark. */
  thinksUnmarked?: boolean;
  /** It needs tools described in text. */
  lacksTools?: boolean;
  hasParsedCall?: boolean;
  needsResponses?: boolean;
  /** It has reported a cost. */
  charges?: boolean;
  /** From the list of hosted models; null when that does not have it. */
  listing?: Listing | null;
  probe?: { done: Promise<void>; time: number };
}

export interface ModelServices {
  credentials: Credentials;
  ledger: Ledger;
  lessons: Map<string, Lessons>;
  log(message: string): void;
}

/** Fields that never hold the user's text, and must survive a key that is a plain word. */
const VERBATIM_FIELDS = new Set(['model', 'role', 'type', 'url', 'image_url']);
const PROBE_TIMEOUT_MS = 2000;
/** A server on this machine may be restarted with another context size at any time. */
const LOCAL_PROBE_LIFE_MS = 60_000;

/** `chat.ts` and `fill.ts` say what to send. */
export class Model {
  readonly isLocal: boolean;

  constructor(
    readonly target: ModelTarget,
    readonly settings: Settings,
    private readonly services: ModelServices,
    private readonly onUsage?: (usage: Usage) => void,
  ) {
    this.isLocal = isLoopback(new URL(target.baseUrl));
  }

  /** `PROVIDER/MODEL`. */
  get id(): string {
    return `${this.target.provider}/${this.target.entry.name}`;
  }

  /** By its configured price. With none, a model on another machine is taken to cost money. */
  get isPaid(): boolean {
    const { pricing } = this.target.entry;
    return pricing ? pricing.input > 0 || pricing.output > 0 : !this.isLocal || this.lessons.charges === true;
  }

  /** Whether the cost of its requests will be known. */
  get isPriced(): boolean {
    const { listing, charges } = this.lessons;
    return Boolean(this.target.entry.pricing ?? listing ?? charges ?? this.quirks.reportsCost);
  }

  get retries(): number {
    return this.settings.retry.enabled ? this.settings.retry.maxRetries : 0;
  }

  /** A model may think in silence, or read slowly on this machine. A brief request to a service has neither excuse. */
  silenceSeconds(isBrief: boolean): number {
    const { requestTimeout } = this.settings.retry;
    const isHasty = isBrief && !(this.isLocal && this.quirks.selfHosted);
    return isHasty && requestTimeout === DEFAULT_REQUEST_TIMEOUT
      ? LIMITS.briefSilenceSeconds.value
      : requestTimeout;
  }

  /** From the settings and the address; for a server that they do not give away, from `probe()`. */
  get kind(): ProviderKind {
    const { kind, settings } = this.target;
    return settings.kind ?? (kind === 'generic' ? (this.lessons.kind ?? kind) : kind);
  }

  get quirks(): Quirks {
    return QUIRKS[this.kind];
  }

  /** Undefined when unknown. Only a server of the user's own can have less than the settings say. */
  get contextTokens(): number | undefined {
    const { listing, overflowTokens, contextTokens: published = listing?.contextTokens } = this.lessons;
    const configured = this.target.entry.contextTokens;
    const sizes = [configured, configured && !this.isLocal ? undefined : published, overflowTokens];
    const smallest = Math.min(...sizes.map((size) => size ?? Infinity));
    return smallest === Infinity ? undefined : smallest;
  }

  /** From `probe()`, or else from a size in the model's name. Undefined when unknown. */
  get parameters(): number | undefined {
    return this.lessons.parameters ?? parametersIn(this.target.entry.name);
  }

  get lessons(): Lessons {
    const key = `${this.target.baseUrl} ${this.target.entry.name}`;
    const lessons = this.services.lessons.get(key) ?? {
      refusedFields: new Set(),
      refusedThinking: new Set(),
      refusedReasoning: new Set(),
      roleRules: new Set(),
    };
    this.services.lessons.set(key, lessons);
    return lessons;
  }

  /** The same model under other settings. */
  with(settings: Settings): Model {
    return new Model(this.target, settings, this.services, this.onUsage);
  }

  /** The same model, which also tells `onUsage` what each of its requests used. */
  metered(onUsage: (usage: Usage) => void): Model {
    return new Model(this.target, this.settings, this.services, (usage) => {
      this.onUsage?.(usage);
      onUsage(usage);
    });
  }

  /** Learns `kind`, `contextTokens` and `parameters` from the server, by GET requests. It never fails, and its result is kept. */
  probe({ again = false } = {}): Promise<void> {
    const { lessons } = this;
    const age = Date.now() - (lessons.probe?.time ?? 0);
    if (!lessons.probe || again || (this.isLocal && age > LOCAL_PROBE_LIFE_MS))
      lessons.probe = { time: Date.now(), done: this.#probe() };
    return lessons.probe.done;
  }

  /** Learns the price and the context size of a hosted model from the list of them, which takes a moment to load. */
  async lookUp(): Promise<void> {
    const { lessons, target } = this;
    const isKnown = lessons.listing !== undefined || (target.entry.pricing && target.entry.contextTokens);
    if (!isKnown && !this.isLocal && !this.quirks.selfHosted)
      lessons.listing = (await listingOf(target)) ?? null;
  }

  /** The daily budget is checked first, and what was used is counted however the stream ends. */
  async *stream(wire: WireRequest, signal: AbortSignal, isBrief: boolean): AsyncGenerator<ModelEvent> {
    this.#checkBudget();
    const exchange = await this.#exchange(wire.path, signal, isBrief);
    signal.throwIfAborted();
    const merged = { ...(this.#withoutKeys(wire.body) as object), ...this.target.settings.extraBody };
    const body = wire.adapt?.(merged) ?? merged;
    if (this.settings.debug) this.services.log(exchange.redact(`POST ${exchange.url.href} ${forLog(body)}`));
    const meter = new Meter(body);
    let hasStarted = false;
    try {
      for await (const chunk of streamEvents(exchange, body)) {
        hasStarted = true;
        for (const event of wire.read(chunk)) {
          if (event.type === 'failure')
            throw streamError(exchange.target, tryParseJson(this.redact(JSON.stringify(event.body))));
          meter.add(event);
          yield event;
        }
      }
    } catch (error) {
      if (error instanceof ModelError && error.fault === 'key')
        this.services.credentials.refused(this.target);
      throw error;
    } finally {
      // A provider bills the prompt of a request that was given up, too.
      if (hasStarted || signal.aborted) this.#count(meter.usage());
    }
  }

  async json(path: string, signal: AbortSignal, body?: object): Promise<unknown> {
    return requestJson(await this.#exchange(path, signal, true), body);
  }

  redact(text: string): string {
    return this.services.credentials.redact(text);
  }

  /** A key command runs first. Its key would otherwise become known only in the request, as a mark that nothing restores. */
  async maskKeys(texts: readonly string[], signal: AbortSignal): Promise<KeyMask> {
    const { credentials } = this.services;
    await unlessAborted(credentials.headersFor(this.target), signal);
    return credentials.maskFor(texts);
  }

  /** A key may stand in any file, such as the settings themselves, and one provider must not learn another's. */
  #withoutKeys(value: unknown, field = ''): unknown {
    if (typeof value === 'string') return VERBATIM_FIELDS.has(field) ? value : this.redact(value);
    if (Array.isArray(value)) return value.map((item) => this.#withoutKeys(item));
    if (!isRecord(value) || isInlineImage(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, this.#withoutKeys(inner, name)]),
    );
  }

  #checkBudget(): void {
    const limit = this.settings.budget.dailyLimitUsd;
    if (limit !== undefined && this.isPaid && this.services.ledger.todayUsd() >= limit)
      throw budgetError('daily', limit);
  }

  /** The user's own prices come first, then the cost that the provider reports, then the list's prices. */
  #count(used: Usage): void {
    const { lessons, target } = this;
    if (used.costUsd) lessons.charges = true;
    const { pricing } = target.entry;
    const costUsd = pricing ? costAt(pricing, used) : (used.costUsd ?? lessons.listing?.costOf(used));
    if (costUsd) this.services.ledger.add(costUsd, this.id);
    this.onUsage?.(costUsd === undefined ? used : { ...used, costUsd });
  }

  async #probe(): Promise<void> {
    const { probe } = await import('./probe.ts');
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const { lessons } = this;
    const facts = await probe((path) => this.json(path, signal), this.quirks, this.target.entry.name);
    lessons.kind ??= facts.kind;
    lessons.parameters = facts.parameters ?? lessons.parameters;
    if (facts.contextTokens && facts.contextTokens !== lessons.contextTokens)
      Object.assign(lessons, { contextTokens: facts.contextTokens, overflowTokens: undefined });
  }

  async #exchange(path: string, signal: AbortSignal, isBrief: boolean): Promise<Exchange> {
    return {
      target: { ...this.target, kind: this.kind },
      url: addressOf(this.target, path),
      headers: await unlessAborted(this.services.credentials.headersFor(this.target, path), signal),
      idleMs: this.silenceSeconds(isBrief) * 1000,
      signal,
      redact: (text) => this.redact(text),
    };
  }
}

function forLog(body: object): string {
  return JSON.stringify(body, (_, value) =>
    isInlineImage(value) || (typeof value === 'string' && value.startsWith('data:image/'))
      ? '[image]'
      : value,
  );
}
