import * as z from 'zod';
import { documentId, lspRange, method } from './method.ts';

export const editMethods = {
  propose: method('llma/edit/propose', {
    description: 'Asks the model to rewrite a range. Changes nothing. A failure is an LSP error.',
    params: z.object({ textDocument: documentId, range: lspRange, instruction: z.string().trim().min(1) }),
    result: z.object({
      proposalId: z.string(),
      diff: z.string(),
      hunks: z.array(z.object({ range: lspRange, newText: z.string() })),
    }),
  }),
  resolve: method('llma/edit/resolve', {
    description: 'Accepts all, none or some hunks of a proposal.',
    params: z.object({
      proposalId: z.string(),
      accept: z.union([z.boolean(), z.array(z.int().nonnegative())]).describe('Hunk indexes count from 0'),
    }),
    result: z.object({ applied: z.boolean(), reason: z.string().optional() }),
  }),
};
