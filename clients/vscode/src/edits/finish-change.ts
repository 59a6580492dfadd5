// "Finish this change": asks the server for every file's proposal, and hands them to the review.
import * as vscode from 'vscode';
import type { Result } from '../../shared/protocol.ts';
import { codeEditor } from '../chat/editor-context.ts';
import { documentId, protocolRange } from '../conversions.ts';
import { showError, showMessage } from '../dialogs.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';
import type { ChangedFile } from './change-list.ts';
import type { ChangeReview } from './change-review.ts';

type Finished = Result<'llma/edit/finishChange'>;

const ignore = (): void => undefined;

export class FinishChange {
  constructor(
    private readonly server: Server,
    private readonly store: WindowStore,
    private readonly review: ChangeReview,
  ) {
    server.onRequest('llma/edit/showChange', (change) => {
      this.#show(change).catch(showError);
      return { shown: true };
    });
  }

  async run(): Promise<void> {
    const { document, selection } = codeEditor('to finish a change in');
    const params = {
      textDocument: documentId(document),
      position: protocolRange(selection).start,
      model: this.store.state.model,
    };
    const change = await this.server.requestWithProgress(
      'Finishing the change',
      'llma/edit/finishChange',
      params,
    );
    if (change) await this.#show(change);
  }

  async #show({ title, files, unsure }: Finished): Promise<void> {
    await this.review.open({
      title,
      isApplied: false,
      files: await Promise.all(files.map((file) => this.#changedFile(file))),
      unsure: unsure.map((place) => ({ ...place, uri: vscode.Uri.parse(place.uri) })),
    });
  }

  async #changedFile({ proposalId, uri, name }: Finished['files'][number]): Promise<ChangedFile> {
    const { before, after } = await this.server.request('llma/edit/preview', { proposalId, accept: true });
    const decide = async (accept: boolean): Promise<void> => {
      const resolving = this.server.request('llma/edit/resolve', { proposalId, accept });
      // A proposal that the server has lost is as good as rejected.
      if (!accept) return resolving.then(ignore, ignore);
      const { applied, reason } = await resolving;
      if (!applied) throw new Error(reason);
      if (reason) void showMessage('warning', reason);
    };
    return { uri: vscode.Uri.parse(uri), name, before, after, decide };
  }
}
