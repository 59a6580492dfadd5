import * as z from 'zod';
import { UserError } from '../../../core/errors.ts';
import { editMethods } from '../../../protocol/edit.ts';
import { lspRange } from '../../../protocol/method.ts';
import type { ActionSource } from '../action-source.ts';
import type { Document } from '../documents.ts';
import { type RequestContext, type Route, route, validated } from '../route.ts';

const ACTIONS = {
  Document: 'Add documentation comments. Change nothing else.',
  Optimise: 'Make this code faster, with the same behaviour.',
};
const editArgument = z.object({
  uri: z.string(),
  version: z.int().optional(),
  range: lspRange,
  instruction: z.string(),
});

export const editRoutes: Route[] = [
  route(editMethods.propose, async ({ textDocument, range, instruction }, context) => {
    const document = documentAt(textDocument, context);
    const edits = await context.app.edits();
    const { proposalId, change, preview } = await edits.propose(
      document,
      document.positions.spanOf(range),
      instruction,
      context.signal,
    );
    return {
      proposalId,
      diff: preview.diff,
      hunks: change.edits.map((edit) => document.positions.lspEdit(edit)),
    };
  }),
  route(editMethods.resolve, async ({ proposalId, accept }, { app }) =>
    (await app.edits()).resolve(proposalId, accept),
  ),
];

export const editActions: ActionSource = {
  actions: ({ uri, version }, { range }) =>
    Object.entries(ACTIONS).map(([name, instruction]) => {
      const title = `llma: ${name}`;
      return {
        title,
        kind: 'refactor.rewrite',
        command: { title, command: 'llma.edit', arguments: [{ uri, version, range, instruction }] },
      };
    }),
  commands: {
    async 'llma.edit'([argument], context) {
      const { range, instruction, ...id } = validated('llma.edit', editArgument, argument);
      const document = documentAt(id, context);
      const edits = await context.app.edits();
      const { proposalId } = await edits.propose(
        document,
        document.positions.spanOf(range),
        instruction,
        context.signal,
      );
      const { reason } = await edits.resolve(proposalId, true);
      if (reason) throw new UserError(reason);
    },
  },
};

function documentAt(
  { uri, version }: { uri: string; version?: number },
  { documents }: RequestContext,
): Document {
  const document = documents.get(uri);
  if (!document) throw new UserError(`${uri} is not open.`);
  if (version !== undefined && version !== document.version)
    throw new UserError('The document has changed; try again.');
  return document;
}
