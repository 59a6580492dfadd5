import { randomBytes } from 'node:crypto';
import type { ToolCall } from '../core/events/chat.ts';
import type { ModelEntry } from '../core/settings/providers.ts';
import type { Usage } from '../core/usage.ts';
import type { ChatDelta, ChatReply } from './messages.ts';

interface WireToolCall {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string | object };
}

interface WireDelta {
  content?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  tool_calls?: WireToolCall[] | null;
}

interface WireUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
}

export interface WireChunk {
  choices?: { delta?: WireDelta; message?: WireDelta; finish_reason?: string | null }[];
  usage?: WireUsage | null;
}

/** Builds one reply from the chunks of a chat stream. */
export class ReplyAssembler {
  #text = '';
  #finish: string | undefined;
  #usage: WireUsage = {};
  readonly #calls: (ToolCall & { index: number | undefined })[] = [];

  /** Returns what the chunk adds for the user to see. */
  add(chunk: WireChunk | null): ChatDelta[] {
    this.#usage = chunk?.usage ?? this.#usage;
    const choice = chunk?.choices?.[0];
    this.#finish = choice?.finish_reason || this.#finish;
    const delta = choice?.delta ?? choice?.message ?? {};
    for (const call of delta.tool_calls ?? []) this.#addToolCall(call);
    this.#text += delta.content ?? '';
    const deltas: ChatDelta[] = [
      { type: 'reasoning', text: delta.reasoning_content ?? delta.reasoning ?? '' },
      { type: 'text', text: delta.content ?? '' },
    ];
    return deltas.filter(({ text }) => text !== '');
  }

  /** Undefined when the stream ended without saying why. */
  reply(pricing: ModelEntry['pricing']): ChatReply | undefined {
    if (!this.#finish) return undefined;
    const finish =
      this.#finish === 'length' ? 'length' : this.#finish === 'content_filter' ? 'filtered' : 'stop';
    const toolCalls = this.#calls.map((call) => ({
      id: call.id || newCallId(),
      name: call.name,
      arguments: call.arguments.trim() || '{}',
    }));
    return {
      text: this.#text,
      toolCalls: finish === 'stop' ? toolCalls : [],
      finish,
      usage: usageOf(this.#usage, pricing),
    };
  }

  /** A new id starts a call; otherwise the index picks one; otherwise the last one goes on. */
  #addToolCall({ id = '', index, function: part }: WireToolCall): void {
    let call = this.#calls.findLast((known) =>
      id ? known.id === id : index === undefined || known.index === index,
    );
    if (!call) {
      call = { id, index, name: '', arguments: '' };
      this.#calls.push(call);
    }
    call.name ||= part?.name ?? '';
    const fragment = part?.arguments ?? '';
    call.arguments += typeof fragment === 'string' ? fragment : JSON.stringify(fragment);
  }
}

/** Nine alphanumerics, the strictest form that any provider asks for. */
export function newCallId(): string {
  return randomBytes(5).toString('hex').slice(0, 9);
}

function usageOf(wire: WireUsage, pricing: ModelEntry['pricing']): Usage {
  const inputTokens = wire.prompt_tokens ?? 0;
  const outputTokens = wire.completion_tokens ?? 0;
  const cachedTokens = wire.prompt_tokens_details?.cached_tokens ?? 0;
  if (!pricing) return { inputTokens, outputTokens, cachedTokens };
  const inputCost =
    (inputTokens - cachedTokens) * pricing.input + cachedTokens * (pricing.cachedInput ?? pricing.input);
  return {
    inputTokens,
    outputTokens,
    cachedTokens,
    costUsd: (inputCost + outputTokens * pricing.output) / 1e6,
  };
}
