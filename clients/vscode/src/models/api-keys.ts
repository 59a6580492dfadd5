import type * as vscode from 'vscode';
import { userProviders } from '../settings.ts';

/** Where each keyed provider was defined. Kept outside secret storage, so that a user with no keys meets no keychain prompt. */
type Index = Record<string, 'editor' | 'file'>;

/** Providers' keys, in VS Code's secret storage. */
export class ApiKeys {
  constructor(private readonly context: vscode.ExtensionContext) {}

  has(provider: string): boolean {
    return Object.hasOwn(this.#index, provider);
  }

  /** An empty key removes it. */
  async set(provider: string, key: string): Promise<void> {
    const { globalState, secrets } = this.context;
    const { [provider]: _, ...others } = this.#index;
    const origin = Object.hasOwn(userProviders(), provider) ? 'editor' : 'file';
    await globalState.update('apiKeys', key ? { ...others, [provider]: origin } : others);
    await (key ? secrets.store(`apiKey:${provider}`, key) : secrets.delete(`apiKey:${provider}`));
  }

  /** The keys as dotted settings, but for those whose provider has been removed. */
  async asSettings(): Promise<Record<string, string>> {
    const settings: Record<string, string> = {};
    for (const [provider, origin] of Object.entries(this.#index)) {
      if (origin === 'editor' && !Object.hasOwn(userProviders(), provider)) continue;
      const key = await this.context.secrets.get(`apiKey:${provider}`).then(undefined, () => undefined);
      if (key) settings[`providers.${provider}.apiKey`] = key;
    }
    return settings;
  }

  get #index(): Index {
    return this.context.globalState.get('apiKeys', {});
  }
}
