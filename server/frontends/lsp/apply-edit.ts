import type { WorkspaceEdit } from 'vscode-languageserver/node';
import { within } from '../../core/async.ts';
import { UserError } from '../../core/errors.ts';
import type { OpenBuffer } from '../../core/host.ts';
import { applyEdits, type TextEdit } from '../../core/text.ts';
import type { Client } from './client.ts';

const ECHO_TIMEOUT_MS = 3000;

/** Sends a versioned edit of one document. Editors misreport `applied`, so only the `didChange` echo counts. */
export async function applyInEditor(
  client: Client,
  buffer: OpenBuffer,
  edits: readonly TextEdit[],
  label: string,
): Promise<void> {
  const document = client.documents.atPath(buffer.path);
  if (document?.text !== buffer.text)
    throw new UserError('The document has changed, so the edit was not applied.');
  const { uri, version, positions } = document;
  const expected = applyEdits(document.text, edits);
  if (expected === document.text) return;
  const lspEdits = edits.map((edit) => positions.lspEdit(edit));
  const edit: WorkspaceEdit = { documentChanges: [{ textDocument: { uri, version }, edits: lspEdits }] };
  let unsubscribe = (): void => undefined;
  const echo = new Promise<true>((resolve) => {
    unsubscribe = client.documents.subscribe((event) => {
      if (event.document.uri === uri && event.document.text === expected) resolve(true);
    });
  });
  try {
    const { applied, failureReason } = await client.connection.workspace.applyEdit({ label, edit });
    if (await within(applied ? ECHO_TIMEOUT_MS : 0, echo)) return;
    throw new UserError(`The editor did not apply the edit${failureReason ? ` (${failureReason})` : ''}.`);
  } finally {
    unsubscribe();
  }
}
