import type { Settings } from '../core/settings/index.ts';
import { isLoopback } from '../net/http.ts';
import type { Credentials } from './credentials.ts';
import { ModelError } from './model-error.ts';
import type { ModelTarget } from './target.ts';
import { type Exchange, requestJson, streamEvents } from './transport.ts';

export interface ModelServices {
  credentials: Credentials;
  log(message: string): void;
}

/** One model at one provider, and the connection to it. `chat.ts` and `fill.ts` say what to send. */
export class Model {
  constructor(
    readonly target: ModelTarget,
    readonly settings: Settings,
    private readonly services: ModelServices,
  ) {}

  /** `PROVIDER/MODEL`. */
  get id(): string {
    return `${this.target.provider}/${this.target.entry.name}`;
  }

  get isLocal(): boolean {
    return isLoopback(new URL(this.target.baseUrl));
  }

  get retries(): number {
    return this.settings.retry.enabled ? this.settings.retry.maxRetries : 0;
  }

  /** `path` is relative to the base URL, so `../infill` reaches beside `/v1`. */
  async *stream(path: string, body: object, signal: AbortSignal): AsyncGenerator {
    const exchange = await this.#exchange(path, signal);
    const merged = { ...body, ...this.target.settings.extraBody };
    if (this.settings.debug)
      this.services.log(exchange.redact(`POST ${exchange.url.href} ${JSON.stringify(merged)}`));
    try {
      yield* streamEvents(exchange, merged);
    } catch (error) {
      if (error instanceof ModelError && error.fault === 'key')
        this.services.credentials.refused(this.target);
      throw error;
    }
  }

  async json(path: string, signal: AbortSignal, body?: object): Promise<unknown> {
    return requestJson(await this.#exchange(path, signal), body);
  }

  async #exchange(path: string, signal: AbortSignal): Promise<Exchange> {
    const { credentials } = this.services;
    const base = new URL(this.target.baseUrl);
    const url = new URL(path, `${base.origin}${base.pathname.replace(/\/$/, '')}/`);
    url.search ||= base.search;
    return {
      target: this.target,
      url,
      headers: await credentials.headersFor(this.target),
      idleMs: this.settings.retry.requestTimeout * 1000,
      signal,
      redact: (text) => credentials.redact(text),
    };
  }
}
