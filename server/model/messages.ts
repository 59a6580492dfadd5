import type { ToolCall } from '../core/events/chat.ts';
import type { Usage } from '../core/usage.ts';
import type { ModelError } from './model-error.ts';

export type Message =
  | { role: 'system' | 'user'; content: string }
  | { role: 'assistant'; content: string; toolCalls: ToolCall[] }
  | { role: 'tool'; callId: string; content: string };

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ChatRequest {
  messages: Message[];
  tools?: readonly ToolSpec[];
  maxTokens?: number;
  temperature?: number;
}

export interface ChatDelta {
  type: 'text' | 'reasoning';
  text: string;
}

export interface ChatOptions {
  signal: AbortSignal;
  /** Overrides the setting. */
  retries?: number;
  onDelta?: (delta: ChatDelta) => void;
  onRetry?: (error: ModelError, delayMs: number) => void;
}

export interface ChatReply {
  text: string;
  /** Empty when the reply was cut at the token limit: half a call must never run. */
  toolCalls: ToolCall[];
  finish: 'stop' | 'length' | 'filtered';
  usage: Usage;
}
