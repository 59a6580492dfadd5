import * as vscode from 'vscode';
import { mentionOf } from '../../../../server/context/mentions.ts';
import type { AttachedFile } from '../../shared/messages.ts';
import { fileName, protocolRange } from '../conversions.ts';
import { SYNCED_SCHEMES } from '../server.ts';
import type { WindowStore } from '../window-store.ts';

const PICKED_FROM_FILES = 20_000;

/** Keeps the folders, the file in view and its selection in the store. */
export function followEditor(context: vscode.ExtensionContext, store: WindowStore): void {
  const update = (): void => {
    const editor = editorInView();
    const folders = vscode.workspace.workspaceFolders ?? [];
    const folder = (editor && vscode.workspace.getWorkspaceFolder(editor.document.uri)) ?? folders[0];
    store.update({
      trusted: vscode.workspace.isTrusted,
      folders: folders.map(({ uri, name }) => ({ uri: uri.toString(), name })),
      folder: folder?.uri.toString(),
      editor: editor && {
        ...attachedFile(editor.document.uri),
        selection: editor.selection.isEmpty ? undefined : protocolRange(editor.selection),
      },
    });
  };
  context.subscriptions.push(
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
    vscode.window.onDidChangeTextEditorSelection(update),
    vscode.workspace.onDidChangeWorkspaceFolders(update),
    vscode.workspace.onDidGrantWorkspaceTrust(update),
  );
  update();
}

/** The Output panel and llma's own previews are editors too, so the active one is not always the user's code. */
export function editorInView(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor && SYNCED_SCHEMES.includes(editor.document.uri.scheme),
  );
}

export function codeEditor(purpose: string): vscode.TextEditor {
  const editor = editorInView();
  if (!editor) throw new Error(`Open a file ${purpose}.`);
  return editor;
}

export function attachedFile(uri: vscode.Uri): AttachedFile {
  return { uri: uri.toString(), name: fileName(uri) };
}

/** Undefined for a document outside the folders, which cannot be mentioned; its selection is attached anyway. */
export function selectionMention(): string | undefined {
  const { document, selection } = codeEditor('and select some code');
  if (!vscode.workspace.getWorkspaceFolder(document.uri)) return undefined;
  const isOnlyFolder = vscode.workspace.workspaceFolders?.length === 1;
  const mention = mentionOf(
    isOnlyFolder ? vscode.workspace.asRelativePath(document.uri) : document.uri.fsPath,
  );
  if (selection.isEmpty) return `${mention} `;
  const { start, end } = selection;
  return `${mention}:${start.line + 1}-${end.character === 0 ? end.line : end.line + 1} `;
}

export async function pickFiles(): Promise<AttachedFile[]> {
  const items = vscode.workspace.findFiles('**', undefined, PICKED_FROM_FILES).then((found) => {
    const open = vscode.workspace.textDocuments.flatMap(({ uri }) =>
      vscode.workspace.getWorkspaceFolder(uri) ? uri : [],
    );
    const sorted = found.sort((a, b) => a.path.localeCompare(b.path));
    return [...new Map([...open, ...sorted].map((uri) => [uri.path, uri])).values()].map((uri) => ({
      label: fileName(uri),
      description: vscode.workspace.asRelativePath(uri),
      uri,
    }));
  });
  const options = { title: 'Attach a file or an image', matchOnDescription: true };
  const picked = await vscode.window.showQuickPick(items, options);
  return picked ? [attachedFile(picked.uri)] : [];
}
