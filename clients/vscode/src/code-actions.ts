// Fits the server's code actions to the way that VS Code asks for them.
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Middleware } from 'vscode-languageclient/node';

/** Long enough for the request that replaces a cancelled one to arrive. */
const SUCCESSOR_WAIT_MS = 50;
/** By this long after the cursor has moved, a cancellation for the light bulb has arrived. */
const LIGHT_BULB_MS = 400;

export function codeActionMiddleware(subscriptions: vscode.Disposable[]): Middleware['provideCodeActions'] {
  let isLoaded = false;
  let [askedByUser, movedAt] = [0, 0];
  subscriptions.push(vscode.window.onDidChangeTextEditorSelection(() => (movedAt = Date.now())));
  return async (document, range, context, token, next) => {
    if (context.triggerKind === vscode.CodeActionTriggerKind.Invoke && !context.only) {
      const number = ++askedByUser;
      askAgainIfDropped(token, () => number === askedByUser);
      // Amid white space it cancels at once, and a cancellation that crosses the answer would go unnoticed.
      if (isAmidSpace(document, range)) await sleep(Math.max(0, movedAt + LIGHT_BULB_MS - Date.now()));
    }
    // Otherwise a light bulb would follow the cursor through every file.
    const isUnwanted =
      context.triggerKind === vscode.CodeActionTriggerKind.Automatic &&
      range.isEmpty &&
      context.diagnostics.length === 0;
    if (isUnwanted && isLoaded) return [];
    // The first request loads the server's code, which Ctrl+. should not have to wait for.
    const actions = await next(document, range, context, token);
    isLoaded ||= !token.isCancellationRequested;
    return isUnwanted ? [] : actions;
  };
}

/**
 * VS Code looks for its light bulb 250 ms after a key. That cancels a Ctrl+. which is still unanswered, and it then
 * says that there are no code actions. If the user is still at that place, the list is opened again.
 */
function askAgainIfDropped(token: vscode.CancellationToken, isLatest: () => boolean): void {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const { selection, document } = editor;
  const { version } = document;
  const askAgain = (): void => {
    const isUnmoved = editor === vscode.window.activeTextEditor && editor.selection.isEqual(selection);
    if (isLatest() && isUnmoved && document.version === version)
      void vscode.commands.executeCommand('editor.action.quickFix');
  };
  token.onCancellationRequested(() => setTimeout(askAgain, SUCCESSOR_WAIT_MS));
}

function isAmidSpace(document: vscode.TextDocument, { isEmpty, start }: vscode.Range): boolean {
  const { text } = document.lineAt(start.line);
  return isEmpty && !text.slice(Math.max(0, start.character - 1), start.character + 1).trim();
}
