import { join } from 'node:path';
import * as z from 'zod';
import { StoredFile } from '../config/stored-file.ts';
import { messageOf } from '../core/errors.ts';
import type { Model } from '../model/model.ts';
import { ModelError } from '../model/model-error.ts';
import type { SharedServices } from '../project/project.ts';

export interface CompletionStatus {
  enabled: boolean;
  state: 'idle' | 'working' | 'off' | 'error';
  model?: string;
  api?: string;
  message?: string;
}

/** Short, since Helix shows one line of it. */
const OFFER = 'No model is set up. Choose the code action "Set up a local model", or run "llma setup".';
const WORKING_AFTER_MS = 150;
const RATE_LIMIT_REST_MS = { usual: 5000, most: 60_000 };

/** What completion is doing and what went wrong, and telling the user so without repeating it. */
export class CompletionActivity {
  model: string | undefined;
  api: string | undefined;
  #slowRequests = 0;
  #fault: string | undefined;
  #restUntil = 0;
  readonly #billed = new Set<string>();

  constructor(
    private readonly shared: SharedServices,
    private readonly onChange: () => void,
  ) {}

  get status(): Omit<CompletionStatus, 'enabled'> {
    const { model, api } = this;
    if (this.#slowRequests > 0) return { state: 'working', model, api };
    return this.#fault ? { state: 'error', model, api, message: this.#fault } : { state: 'idle', model, api };
  }

  /** After a rate limit, typing must not use up the quota that chat needs too. */
  get isResting(): boolean {
    return Date.now() < this.#restUntil;
  }

  /** Shows `work` as activity. A fault is said once, and gives undefined. */
  async track<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
    const before = JSON.stringify(this.status);
    let slow = false;
    const timer = setTimeout(() => {
      slow = true;
      this.#slowRequests++;
      this.onChange();
    }, WORKING_AFTER_MS);
    try {
      const result = await work;
      this.#fault = undefined;
      return result;
    } catch (error) {
      if (!signal.aborted) this.#failed(error);
      return undefined;
    } finally {
      clearTimeout(timer);
      if (slow) this.#slowRequests--;
      if (slow || JSON.stringify(this.status) !== before) this.onChange();
    }
  }

  /** Once for each model, not once for each start of the editor. */
  sayBilled({ id, settings }: Model): void {
    if (this.#billed.has(id)) return;
    this.#billed.add(id);
    const path = join(this.shared.environment.dataDir, 'completion-notices.json');
    const file = new StoredFile(path, 1, z.object({ billed: z.array(z.string()) }));
    const log = (error: unknown): void => this.shared.host.log(messageOf(error));
    try {
      const billed = file.read()?.billed ?? [];
      if (billed.includes(id)) return;
      file.write({ billed: [...billed, id] }).catch(log);
    } catch (error) {
      log(error);
    }
    const orAskLess = settings.autocomplete.manualOnly ? '' : ', or autocomplete.manualOnly to true';
    this.shared.host.notify(
      'info',
      `Completions from ${id} are billed. Set autocomplete.model to a cheaper or local model${orAskLess}.`,
    );
  }

  #failed(error: unknown): void {
    this.#fault = messageOf(error);
    const isModel = error instanceof ModelError;
    if (isModel && error.fault === 'rate-limit') {
      const { usual, most } = RATE_LIMIT_REST_MS;
      this.#restUntil = Date.now() + Math.min(error.response.retryAfterMs ?? usual, most);
    }
    // A provider's words may differ each time, if only by a request id.
    this.shared.notifyOnce(
      'warning',
      this.#fault.startsWith('No model is set up') ? OFFER : this.#fault,
      isModel ? `completion ${this.model} ${error.fault}` : undefined,
    );
  }
}
