// Turns model names into models.
import { type Environment, expandVariables, lacksVariables } from '../config/environment.ts';
import { unlessAborted, within } from '../core/async.ts';
import type { LocalModelSource, ModelPurpose } from '../core/local-endpoint.ts';
import type { Settings } from '../core/settings/index.ts';
import {
  DEFAULT_REQUEST_TIMEOUT,
  type ModelEntry,
  type ProviderSettings,
  providerSettings,
} from '../core/settings/providers.ts';
import { Credentials } from './credentials.ts';
import { detectKind, QUIRKS } from './quirks.ts';
import { Ledger } from './ledger.ts';
import { Model, type ModelServices } from './model.ts';
import { httpError, ModelError } from './model-error.ts';
import {
  chooseModel,
  firstForChat,
  type ModelChoice,
  type ModelTarget,
  modelsOf,
  normalizeBaseUrl,
} from './target.ts';

/** The user's message is not saved meanwhile. */
const KEY_PATIENCE_MS = 10_000;

export interface ModelQuery {
  settings: Settings;
  /** `MODEL` or `PROVIDER/MODEL`; the default model when absent. */
  name?: string;
  purpose: ModelPurpose;
  signal: AbortSignal;
}

export class Models {
  readonly #services: ModelServices;
  readonly #learnt = new WeakSet<Settings>();
  readonly #firstModels = new Map<string, string>();
  #hasAskedShell = false;
  #lastTarget: { written: string; target: ModelTarget } | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly local: LocalModelSource,
    log: (message: string) => void,
  ) {
    this.#services = {
      credentials: new Credentials(environment),
      ledger: new Ledger(environment.dataDir),
      lessons: new Map(),
      log,
    };
  }

  redact(text: string): string {
    return this.#services.credentials.redact(text);
  }

  /** Lets `redact` remove the keys in these settings, whether or not their providers are ever used. */
  learnKeys(settings: Settings): void {
    if (this.#learnt.has(settings)) return;
    this.#learnt.add(settings);
    for (const provider of Object.values(settings.providers)) this.#services.credentials.learn(provider);
  }

  /** `learnKeys`, with the keys that only the login shell has. That is asked once, however many providers lack theirs. */
  async findKeys(settings: Settings): Promise<void> {
    if (!this.#hasAskedShell) {
      for (const provider of Object.keys(settings.providers)) await this.#findVariables(settings, provider);
    }
    this.learnKeys(settings);
  }

  /**
   * Runs the key command of the provider that serves this model, so that `redact` knows the key before anything
   * is logged. Other providers' commands are left alone: one may ask the user for a password.
   */
  async fetchKey(settings: Settings, name: string | undefined, signal: AbortSignal): Promise<void> {
    try {
      const { provider } = chooseModel(settings, name || undefined);
      const known = settings.providers[provider];
      if (!known) return;
      const learnt = this.#services.credentials.learnFromCommand(provider, known);
      await within(KEY_PATIENCE_MS, unlessAborted(learnt, signal));
    } catch {
      // The request meets the same fault, and reports it.
    }
  }

  /** What today's priced requests have cost, in every llma process. */
  spentTodayUsd(): number {
    return this.#services.ledger.todayUsd();
  }

  async resolve(query: ModelQuery): Promise<Model> {
    const { settings, signal } = query;
    const choice = chooseModel(settings, query.name || undefined);
    const { provider } = choice;
    if (!settings.providers[provider]) return this.#localModel(query, choice);
    await this.#findVariables(settings, provider, signal);
    const name = choice.model || (await this.#firstModel(this.#modelAt(settings, provider, ''), signal));
    const model = this.#modelAt(settings, provider, name);
    // Ghost text has no use for the list's 17 MiB, unless a budget counts it.
    if (query.purpose === 'chat' || settings.budget.dailyLimitUsd !== undefined) await model.lookUp();
    return model;
  }

  /** The models that a configured provider says it has. */
  async listAt(settings: Settings, provider: string, signal: AbortSignal): Promise<ModelEntry[]> {
    await this.#findVariables(settings, provider, signal);
    return listModels(this.#modelAt(settings, provider, ''), signal);
  }

  async #findVariables(
    settings: Settings,
    provider: string,
    signal = new AbortController().signal,
  ): Promise<void> {
    const { baseUrl, apiKey, headers } = settings.providers[provider] ?? {};
    if (!lacksVariables([baseUrl, apiKey, headers], this.environment)) return;
    await unlessAborted((await import('../process/login-shell.ts')).askLoginShell(this.environment), signal);
    this.#hasAskedShell = true;
    this.#learnt.delete(settings);
  }

  #modelAt(all: Settings, provider: string, name: string): Model {
    this.learnKeys(all);
    const settings = all.providers[provider] as ProviderSettings;
    const written = expandVariables(settings.baseUrl, this.environment, `providers.${provider}.baseUrl`);
    // Ghost text asks for the same model at every key.
    const last = this.#lastTarget;
    const isSame =
      last?.written === written && last.target.settings === settings && last.target.entry.name === name;
    const target = isSame ? last.target : targetOf(provider, settings, written, name);
    this.#lastTarget = { written, target };
    return new Model(target, all, this.#services);
  }

  async #firstModel(probe: Model, signal: AbortSignal): Promise<string> {
    const { baseUrl, provider } = probe.target;
    const name = this.#firstModels.get(baseUrl) ?? firstForChat(await listModels(probe, signal))?.name;
    if (!name)
      throw new ModelError(
        'no-model',
        `Provider "${provider}" lists no models; name one in providers.${provider}.models.`,
      );
    this.#firstModels.set(baseUrl, name);
    return name;
  }

  async #localModel({ settings, purpose, signal }: ModelQuery, { provider }: ModelChoice): Promise<Model> {
    this.learnKeys(settings);
    const endpoint = await this.local(purpose, signal);
    if (!endpoint) {
      throw new ModelError(
        'no-model',
        `No model is set up; run "llma setup", or add a provider to ${this.environment.configFile}.`,
      );
    }
    const { baseUrl, apiKey, extraBody, model: name, contextTokens } = endpoint;
    const target = {
      provider,
      kind: detectKind(baseUrl),
      baseUrl,
      settings: providerSettings.parse({ baseUrl, apiKey, extraBody }),
      entry: { name, contextTokens, pricing: { input: 0, output: 0 } },
    };
    // A laptop can take minutes to read a long prompt, and says nothing meanwhile.
    const retry = {
      ...settings.retry,
      requestTimeout: Math.max(settings.retry.requestTimeout, DEFAULT_REQUEST_TIMEOUT),
    };
    return new Model(target, { ...settings, retry }, this.#services);
  }
}

async function listModels(model: Model, signal: AbortSignal): Promise<ModelEntry[]> {
  const { modelsIn } = await import('./probe.ts');
  const listed = modelsIn(await model.json('models', signal));
  if (!listed) throw httpError(model.target, 200, 'the answer is not a list of models');
  return listed;
}

function targetOf(provider: string, settings: ProviderSettings, written: string, name: string): ModelTarget {
  const address = normalizeBaseUrl(written, provider);
  const kind = settings.kind ?? detectKind(address, provider, name);
  const baseUrl = /^https?:\/\/[^/?]+$/i.test(address) ? address + (QUIRKS[kind].basePath ?? '') : address;
  const entry = modelsOf(settings).find((listed) => listed.name === name) ?? { name };
  return { provider, kind, settings, baseUrl, entry };
}
