import * as vscode from 'vscode';
import { messageOf } from '../../../server/core/errors.ts';

const SHOW = {
  error: vscode.window.showErrorMessage,
  warning: vscode.window.showWarningMessage,
  info: vscode.window.showInformationMessage,
};

export function showError(error: unknown): void {
  void showMessage('error', `llma: ${messageOf(error)}`);
}

/** The server's advice is for a terminal, which may have no `llma`; so it comes with a button. */
export async function showMessage(level: keyof typeof SHOW, message: string): Promise<void> {
  const buttons = message.includes('"llma setup"') ? ['Set Up a Model'] : [];
  if (await SHOW[level](withoutLinks(message), ...buttons))
    await vscode.commands.executeCommand('llmAssistant.setUp');
}

/** Notifications and prompts make links of `[text](target)`, even of commands, and a provider may have written the text. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}

export async function confirmed(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) === button;
}
