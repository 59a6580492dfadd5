import * as z from 'zod';
import { approvalAnswer, approvalRequest, question } from '../approval.ts';

export const agentEvents = [
  z
    .object({
      type: z.literal('tool-start'),
      callId: z.string(),
      name: z.string(),
      title: z.string(),
      path: z.string().optional(),
    })
    .describe('A step begins. `title` is one friendly line; `path` is the file that it concerns.'),
  z
    .object({
      type: z.literal('tool-result'),
      callId: z.string(),
      name: z.string(),
      status: z.enum(['done', 'error', 'denied', 'cancelled']),
      text: z.string().describe('What the model is told'),
      diff: z.string().optional().describe('What the step changed'),
    })
    .describe('A step has ended.'),
  approvalRequest
    .extend({ type: z.literal('approval') })
    .describe('The user is being asked; see `llma/approve`.'),
  approvalAnswer
    .extend({ type: z.literal('approval-result'), approvalId: z.string() })
    .describe("The user's decision."),
  question.extend({ type: z.literal('question') }).describe('The user is being asked; see `llma/ask`.'),
  z
    .object({ type: z.literal('answer'), questionId: z.string(), answer: z.string().nullable() })
    .describe("The user's answer; null when they gave none."),
] as const;
