import type { ModelEntry } from '../core/settings/providers.ts';
import type { Usage } from '../core/usage.ts';
import { estimateBody } from './tokens.ts';

interface WireUsage {
  prompt_tokens?: number;
  input_tokens?: number;
  completion_tokens?: number;
  output_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
  input_tokens_details?: { cached_tokens?: number } | null;
}

/** A chunk of any API that llma streams from. */
interface Chunk {
  usage?: WireUsage | null;
  x_groq?: { usage?: WireUsage };
  response?: string | { usage?: WireUsage | null };
  timings?: { cache_n?: number; prompt_n?: number; predicted_n?: number };
  choices?: { text?: string; delta?: object; message?: object }[];
  content?: string;
  delta?: string;
}

/** Counts what one request used: as the provider reports it, else by estimate. */
export class Meter {
  /** Something has arrived, so the provider has begun to work. */
  started = false;
  #reported: WireUsage | undefined;
  #timings: Chunk['timings'];
  #outputTokens = 0;

  constructor(private readonly body: object) {}

  add(value: unknown): void {
    const chunk = (value ?? {}) as Chunk;
    const { response } = chunk;
    const choice = chunk.choices?.[0];
    this.started = true;
    // The last value counts: some providers send a running total with every chunk.
    this.#reported =
      chunk.usage ??
      chunk.x_groq?.usage ??
      (typeof response === 'object' ? response?.usage : undefined) ??
      this.#reported;
    this.#timings = chunk.timings ?? this.#timings;
    const output = choice?.delta ?? choice?.message ?? choice?.text ?? chunk.content ?? chunk.delta;
    // Ollama repeats the role in every chunk.
    const written = typeof output === 'object' ? { ...output, role: undefined } : output;
    this.#outputTokens += estimateBody(written ?? (typeof response === 'string' ? response : ''));
  }

  usage(pricing: ModelEntry['pricing']): Usage {
    const wire = this.#reported ?? {};
    const { cache_n: fromCache, prompt_n: read, predicted_n: predicted } = this.#timings ?? {};
    const input =
      count(wire.prompt_tokens ?? wire.input_tokens ?? (read && read + (fromCache ?? 0))) || undefined;
    const output = count(wire.completion_tokens ?? wire.output_tokens ?? predicted);
    const details = wire.prompt_tokens_details ?? wire.input_tokens_details;
    const inputTokens = input ?? estimateBody(this.body);
    const outputTokens = input === undefined ? output || this.#outputTokens : (output ?? this.#outputTokens);
    const cachedTokens = Math.min(
      inputTokens,
      count(details?.cached_tokens || wire.prompt_cache_hit_tokens || fromCache) ?? 0,
    );
    const usage: Usage = { inputTokens, outputTokens, cachedTokens };
    if (pricing) {
      const inputCost =
        (inputTokens - cachedTokens) * pricing.input + cachedTokens * (pricing.cachedInput ?? pricing.input);
      usage.costUsd = (inputCost + outputTokens * pricing.output) / 1e6;
    }
    return input === undefined || output === undefined ? { ...usage, estimated: true } : usage;
  }
}

function count(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 0 ? value : undefined;
}
