export type ModelPurpose = 'chat' | 'completion';

/** A running local model that `llma setup` chose. */
export interface LocalEndpoint {
  /** Ends in `/v1`. */
  baseUrl: string;
  model: string;
  apiKey?: string;
  contextTokens?: number;
  /** Sent with every request, for example to keep each purpose in its own slot. */
  extraBody?: Record<string, unknown>;
}

/** Starts the local model if need be. Undefined when none is set up. */
export type LocalModelSource = (
  purpose: ModelPurpose,
  signal: AbortSignal,
) => Promise<LocalEndpoint | undefined>;
