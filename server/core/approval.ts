import * as z from 'zod';

export const approvalRequest = z.object({
  approvalId: z.string(),
  kind: z.enum(['write', 'command', 'fetch', 'mcp', 'plan', 'patch', 'trust']),
  title: z.string(),
  diff: z.string().optional().describe('A unified diff'),
  command: z.string().optional().describe('Exactly what will run'),
  detail: z.string().optional().describe('Markdown to show under the title: a plan, a review, arguments'),
  always: z
    .string()
    .optional()
    .describe('What the answer `always` would allow; absent when it would count as `once`'),
  reserved: z
    .boolean()
    .optional()
    .describe('Only the user in person may approve this; a client must not do so for them'),
});
export type ApprovalRequest = z.infer<typeof approvalRequest>;

export const approvalAnswer = z.object({
  decision: z.enum(['once', 'always', 'deny']),
  feedback: z.string().nullish().describe('Goes to the model, and revises a plan'),
});
export type ApprovalAnswer = z.infer<typeof approvalAnswer>;

export const question = z.object({
  questionId: z.string(),
  question: z.string(),
  options: z.array(z.string()).optional().describe('Suggested answers; any text is accepted'),
});
export type Question = z.infer<typeof question>;

export const consent = z.object({
  kind: z
    .enum(['tool', 'prefix', 'command'])
    .describe('A whole tool, commands that start with these words, or one exact command'),
  value: z.string(),
});
export type Consent = z.infer<typeof consent>;

/** What typed text answers: an option's number picks it, unless that number is itself an option. */
export function answerFrom(typed: string, options: readonly string[] = []): string | null {
  const picked = /^\d+$/.test(typed) && !options.includes(typed) ? options[Number(typed) - 1] : undefined;
  return picked ?? (typed || null);
}
