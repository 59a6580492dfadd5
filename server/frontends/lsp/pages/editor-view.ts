import { DiagnosticSeverity } from 'vscode-languageserver/node';
import { lineEndAt } from '../../../core/text.ts';
import type { Client } from '../client.ts';
import type { Document } from '../documents.ts';
import type { PageView } from './page.ts';

const marked = new Map<string, string>();

export function viewOf({ connection }: Client, { uri, version, text, positions }: Document): PageView {
  return {
    text,
    edit(edits) {
      const change = { textDocument: { uri, version }, edits: edits.map((edit) => positions.lspEdit(edit)) };
      return connection.workspace.applyEdit({ label: 'llma', edit: { documentChanges: [change] } }).then(
        (answer) => answer?.applied,
        () => false,
      );
    },
    mark(mark) {
      const range = mark && positions.rangeOf({ start: mark.offset, end: lineEndAt(text, mark.offset) });
      const diagnostics = range
        ? [{ range, severity: DiagnosticSeverity.Warning, source: 'llma', message: mark.message }]
        : [];
      const key = JSON.stringify(diagnostics);
      if (key === (marked.get(uri) ?? '[]')) return;
      marked.set(uri, key);
      connection.sendDiagnostics({ uri, diagnostics }).catch(() => undefined);
    },
  };
}
