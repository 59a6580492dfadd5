// What the instruction box completes: a file after `@`, and otherwise the user's earlier instructions.
import * as vscode from 'vscode';
import { oneLine } from '../../../../server/core/text.ts';
import type { Server } from '../server.ts';

const HISTORY_KEY = 'instructions';
const HISTORY_LENGTH = 20;
const MENTION = /(^|\s)@\S*$/;

export class InstructionOffers implements vscode.CompletionItemProvider {
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly isInput: (document: vscode.TextDocument) => boolean,
  ) {
    context.subscriptions.push(
      vscode.languages.registerCompletionItemProvider({ scheme: 'comment' }, this, '@'),
    );
  }

  remember(instruction: string): void {
    const others = this.#history.filter((earlier) => earlier !== instruction);
    void this.context.workspaceState.update(HISTORY_KEY, [instruction, ...others].slice(0, HISTORY_LENGTH));
  }

  async provideCompletionItems(
    document: vscode.TextDocument,
    position: vscode.Position,
    _: vscode.CancellationToken,
    { triggerKind }: vscode.CompletionContext,
  ): Promise<vscode.CompletionList | undefined> {
    if (!this.isInput(document)) return undefined;
    const line = new vscode.Range(position.with({ character: 0 }), position);
    const text = document.getText(line);
    if (MENTION.test(text)) return new vscode.CompletionList(await this.#mentions(text, position), true);
    if (triggerKind !== vscode.CompletionTriggerKind.Invoke) return undefined;
    const earlier = this.#history.map((instruction, index) => ({
      label: oneLine(instruction, 200),
      insertText: instruction,
      kind: vscode.CompletionItemKind.Text,
      range: line,
      sortText: rank(index),
    }));
    return new vscode.CompletionList(earlier);
  }

  get #history(): string[] {
    return this.context.workspaceState.get(HISTORY_KEY, []);
  }

  async #mentions(text: string, position: vscode.Position): Promise<vscode.CompletionItem[]> {
    const { prefix, items } = await this.server.request('llma/chat/complete', { text });
    return items
      .filter(({ kind }) => kind === 'file' || kind === 'folder')
      .map(({ label, kind, insertText }, index) => ({
        label,
        range: new vscode.Range(position.translate(0, -prefix.length), position),
        // The server has filtered and ranked them.
        filterText: prefix,
        sortText: rank(index),
        ...(kind === 'folder'
          ? {
              kind: vscode.CompletionItemKind.Folder,
              insertText: insertText.trimEnd(),
              command: { title: '', command: 'editor.action.triggerSuggest' },
            }
          : { kind: vscode.CompletionItemKind.File, insertText: `${insertText.trimEnd()} ` }),
      }));
  }
}

function rank(index: number): string {
  return String(index).padStart(4, '0');
}
