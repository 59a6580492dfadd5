import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { ErrorCodes, ResponseError } from 'vscode-languageclient/node';
import type { Actions } from '../../shared/messages.ts';
import type { Params } from '../../shared/protocol.ts';
import { confirmed } from '../dialogs.ts';
import type { Webviews } from '../panels/webviews.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';

type InSession = { sessionId: string };
type TurnOptions = Pick<Params<'llma/chat/send'>, 'mode' | 'orchestrate' | 'workflow'>;

/** Turns and sessions. A turn goes on while the user looks at another session. */
export class Conversations {
  constructor(
    private readonly server: Server,
    private readonly store: WindowStore,
    private readonly webviews: Webviews,
  ) {}

  async send(message: Omit<Params<'llma/chat/send'>, 'sessionId'>): Promise<void> {
    checkTrust(message);
    const sessionId = this.store.state.sessionId ?? (await this.#begin());
    const { model } = this.store.state;
    await this.#run(sessionId, () => this.server.request('llma/chat/send', { ...message, sessionId, model }));
  }

  async retry(message: Params<'llma/chat/retry'>): Promise<void> {
    checkTrust(message);
    const { model } = this.store.state;
    await this.#run(message.sessionId, () => this.server.request('llma/chat/retry', { ...message, model }));
  }

  async label({ sessionId, title, favourite }: Parameters<Actions['labelSession']>[0]): Promise<void> {
    if (title !== undefined) await this.server.request('llma/session/rename', { sessionId, title });
    if (favourite !== undefined)
      await this.server.request('llma/session/favourite', { sessionId, favourite });
    this.#changed();
  }

  async fork(from: Params<'llma/session/fork'>): Promise<void> {
    this.store.update(await this.server.request('llma/session/fork', from));
    this.#changed();
  }

  async export(session: InSession): Promise<void> {
    const { fileName, markdown } = await this.server.request('llma/session/export', session);
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
    const defaultUri = vscode.Uri.joinPath(folder, fileName);
    const target = await vscode.window.showSaveDialog({ defaultUri, filters: { Markdown: ['md'] } });
    if (!target) return;
    await vscode.workspace.fs.writeFile(target, Buffer.from(markdown));
    await vscode.window.showTextDocument(target);
  }

  async share(session: InSession): Promise<void> {
    const { markdown } = await this.server.request('llma/session/export', session);
    await vscode.env.clipboard.writeText(markdown);
    void vscode.window.showInformationMessage(
      'The session is on the clipboard as Markdown, ready to paste into Hermes or anywhere else.',
    );
  }

  async delete({ sessionId, title }: InSession & { title: string }): Promise<void> {
    if (
      !(await confirmed(`Delete “${title}”?`, "This cannot be undone. Your project's files stay.", 'Delete'))
    )
      return;
    await this.server.request('llma/session/delete', { sessionId });
    if (this.store.state.sessionId === sessionId) this.store.update({ sessionId: undefined });
    this.#changed();
  }

  async deleteAll(): Promise<void> {
    const { sessions } = await this.server.request('llma/session/list', {});
    if (sessions.length === 0)
      return void vscode.window.showInformationMessage('There are no sessions to delete.');
    const question =
      sessions.length === 1 ? 'Delete the only session?' : `Delete all ${sessions.length} sessions?`;
    const detail =
      'This deletes the sessions of the open folders and those with no folder, favourites included. It cannot be undone.';
    if (!(await confirmed(question, detail, 'Delete All'))) return;
    const { busy } = await this.server.request('llma/session/deleteAll', {});
    const { sessionId = '', running } = this.store.state;
    if (!running.includes(sessionId)) this.store.update({ sessionId: undefined });
    this.#changed();
    if (busy > 0) void vscode.window.showWarningMessage(`Sessions kept because a turn is running: ${busy}.`);
  }

  async #begin(): Promise<string> {
    const { scratch, folder } = this.store.state;
    const params = scratch || !folder ? { scope: 'scratch' as const } : { folder };
    const { sessionId } = await this.server.request('llma/session/new', params);
    this.store.update({ sessionId, scratch: false });
    return sessionId;
  }

  async #run(sessionId: string, turn: () => Promise<unknown>): Promise<void> {
    if (this.store.state.running.includes(sessionId)) throw new Error('This chat is still answering.');
    this.store.update({ running: [...this.store.state.running, sessionId] });
    try {
      await turn();
    } catch (error) {
      // After a crash the chat shows the turn as interrupted.
      if (!(error instanceof ResponseError && error.code === ErrorCodes.PendingResponseRejected)) throw error;
    } finally {
      this.store.update({ running: this.store.state.running.filter((id) => id !== sessionId) });
      this.#changed();
    }
  }

  #changed(): void {
    this.webviews.broadcast({ type: 'changed', what: 'sessions' });
  }
}

function checkTrust({ mode = 'ask', orchestrate, workflow }: TurnOptions): void {
  if (!vscode.workspace.isTrusted && (mode !== 'ask' || orchestrate || workflow))
    throw new Error('Only Ask works in Restricted Mode. Trust this workspace to use the agent.');
}
