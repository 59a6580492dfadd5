import { UserError } from '../../core/errors.ts';
import type { EditorClient } from './editor-client.ts';
import { vscodeClient } from './vscode.ts';

/** In the order in which they are offered. */
export const EDITOR_CLIENTS: EditorClient[] = [
  // One line for each editor.
  vscodeClient,
];

export function editorClient(name: string): EditorClient {
  const client = EDITOR_CLIENTS.find((candidate) => candidate.name === name);
  if (!client) throw new UserError(`This llma has no client for ${name}.`);
  return client;
}
