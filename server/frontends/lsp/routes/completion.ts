import { type InlineCompletionParams, InlineCompletionTriggerKind } from 'vscode-languageserver/node';
import { type Route, standardRoute } from '../route.ts';

export const completionRoutes: Route[] = [
  standardRoute<InlineCompletionParams>(
    'textDocument/inlineCompletion',
    async (params, { app, client, documents, signal }) => {
      const buffer = documents.get(params.textDocument.uri);
      if (!buffer) return { items: [] };
      const trigger =
        params.context?.triggerKind === InlineCompletionTriggerKind.Automatic ? 'automatic' : 'invoked';
      const offset = buffer.positions.offsetAt(params.position);
      const edit = await (await app.completions()).whileTyping({ buffer, offset, trigger }, signal);
      if (!edit || client.documents.get(buffer.uri) !== buffer) return { items: [] };
      return { items: [{ insertText: edit.text, range: buffer.positions.rangeOf(edit) }] };
    },
  ),
];
