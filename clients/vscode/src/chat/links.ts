import { isAbsolute } from 'node:path';
import * as vscode from 'vscode';

/** A model may have written `target`, so only web pages and files open: never a command or another scheme. */
export async function openLink(target: string, folder: string | undefined): Promise<void> {
  if (/^https?:\/\//i.test(target))
    return vscode.env.openExternal(vscode.Uri.parse(target)).then(() => undefined);
  const [, path = target, line] = /^(.+?)(?::|#L)(\d+)(?:[-:]L?\d+)?$/.exec(target) ?? [];
  const uri = fileAt(path, folder);
  const open = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
  const stats =
    uri.scheme === 'file' && (await vscode.workspace.fs.stat(uri).then(undefined, () => undefined));
  if (stats === undefined) throw new Error(`There is no file ${path}.`);
  if (stats && stats.type & vscode.FileType.Directory)
    return vscode.commands.executeCommand('revealInExplorer', uri);
  const position = new vscode.Position(Math.max(0, Number(line ?? 1) - 1), 0);
  await vscode.window.showTextDocument(uri, {
    viewColumn: open?.viewColumn,
    selection: line ? new vscode.Range(position, position) : undefined,
  });
}

/** `folder` is a path or a file URI. */
export function fileAt(path: string, folder: string | undefined): vscode.Uri {
  // On Windows, even looking at a network path signs in to its host.
  if (/^(file:)?[\\/]{2}[^/]|^file:\/{4}/i.test(path)) throw new Error(`${path} is on another machine.`);
  if (/^(file|untitled):/.test(path)) return vscode.Uri.parse(path);
  if (isAbsolute(path)) return vscode.Uri.file(path);
  if (!folder) throw new Error(`No folder is open to find ${path} in.`);
  return vscode.Uri.joinPath(isAbsolute(folder) ? vscode.Uri.file(folder) : vscode.Uri.parse(folder), path);
}
