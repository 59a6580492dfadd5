import * as vscode from 'vscode';
import { protocolRange } from './conversions.ts';
import type { Server } from './server.ts';

/** What the agent needs from the editor: saved files, and every language server's diagnostics. */
export function answerEditorRequests(server: Server): void {
  server.onRequest('llma/save', async ({ uris }) => {
    const unsaved = vscode.workspace.textDocuments.filter(
      ({ uri, isDirty }) => isDirty && uris.includes(uri.toString()),
    );
    for (const document of unsaved) {
      if (!(await document.save())) throw new Error(`${document.fileName} could not be saved.`);
    }
    return null;
  });
  server.onRequest('llma/diagnostics', ({ uri }) => {
    const only = uri === undefined ? undefined : vscode.Uri.parse(uri);
    const files = only
      ? [[only, vscode.languages.getDiagnostics(only)] as const]
      : vscode.languages.getDiagnostics();
    return {
      diagnostics: files.flatMap(([file, found]) =>
        found.map(({ range, severity, message, source }) => ({
          uri: file.toString(),
          range: protocolRange(range),
          severity: severity + 1,
          message,
          source,
        })),
      ),
    };
  });
}
