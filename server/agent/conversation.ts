import type { Journal } from '../core/events/index.ts';
import type { ChatOptions, ChatReply, ChatRequest, ToolSpec } from '../model/messages.ts';
import type { Model } from '../model/model.ts';
import { messagesFrom } from '../session/replay.ts';

export type SendChat = (model: Model, request: ChatRequest, options: ChatOptions) => Promise<ChatReply>;

export interface ConversationOptions {
  journal: Journal;
  model: Model;
  systemPrompt: string;
  send: SendChat;
}

/** One agent's exchange with its model. Each request is derived from the journal, and each reply goes into it. */
export class Conversation {
  constructor(private readonly options: ConversationOptions) {}

  async next(tools: readonly ToolSpec[], signal: AbortSignal): Promise<ChatReply> {
    const { journal, model, systemPrompt, send } = this.options;
    const messages = [{ role: 'system', content: systemPrompt } as const, ...messagesFrom(journal.events())];
    const reply = await send(
      model,
      { messages, tools },
      {
        signal,
        onDelta: (delta) => journal.record(delta),
        onRetry: (error, delayMs) =>
          journal.record({
            type: 'notice',
            level: 'info',
            text: `Trying again in ${Math.ceil(delayMs / 1000)} s. ${error.message}`,
          }),
      },
    );
    journal.record({ type: 'reply', model: model.id, toolCalls: reply.toolCalls, usage: reply.usage });
    return reply;
  }
}
