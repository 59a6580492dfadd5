import { agentMethods } from './agent.ts';
import { chatMethods, sessionMethods } from './chat.ts';
import { completionMethods } from './completion.ts';
import { editMethods } from './edit.ts';
import type { Method } from './method.ts';

/** Every extension, under its heading in `protocol-extensions.md`. */
export const METHODS_BY_TOPIC: Record<string, Record<string, Method>> = {
  Completion: completionMethods,
  Edits: editMethods,
  Sessions: sessionMethods,
  Chat: chatMethods,
  Agent: agentMethods,
};
