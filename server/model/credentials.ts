import { type Environment, expandVariables } from '../config/environment.ts';
import { UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import type { ModelTarget } from './target.ts';

const KEY_COMMAND_TIMEOUT_MS = 60_000;

/** Turns a provider's settings into request headers. A key command runs once, until its key is refused. */
export class Credentials {
  readonly #commandKeys = new Map<string, Promise<string>>();
  readonly #secrets = new Set<string>();

  constructor(private readonly environment: Environment) {}

  async headersFor({ provider, settings }: ModelTarget): Promise<Record<string, string>> {
    const expand = (value: string, field: string): string =>
      expandVariables(value, this.environment, `providers.${provider}.${field}`).trim();
    const command = settings.apiKeyCommand;
    const key = settings.apiKey
      ? expand(settings.apiKey, 'apiKey')
      : command && (await this.#keyFrom(command, provider));
    const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
    if (key) this.#secrets.add(key);
    for (const [name, value] of Object.entries(settings.headers)) {
      const expanded = expand(value, `headers.${name}`);
      headers[name.toLowerCase()] = expanded;
      if (/key|token|auth|secret/i.test(name)) this.#secrets.add(expanded.replace(/^Bearer /, ''));
    }
    return headers;
  }

  refused({ settings }: ModelTarget): void {
    this.#commandKeys.delete(settings.apiKeyCommand ?? '');
  }

  /** Removes every key that has been used. Short placeholders such as `ollama` are ordinary words and stay. */
  redact(text: string): string {
    return [...this.#secrets]
      .filter((secret) => secret.length >= 8)
      .reduce((clean, secret) => clean.replaceAll(secret, '[key]'), text);
  }

  #keyFrom(command: string, provider: string): Promise<string> {
    const key = this.#commandKeys.get(command) ?? this.#run(command, provider);
    this.#commandKeys.set(command, key);
    key.catch(() => this.#commandKeys.delete(command));
    return key;
  }

  async #run(command: string, provider: string): Promise<string> {
    const [{ runProgram }, { shellProgram }] = await Promise.all([
      import('../process/run.ts'),
      import('../process/spawn-group.ts'),
    ]);
    const { variables: env, home: cwd } = this.environment;
    const result = await runProgram(shellProgram(command), { env, cwd, timeoutMs: KEY_COMMAND_TIMEOUT_MS });
    const key = result.stdout.trim().split('\n')[0]?.trim();
    if (result.exitCode === 0 && key) return key;
    const cause = result.timedOut
      ? 'it timed out'
      : oneLine(result.stderr, 200) || `exit code ${result.exitCode}`;
    throw new UserError(
      `providers.${provider}.apiKeyCommand gave no key (${cause}); run it in a terminal to see why.`,
    );
  }
}
