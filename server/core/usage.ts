import * as z from 'zod';

export const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().describe('The part of `inputTokens` that the provider had cached'),
  costUsd: z.number().optional().describe('Absent when a price is unknown'),
});
export type Usage = z.infer<typeof usage>;

/** One unknown cost makes the total unknown. */
export function totalUsage(parts: readonly Usage[]): Usage {
  const sum = (key: keyof Usage): number => parts.reduce((total, part) => total + (part[key] ?? 0), 0);
  const priced = parts.length > 0 && parts.every((part) => part.costUsd !== undefined);
  return {
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    cachedTokens: sum('cachedTokens'),
    ...(priced && { costUsd: sum('costUsd') }),
  };
}
