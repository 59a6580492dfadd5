// Shows changes in VS Code's own diff editors, with the whole file around them.
import { parsePatch, type StructuredPatch } from 'diff';
import * as vscode from 'vscode';
import { within } from '../../../../server/core/async.ts';
import type { Actions } from '../../shared/messages.ts';
import { fileAt } from '../chat/links.ts';
import { showError } from '../dialogs.ts';
import { type Sides, sidesOf } from './diff-sides.ts';

const SCHEME = 'llma-diff';
const OPEN_WAIT_MS = 30_000;

type Change = Parameters<Actions['openDiff']>[0];
export type FileSides = Sides & { uri: vscode.Uri };

export class DiffViewer {
  readonly #texts = new Map<string, { text: string; file?: vscode.Uri }>();
  #count = 0;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: ({ query }) => this.#texts.get(query)?.text ?? '',
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === SCHEME) this.#texts.delete(uri.query);
      }),
      vscode.window.onDidChangeActiveTextEditor(
        (editor) => editor && this.#leadToFile(editor).catch(showError),
      ),
    );
  }

  /** One of the diffs in the chat. */
  async open({ diff, title, applied, folder }: Change): Promise<void> {
    const files = await Promise.all(
      patchesIn(diff).map((patch) => sidesIn(fileAt(nameIn(patch), folder), patch, applied)),
    );
    const [first] = files;
    if (!first) await vscode.window.showTextDocument(this.#hold('/changes.diff', diff));
    else if (files.length > 1) await this.openSeveral(title, files);
    else await vscode.commands.executeCommand('vscode.diff', ...this.#holdBoth(first), title);
  }

  async openSeveral(title: string, files: readonly FileSides[]): Promise<void> {
    const resources = files.map((file) => [file.uri, ...this.#holdBoth(file)]);
    const earlier = severalTabs(title).length;
    let listener: vscode.Disposable | undefined;
    // The command returns before its tab is there.
    const opened = new Promise<void>((resolve) => {
      listener = vscode.window.tabGroups.onDidChangeTabs(
        () => severalTabs(title).length > earlier && resolve(),
      );
    });
    await vscode.commands.executeCommand('vscode.changes', title, resources);
    await within(OPEN_WAIT_MS, opened);
    listener?.dispose();
    await vscode.commands.executeCommand('workbench.action.keepEditor');
  }

  /** The diff's Open File button opens one of its sides, a copy that would pass for the file. */
  async #leadToFile(editor: vscode.TextEditor): Promise<void> {
    const { uri } = editor.document;
    const file = uri.scheme === SCHEME && this.#texts.get(uri.query)?.file;
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!file || !(tab?.input instanceof vscode.TabInputText) || tab.input.uri.query !== uri.query) return;
    await vscode.window.tabGroups.close(tab);
    await vscode.commands.executeCommand('vscode.open', file, { selection: editor.selection });
  }

  #holdBoth({ uri, before, after }: FileSides): vscode.Uri[] {
    return [this.#hold(uri.path, before, uri), this.#hold(uri.path, after, uri)];
  }

  #hold(path: string, text: string, file?: vscode.Uri): vscode.Uri {
    const query = String(++this.#count);
    this.#texts.set(query, { text, file });
    return vscode.Uri.from({ scheme: SCHEME, path, query });
  }
}

/** The tabs that `openSeveral` made. Stable API knows them only by their label, to which VS Code adds a count. */
export function severalTabs(title: string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ label, input }) => label.startsWith(title) && !(input instanceof vscode.TabInputText));
}

/** The path of the file whose diff has the cursor. */
export function pathAtCursor(): string | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === SCHEME ? uri.path : undefined;
}

/** A folder or a binary file has a sentence in place of a diff, which is then shown as it is. */
export async function fileSides(uri: vscode.Uri, diff: string, applied: boolean): Promise<FileSides> {
  const [patch] = patchesIn(diff);
  return patch ? sidesIn(uri, patch, applied) : { uri, before: '', after: diff };
}

/** None for a diff that was cut short. */
function patchesIn(diff: string): StructuredPatch[] {
  try {
    return parsePatch(diff).filter(({ hunks }) => hunks.length > 0);
  } catch {
    return [];
  }
}

async function sidesIn(uri: vscode.Uri, patch: StructuredPatch, applied: boolean): Promise<FileSides> {
  const current = await vscode.workspace.openTextDocument(uri).then(
    (document) => document.getText(),
    () => '',
  );
  return { uri, ...sidesOf(patch, current, applied) };
}

function nameIn({ oldFileName = '', newFileName = '' }: StructuredPatch): string {
  return (newFileName === '/dev/null' ? oldFileName : newFileName).replace(/^[ab]\//, '');
}
