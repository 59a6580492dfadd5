import type { ChatOptions, ChatReply, ChatRequest, Message } from './messages.ts';
import type { Model } from './model.ts';
import { cutError } from './model-error.ts';
import { ReplyAssembler, type WireChunk } from './reply-assembler.ts';
import { withRetries } from './retry.ts';

/** Streams one chat reply. Aborting the signal closes the connection. */
export function chat(model: Model, request: ChatRequest, options: ChatOptions): Promise<ChatReply> {
  const { signal, onDelta, onRetry, retries = model.retries } = options;
  let shown = false;
  const attempt = async (): Promise<ChatReply> => {
    const assembler = new ReplyAssembler();
    for await (const chunk of model.stream('chat/completions', bodyOf(model, request), signal)) {
      for (const delta of assembler.add(chunk as WireChunk)) {
        shown = onDelta !== undefined;
        onDelta?.(delta);
      }
    }
    const reply = assembler.reply(model.target.entry.pricing);
    if (!reply) throw cutError(model.target);
    return reply;
  };
  return withRetries(attempt, { retries, signal, onRetry, canRepeat: () => !shown });
}

function bodyOf(model: Model, { messages, tools = [], maxTokens, temperature }: ChatRequest): object {
  return {
    model: model.target.entry.name,
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: maxTokens,
    temperature,
    tools: tools.length > 0 ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
    messages: messages.map(wireMessage),
  };
}

function wireMessage(message: Message): object {
  const { role, content } = message;
  if (message.role === 'tool') return { role, tool_call_id: message.callId, content };
  if (message.role !== 'assistant' || message.toolCalls.length === 0) return { role, content };
  const calls = message.toolCalls.map(({ id, ...call }) => ({ id, type: 'function', function: call }));
  return { role, content, tool_calls: calls };
}
