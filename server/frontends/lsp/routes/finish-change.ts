// "Finish this change": its request, its code action, and showing the result in any editor.
import * as z from 'zod';
import type { FinishedChange } from '../../../edits/edits.ts';
import { editMethods, type ProtocolChange } from '../../../protocol/edit.ts';
import { documentId, lspPosition } from '../../../protocol/method.ts';
import { grammarOf } from '../../../syntax/grammars.ts';
import type { ActionSource } from '../action-source.ts';
import { askClient } from '../ask-client.ts';
import type { Client } from '../client.ts';
import { protocolProposal } from '../client-presenter.ts';
import { OwnPages } from '../pages/own-pages.ts';
import { unlessStopped, withProgress } from '../progress.ts';
import { type RequestContext, route, validated } from '../route.ts';
import { documentAt, uriIn } from '../selection.ts';
import { commandAction } from './edit-actions.ts';

const TITLE = 'Finish this change';
const argument = z.object({ ...documentId.shape, position: lspPosition });

export const finishChangeRoute = route(editMethods.finishChange, async (params, context) =>
  protocolChange(context.client, await finish(params, context)),
);

export const finishChangeActions: ActionSource = {
  actions(document, { range }, { app }) {
    const { uri, version, path } = document;
    if (!grammarOf(path) || !app.projectOf(document).workspace.allows(document)) return [];
    return [commandAction(TITLE, 'refactor', 'llma.finishChange', { uri, version, position: range.start })];
  },
  commands: {
    async 'llma.finishChange'([given], context) {
      const { position, ...textDocument } = validated('llma.finishChange', argument, given);
      const { client, signal } = context;
      const show = async (change: FinishedChange): Promise<void> => {
        const answer = client.hasExtensions
          ? await askClient(client, editMethods.showChange, protocolChange(client, change), signal)
          : undefined;
        if (!answer?.shown) await OwnPages.of(context).openChange(change, textDocument.uri);
      };
      await unlessStopped(finish({ textDocument, position }, context).then(show));
    },
  },
};

function finish(
  params: z.output<typeof editMethods.finishChange.params>,
  context: RequestContext,
): Promise<FinishedChange> {
  const { app } = context;
  return withProgress(context, { ...params, title: TITLE }, async (work) => {
    const buffer = await documentAt(params.textDocument, context);
    const offset = buffer.positions.offsetAt(params.position);
    const { history } = await app.completions();
    const request = { buffer, span: { start: offset, end: offset }, model: params.model };
    const onApplied = (): void => history.startAnew(buffer.path);
    return (await app.edits()).finishChange({ ...request, onApplied }, history.originalOf(buffer.path), work);
  });
}

function protocolChange(
  client: Client,
  { title, folder, files, unsure, usage }: FinishedChange,
): ProtocolChange {
  return {
    title,
    folder,
    files: files.map((proposal) => ({
      ...protocolProposal(client, proposal),
      name: proposal.change.base.name,
    })),
    unsure: unsure.map(({ path, line, ...place }) => ({
      ...place,
      uri: uriIn(client, path),
      line: line - 1,
    })),
    usage,
  };
}
