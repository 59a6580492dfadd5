import { Conversation, type SendChat } from '../agent/conversation.ts';
import type { Journal } from '../core/events/index.ts';
import { chat } from '../model/chat.ts';
import type { Turn } from './turn.ts';

export interface Speaker {
  journal: Journal;
  /** The start of the system prompt: who this agent is. */
  instructions: string;
  model: string | undefined;
  send?: SendChat;
}

/** The conversation of the turn's main agent or of one of its workers. */
export async function openConversation(
  turn: Turn,
  { journal, instructions, model: name, send = chat }: Speaker,
): Promise<Conversation> {
  const model = await turn.project.model(name, turn.signal);
  const systemPrompt = [instructions, model.target.settings.systemPrompt].filter(Boolean).join('\n\n');
  return new Conversation({ journal, model, systemPrompt, send });
}
