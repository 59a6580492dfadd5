import * as z from 'zod';
import { usage } from '../usage.ts';

export const mode = z.enum(['ask', 'agent', 'plan']);
export type Mode = z.infer<typeof mode>;

export const toolCall = z.object({
  id: z.string(),
  name: z.string(),
  arguments: z.string().describe('As the model wrote them; meant to be JSON'),
});
export type ToolCall = z.infer<typeof toolCall>;

export const turnStatus = z.enum(['done', 'error', 'cancelled', 'limit']);
export type TurnStatus = z.infer<typeof turnStatus>;

export const chatEvents = [
  z
    .object({
      type: z.literal('user'),
      text: z.string(),
      mode,
      context: z.string().optional().describe('What was attached for the model, such as the open file'),
    })
    .describe("A user's message, or the task given to a worker."),
  z.object({ type: z.literal('text'), text: z.string() }).describe('The next piece of the answer.'),
  z
    .object({ type: z.literal('reasoning'), text: z.string() })
    .describe("The next piece of the model's reasoning."),
  z
    .object({ type: z.literal('reply'), model: z.string(), toolCalls: z.array(toolCall), usage })
    .describe('One model response is complete; its text came in the `text` events before.'),
  z
    .object({ type: z.literal('notice'), level: z.enum(['info', 'warning']), text: z.string() })
    .describe('A remark for the user. The model does not see it.'),
  z
    .object({ type: z.literal('turn-end'), status: turnStatus, error: z.string().optional(), usage })
    .describe('The turn is over.'),
] as const;
