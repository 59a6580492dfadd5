import * as vscode from 'vscode';
import type { ChatIntent } from '../../shared/messages.ts';
import { post, type Webviews } from '../panels/webviews.ts';
import type { WindowStore } from '../window-store.ts';

/** The view in the Activity Bar. */
export class ChatView {
  #view: vscode.WebviewView | undefined;
  #ready = false;
  readonly #waiting: ChatIntent[] = [];

  constructor(context: vscode.ExtensionContext, webviews: Webviews, store: WindowStore) {
    const resolveWebviewView = (view: vscode.WebviewView): void => {
      this.#view = view;
      view.onDidDispose(() => {
        this.#view = undefined;
        this.#ready = false;
      });
      webviews.attach(view, 'chat', () => {
        this.#ready = true;
        this.#deliver();
      });
    };
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider('llma.chat', { resolveWebviewView }, options),
    );
    store.onDidChange(({ prompts }) => {
      if (prompts && this.#view)
        this.#view.badge = { value: prompts.length, tooltip: 'Waiting for your answer' };
    });
  }

  get visible(): boolean {
    return this.#view?.visible ?? false;
  }

  /** Moves the focus to the chat. */
  async show(intent: ChatIntent): Promise<void> {
    this.#waiting.push(intent);
    await vscode.commands.executeCommand('llma.chat.focus');
    this.#deliver();
  }

  /** Leaves the focus where it is, since the user may be typing. */
  async reveal(): Promise<void> {
    await vscode.commands.executeCommand('llma.chat.focus', { preserveFocus: true });
  }

  #deliver(): void {
    if (!this.#view || !this.#ready) return;
    for (const intent of this.#waiting.splice(0)) post(this.#view.webview, { type: 'intent', intent });
  }
}
