import * as vscode from 'vscode';
import { fenced } from '../../../../server/core/text.ts';
import type { Params, Result } from '../../shared/protocol.ts';
import { codeEditor, editorInView } from '../chat/editor-context.ts';
import { documentId, editorRange, protocolRange } from '../conversions.ts';
import { showError } from '../dialogs.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';
import { type Instructed, InstructionBox } from './instruction-box.ts';
import { ProposalView } from './proposal-view.ts';

const APPLY =
  'Work the snippet below into this code, where it belongs. It may be partial: keep everything that it does not change.';

const STILL_TYPING_MS = 3000;

type EditRequest = Omit<Params<'llma/edit/propose'>, 'model'>;

/** Ctrl+I, the code actions' edits, and the chat's Insert and Apply. */
export class Edits {
  readonly proposals: ProposalView;
  readonly box: InstructionBox;
  #lastTyped = 0;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly store: WindowStore,
  ) {
    this.proposals = new ProposalView(context, server, store);
    this.box = new InstructionBox(context, server);
    server.onRequest('llma/edit/askInstruction', async ({ range, prompt }) => {
      // A notebook's cell has code actions too.
      const editor = vscode.window.activeTextEditor ?? codeEditor('to edit');
      const asked = await this.box.ask(editor, editorRange(range), prompt);
      return { instruction: asked?.instruction ?? null };
    });
    server.onRequest('llma/edit/show', async (proposal) => {
      await this.#present(proposal);
      return { shown: true };
    });
    context.subscriptions.push(
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0 && document === editorInView()?.document) this.#lastTyped = Date.now();
      }),
    );
  }

  async editSelection(): Promise<void> {
    const editor = codeEditor('to edit');
    const { document, selection } = editor;
    const question = selection.isEmpty ? 'What should be written here?' : 'How should the selection change?';
    await this.#instruct(editor, selection, question, ({ instruction, range }) =>
      this.#propose('Editing', {
        textDocument: documentId(document),
        range: protocolRange(range),
        instruction,
      }),
    );
  }

  /** `uri` comes from a lens or a button; a key acts on the active editor. */
  async refine(uri: unknown): Promise<void> {
    const shown = this.proposals.shownAt(uri);
    if (!shown) return;
    const { proposal, editor, hunk } = shown;
    await this.#instruct(editor, hunk, 'What should be different?', async ({ instruction }) => {
      const params = {
        proposalId: proposal.proposalId,
        instruction,
        ...this.proposals.decisionsOn(proposal),
      };
      const refined = await this.server.requestWithProgress('Refining', 'llma/edit/refine', params);
      if (refined) await this.proposals.show(refined, proposal);
    });
  }

  async insert(code: string): Promise<void> {
    const { document, viewColumn } = codeEditor('to insert the code into');
    const editor = await vscode.window.showTextDocument(document, viewColumn);
    // As a snippet, so that it takes the indentation at the cursor.
    await editor.insertSnippet(new vscode.SnippetString().appendText(code));
  }

  /** Has the model merge `code` into the selection, or else into the whole file. */
  apply(code: string): Promise<void> {
    const { document, selection } = codeEditor('to apply the code to');
    if (!document.getText().trim()) return this.insert(code);
    const whole = document.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
    return this.#propose('Applying', {
      textDocument: documentId(document),
      range: protocolRange(selection.isEmpty ? whole : selection),
      instruction: `${APPLY}\n\n${fenced(code)}`,
    });
  }

  async #propose(title: string, request: EditRequest): Promise<void> {
    const params = { ...request, model: this.store.state.model };
    this.#lastTyped = 0;
    const proposal = await this.server.requestWithProgress(title, 'llma/edit/propose', params);
    if (proposal) await this.#present(proposal);
  }

  /** A slow model's proposal must not open under the hands of a user who has gone on typing. */
  async #present(proposal: Result<'llma/edit/propose'>): Promise<void> {
    if (Date.now() - this.#lastTyped > STILL_TYPING_MS) return this.proposals.show(proposal);
    const { proposalId, added, removed } = proposal;
    vscode.window
      .showInformationMessage(`The edit is ready (+${added} −${removed}).`, 'Show')
      .then<unknown>((show) =>
        show
          ? this.proposals.show(proposal)
          : this.server.request('llma/edit/resolve', { proposalId, accept: false }),
      )
      .then(undefined, showError);
  }

  async #instruct(
    editor: vscode.TextEditor,
    range: vscode.Range,
    question: string,
    work: (asked: Instructed) => Promise<void>,
  ): Promise<void> {
    const asked = await this.box.ask(editor, range, question);
    if (!asked) return;
    await work(asked).catch((error: unknown) => {
      this.box.draft = asked.instruction;
      throw error;
    });
  }
}
