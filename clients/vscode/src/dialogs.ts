import * as vscode from 'vscode';
import { messageOf } from '../../../server/core/errors.ts';

export function showError(error: unknown): void {
  // A notification makes links of `[text](target)`, even of commands, and a provider may have written this text.
  const message = messageOf(error).replaceAll('](', '] (');
  void vscode.window.showErrorMessage(`llma: ${message}`);
}

export async function confirmed(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) === button;
}
