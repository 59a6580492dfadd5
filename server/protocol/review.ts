import * as z from 'zod';
import { CATEGORIES, SEVERITIES } from '../core/finding.ts';
import { usage } from '../core/usage.ts';
import { modelName, workDoneToken } from './edit.ts';
import { documentId, lspRange, method } from './method.ts';

export const reviewRequest = z.object({
  textDocument: documentId.optional().describe('Without it, the uncommitted diff is reviewed'),
  range: lspRange
    .optional()
    .describe('Without it, the whole file; if empty, the enclosing function or block'),
  folder: z
    .string()
    .optional()
    .describe('For the diff: a path or a file URI; by default the first workspace folder'),
  model: modelName,
  workDoneToken,
});

export const reviewMethods = {
  run: method('llma/review/run', {
    description:
      'Reviews a file, a range or the uncommitted diff. The findings are also published as diagnostics, each with a quick fix.',
    params: reviewRequest,
    result: z.object({
      title: z.string(),
      summary: z.string(),
      report: z.string().describe('Markdown'),
      parsed: z
        .boolean()
        .describe(
          'False when a reply was unreadable or cut off: `report` holds it as it came, and `findings` may lack some',
        ),
      findings: z.array(
        z.object({
          uri: z.string(),
          file: z.string().describe('Relative to the workspace'),
          line: z.int().describe('From 1'),
          category: z.enum(CATEGORIES),
          severity: z.enum(SEVERITIES),
          message: z.string(),
          suggestion: z.string().optional(),
        }),
      ),
      usage,
    }),
  }),
  clear: method('llma/review/clear', {
    description: "Removes the review's diagnostics from one document, or from all.",
    params: z.object({ uri: z.string().optional() }),
  }),
};
