// The list beside a change's diff: its files with their decisions, and the places that llma was unsure of.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { FileSides } from './diff-viewer.ts';

export interface ChangedFile extends FileSides {
  name: string;
  decision?: 'accepted' | 'rejected';
  /** Carries the decision out, and throws if that fails. */
  decide(accept: boolean): Promise<void>;
}

export interface UnsurePlace {
  uri: vscode.Uri;
  name: string;
  reason: string;
  /** From 0, and before the change. */
  line?: number;
  code?: string;
}

export interface Change {
  title: string;
  /** Whether its files hold it already. A file that is left undecided stays as it is. */
  isApplied: boolean;
  files: ChangedFile[];
  unsure: UnsurePlace[];
}

export type Row = ChangedFile | UnsurePlace | 'unsure';

export class ChangeList implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view = vscode.window.createTreeView('llma.changes', { treeDataProvider: this });
  #change: Change | undefined;

  async show(change: Change | undefined): Promise<void> {
    this.#change = change;
    this.#view.description = change?.title;
    const keys = change?.isApplied
      ? 'Alt+Y keeps a file, Alt+N undoes it.'
      : 'Alt+Y applies a file, Alt+N skips it.';
    this.#view.message = change?.files.some(({ decision }) => !decision) ? keys : undefined;
    this.#changed.fire(undefined);
    await vscode.commands.executeCommand('setContext', 'llma.hasChange', change !== undefined);
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand('llma.changes.focus', { preserveFocus: true });
  }

  getChildren(parent?: Row): Row[] {
    const { files = [], unsure = [] } = this.#change ?? {};
    return parent ? unsure : [...files, ...(unsure.length > 0 ? ['unsure' as const] : [])];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (row === 'unsure')
      return { label: 'To check yourself', collapsibleState: vscode.TreeItemCollapsibleState.Expanded };
    const name = posix.basename(row.name);
    const command = { title: 'Show', command: 'llmAssistant.change.show', arguments: [row] };
    if ('reason' in row) {
      const line = row.line === undefined ? '' : `:${row.line + 1}`;
      return {
        label: name + line,
        description: row.reason,
        tooltip: [row.name + line, row.code, row.reason].filter(Boolean).join('\n'),
        iconPath: new vscode.ThemeIcon('question'),
        command,
      };
    }
    const { decision } = row;
    return {
      label: name,
      description: decision ?? row.name.slice(0, -name.length - 1),
      tooltip: row.name,
      contextValue: decision ?? 'undecided',
      iconPath: new vscode.ThemeIcon(
        decision ? { accepted: 'check', rejected: 'discard' }[decision] : 'diff',
      ),
      command,
    };
  }

  dispose(): void {
    this.#view.dispose();
  }
}
