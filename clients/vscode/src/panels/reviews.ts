import * as vscode from 'vscode';
import type { Report } from '../../shared/messages.ts';
import type { Params } from '../../shared/protocol.ts';
import type { ChatView } from '../chat/chat-view.ts';
import { codeEditor } from '../chat/editor-context.ts';
import { documentId, protocolRange } from '../conversions.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';
import type { Panels } from './panels.ts';

/** A review ends as a summary in the sidebar, which opens the report. The server publishes the diagnostics. */
export class Reviews {
  #report: Report | undefined;

  constructor(
    private readonly server: Server,
    private readonly store: WindowStore,
    private readonly panels: Panels,
    private readonly chat: ChatView,
  ) {
    server.onRequest('llma/edit/showReport', ({ kind, title, markdown }) => {
      panels.showReport({ title, markdown }, kind === 'explanation' ? vscode.ViewColumn.Beside : undefined);
      return { shown: true };
    });
  }

  reviewFile(): Promise<void> {
    const { document, selection } = codeEditor('to review');
    return this.#run({
      textDocument: documentId(document),
      range: selection.isEmpty ? undefined : protocolRange(selection),
    });
  }

  reviewChanges(repository: vscode.Uri | undefined): Promise<void> {
    return this.#run({ folder: repository?.toString() ?? this.store.state.folder });
  }

  openReport(): void {
    if (this.#report) this.panels.showReport(this.#report);
  }

  dismiss(): void {
    this.store.update({ review: undefined });
    this.server.notify('llma/review/clear', {});
  }

  async #run(subject: Params<'llma/review/run'>): Promise<void> {
    const folder = subject.folder ?? this.store.state.folder;
    const params = { ...subject, model: this.store.state.model };
    const review = await this.server.requestWithProgress('Reviewing', 'llma/review/run', params);
    if (!review) return;
    const { title, summary, report } = review;
    this.#report = { title, markdown: report, folder };
    this.store.update({ review: { title, summary } });
    await this.chat.reveal();
  }
}
