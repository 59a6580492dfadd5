import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { oneLine } from '../core/text.ts';
import type { ModelTarget } from './target.ts';

export type ModelFault =
  | 'no-model'
  | 'key'
  | 'unreachable'
  | 'stalled'
  | 'rate-limit'
  | 'server'
  | 'not-found'
  | 'rejected'
  /** The stream ended before the model had finished. */
  | 'cut';

const TRANSIENT: ModelFault[] = ['unreachable', 'stalled', 'rate-limit', 'server', 'cut'];

export class ModelError extends UserError {
  constructor(
    readonly fault: ModelFault,
    message: string,
    /** `detail` is the provider's own words. */
    readonly response: { status?: number; detail?: string; retryAfterMs?: number } = {},
  ) {
    super(message);
  }

  get isTransient(): boolean {
    return TRANSIENT.includes(this.fault);
  }
}

export function httpError(
  target: ModelTarget,
  status: number,
  body: string,
  retryAfterMs?: number,
): ModelError {
  const { provider, entry } = target;
  const detail = detailOf(tryParseJson(body) ?? body);
  const fail = (fault: ModelFault, message: string): ModelError =>
    new ModelError(fault, message, { status, detail, retryAfterMs });
  const said = detail ? `HTTP ${status}: ${detail}` : `HTTP ${status}`;
  if (status === 401 || status === 403) {
    return fail(
      'key',
      `Provider "${provider}" refused the API key (HTTP ${status}); check providers.${provider}.apiKey.`,
    );
  }
  if (status === 429) {
    return fail(
      'rate-limit',
      `Provider "${provider}" reports a rate limit (HTTP 429); wait a moment, check your quota, or switch model.`,
    );
  }
  if (status === 404 || status === 405 || status === 501 || status < 400) {
    return fail(
      'not-found',
      `Provider "${provider}" does not serve "${entry.name}" at this address (${said}); check the model's name and providers.${provider}.baseUrl.`,
    );
  }
  if (status >= 500 || status === 408)
    return fail('server', `Provider "${provider}" failed (${said}); try again, or switch model.`);
  return fail('rejected', `Provider "${provider}" rejected the request (${said}).`);
}

export function networkError({ provider, baseUrl }: ModelTarget, error: unknown): ModelError {
  const { origin } = new URL(baseUrl);
  if (codeOf(error) === 'ETIMEDOUT') {
    return new ModelError(
      'stalled',
      `Provider "${provider}" at ${origin} timed out (${messageOf(error)}); check the server, or raise retry.requestTimeout.`,
    );
  }
  const cause = codeOf(error) ?? messageOf(error);
  return new ModelError(
    'unreachable',
    `Cannot reach provider "${provider}" at ${origin} (${cause}); check that its server is running and that providers.${provider}.baseUrl is right.`,
  );
}

/** An error that arrived inside a response of status 200. */
export function streamError({ provider }: ModelTarget, body: unknown): ModelError {
  const detail = detailOf(body);
  return new ModelError('rejected', `Provider "${provider}" reported an error: ${detail}`, { detail });
}

export function cutError({ provider }: ModelTarget): ModelError {
  return new ModelError(
    'cut',
    `The reply from provider "${provider}" ended before it was finished; try again.`,
  );
}

function detailOf(body: unknown): string {
  if (Array.isArray(body)) return detailOf(body[0]);
  if (!isRecord(body))
    return typeof body === 'string' && !body.trimStart().startsWith('<') ? oneLine(body, 300) : '';
  return detailOf(body.error ?? body.message ?? body.detail ?? JSON.stringify(body));
}
