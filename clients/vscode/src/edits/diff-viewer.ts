import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from 'diff';
import * as vscode from 'vscode';
import type { Actions } from '../../shared/messages.ts';
import { fileAt } from '../chat/links.ts';

const SCHEME = 'llma-diff';

type Change = Parameters<Actions['openDiff']>[0];
type Sides = [file: vscode.Uri, before: vscode.Uri, after: vscode.Uri];

/** Shows one of the agent's diffs in VS Code's diff editor, with the whole file around it. */
export class DiffViewer {
  readonly #texts = new Map<string, string>();
  #count = 0;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: ({ query }) => this.#texts.get(query),
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === SCHEME) this.#texts.delete(uri.query);
      }),
    );
  }

  async open(change: Change): Promise<void> {
    // Once a file has moved on, the diff itself is all that is true.
    const files = await this.#sidesOf(change).catch((): Sides[] => []);
    const [first] = files;
    if (!first) await vscode.window.showTextDocument(this.#hold('/changes.diff', change.diff));
    else if (files.length > 1) await vscode.commands.executeCommand('vscode.changes', change.title, files);
    else await vscode.commands.executeCommand('vscode.diff', first[1], first[2], change.title);
  }

  async #sidesOf({ diff, applied, folder }: Change): Promise<Sides[]> {
    const sides = parsePatch(diff).map(async (patch): Promise<Sides> => {
      const file = fileAt(nameIn(patch), folder);
      const current = await vscode.workspace.openTextDocument(file).then(
        (document) => document.getText(),
        () => '',
      );
      const other = applyPatch(current, applied ? reversePatch(patch) : patch);
      if (other === false || patch.hunks.length === 0) throw new Error('The diff does not fit.');
      const [before, after] = applied ? [other, current] : [current, other];
      return [file, this.#hold(file.path, before), this.#hold(file.path, after)];
    });
    return Promise.all(sides);
  }

  #hold(path: string, text: string): vscode.Uri {
    const query = String(++this.#count);
    this.#texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path, query });
  }
}

function nameIn({ oldFileName = '', newFileName = '' }: StructuredPatch): string {
  return (newFileName === '/dev/null' ? oldFileName : newFileName).replace(/^[ab]\//, '');
}
