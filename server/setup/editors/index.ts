import { UserError } from '../../core/errors.ts';
import type { EditorClient } from './editor-client.ts';
import { helix } from './helix/index.ts';
import { neovim } from './neovim.ts';
import { vscodeClient } from './vscode.ts';
import { zed } from './zed/index.ts';

/** In the order in which they are offered. */
export const EDITOR_CLIENTS: EditorClient[] = [vscodeClient, neovim, helix, zed];

export function editorClient(name: string): EditorClient {
  const client = EDITOR_CLIENTS.find((candidate) => candidate.name === name);
  if (!client) throw new UserError(`This llma has no client for ${name}.`);
  return client;
}
