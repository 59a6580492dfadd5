import { unlessAborted } from '../core/async.ts';
import { type Environment, expandVariables } from '../config/environment.ts';
import { isRecord } from '../core/json.ts';
import type { LocalModelSource, ModelPurpose } from '../core/local-endpoint.ts';
import type { Settings } from '../core/settings/index.ts';
import { providerSettings } from '../core/settings/providers.ts';
import { Credentials } from './credentials.ts';
import { Model, type ModelServices } from './model.ts';
import { ModelError } from './model-error.ts';
import { chooseModel, type ModelChoice, modelsOf, normalizeBaseUrl } from './target.ts';

/** A laptop can take minutes to read a long prompt, and says nothing meanwhile. */
const LOCAL_TIMEOUT_SECONDS = 600;

export interface ModelQuery {
  settings: Settings;
  /** `MODEL` or `PROVIDER/MODEL`; the default model when absent. */
  name?: string;
  purpose: ModelPurpose;
  signal: AbortSignal;
}

/** Turns model names into models. */
export class Models {
  readonly #services: ModelServices;
  readonly #firstModels = new Map<string, string>();

  constructor(
    private readonly environment: Environment,
    private readonly local: LocalModelSource,
    log: (message: string) => void,
  ) {
    this.#services = { credentials: new Credentials(environment), log };
  }

  redact(text: string): string {
    return this.#services.credentials.redact(text);
  }

  async resolve(query: ModelQuery): Promise<Model> {
    const choice = chooseModel(query.settings, query.name || undefined);
    const settings = query.settings.providers[choice.provider];
    if (!settings) return this.#localModel(query, choice);
    const { provider } = choice;
    const baseUrl = normalizeBaseUrl(
      expandVariables(settings.baseUrl, this.environment, `providers.${provider}.baseUrl`),
      provider,
    );
    const named = (name: string): Model => {
      const entry = modelsOf(settings).find((listed) => listed.name === name) ?? { name };
      return new Model({ provider, settings, baseUrl, entry }, query.settings, this.#services);
    };
    return named(choice.model ?? (await this.#firstModel(named(''), query.signal)));
  }

  async #firstModel(probe: Model, signal: AbortSignal): Promise<string> {
    const { baseUrl, provider } = probe.target;
    const name = this.#firstModels.get(baseUrl) ?? (await listModels(probe, signal))[0];
    if (!name)
      throw new ModelError(
        'no-model',
        `Provider "${provider}" lists no models; name one in providers.${provider}.models.`,
      );
    this.#firstModels.set(baseUrl, name);
    return name;
  }

  async #localModel({ settings, purpose, signal }: ModelQuery, { provider }: ModelChoice): Promise<Model> {
    const endpoint = await unlessAborted(this.local(purpose), signal);
    if (!endpoint) {
      throw new ModelError(
        'no-model',
        `No model is set up; run "llma setup", or add a provider to ${this.environment.configFile}.`,
      );
    }
    const { baseUrl, apiKey, extraBody, model: name, contextTokens } = endpoint;
    const target = {
      provider,
      baseUrl,
      settings: providerSettings.parse({ baseUrl, apiKey, extraBody }),
      entry: { name, contextTokens },
    };
    const retry = {
      ...settings.retry,
      requestTimeout: Math.max(settings.retry.requestTimeout, LOCAL_TIMEOUT_SECONDS),
    };
    return new Model(target, { ...settings, retry }, this.#services);
  }
}

async function listModels(model: Model, signal: AbortSignal): Promise<string[]> {
  const listing = await model.json('models', signal);
  const entries: unknown[] = isRecord(listing) && Array.isArray(listing.data) ? listing.data : [];
  return entries.flatMap((entry) => (isRecord(entry) && typeof entry.id === 'string' ? entry.id : []));
}
