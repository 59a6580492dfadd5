// Asks for the edit that follows from the user's last ones, and gives it the Tab key.
import * as vscode from 'vscode';
import { Serial } from '../../../../server/core/async.ts';
import type { Result } from '../../shared/protocol.ts';
import { documentId, editorRange, fileName, protocolRange } from '../conversions.ts';
import { type Server, SYNCED_SCHEMES } from '../server.ts';
import { NextEditMarks } from './next-edit-marks.ts';

const PAUSE_MS = 700;

type Prediction = Result<'llma/nextEdit'>['edits'][number];

export class NextEdit {
  readonly #marks = new NextEditMarks();
  /** Presses of Tab, each of which waits for the prediction that the one before it has asked for. */
  readonly #presses = new Serial();
  #isFollowingUp = false;
  /** Where the last accepted edit left the cursor. */
  #restingAt: vscode.Position | undefined;
  #shown: { editor: vscode.TextEditor; edit: Prediction } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #request: vscode.CancellationTokenSource | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      this.#marks,
      // Tab can mean only one thing. A run of accepted edits keeps it, and otherwise ghost text has it.
      server.onDidOfferGhostText(() => {
        if (this.#restingAt) void vscode.commands.executeCommand('editor.action.inlineSuggest.hide');
        else this.dismiss();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.dismiss()),
      vscode.window.onDidChangeTextEditorVisibleRanges(() => this.#draw()),
      // Whoever moves elsewhere means the next Tab to indent.
      vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor, selections: [selection] }) => {
        const isOwn = selection?.isEmpty && this.#restingAt?.isEqual(selection.active);
        if (kind && !isOwn && (this.#restingAt || textEditor === this.#shown?.editor)) this.dismiss();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges, reason }) => {
        if (contentChanges.length === 0 || document !== vscode.window.activeTextEditor?.document) return;
        this.dismiss();
        // Only the user's own edit is followed up: not an undo, the agent's edit or a reload from disk.
        const predict = (): void => {
          const line = vscode.window.activeTextEditor?.selection.active.line;
          if (
            contentChanges.some(({ range, text }) => range.start.line + text.split('\n').length - 1 === line)
          )
            this.predict(false).catch(() => undefined);
        };
        if (reason === undefined) this.#timer = setTimeout(predict, PAUSE_MS);
      }),
    );
  }

  async predict(invoked: boolean): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !SYNCED_SCHEMES.includes(editor.document.uri.scheme)) return;
    this.#withdraw();
    this.#request = new vscode.CancellationTokenSource();
    const { token } = this.#request;
    const params = {
      textDocument: documentId(editor.document),
      position: protocolRange(editor.selection).end,
      invoked,
      otherFiles: true,
    };
    const found = await this.server
      .request('llma/nextEdit', params, token)
      .catch((error: unknown) => (token.isCancellationRequested ? undefined : Promise.reject(error)));
    if (token.isCancellationRequested) return;
    const edit = found?.edits[0];
    if (!edit && invoked) vscode.window.setStatusBarMessage('llma sees no next edit', 3000);
    if (edit && (isElsewhere(editor, edit) || edit.textDocument.version === editor.document.version))
      await this.#show(editor, edit);
  }

  async #show(editor: vscode.TextEditor, edit: Prediction): Promise<void> {
    this.#shown = { editor, edit };
    // The hint must not come before the key.
    await this.#claimTab();
    if (this.#shown?.edit !== edit) return;
    this.#draw();
    // The list would cover the edit, and would seem to own Tab.
    void vscode.commands.executeCommand('hideSuggestWidget');
    this.server.notify('llma/completion/report', { id: edit.id, event: 'shown' });
  }

  accept(): Promise<void> {
    return this.#presses.run(() => this.#take());
  }

  /** An edit out of sight is first brought into view, so that nothing changes unseen. */
  async #take(): Promise<void> {
    if (!this.#shown) return;
    const { editor, edit } = this.#shown;
    const range = editorRange(edit.range);
    if (isElsewhere(editor, edit)) {
      const { uri, version } = edit.textDocument;
      const selection = new vscode.Range(range.start, range.start);
      const there = await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
        selection,
        preview: false,
      });
      const isUnchanged = version === 0 ? !there.document.isDirty : version === there.document.version;
      this.#restingAt = range.start;
      return isUnchanged ? this.#show(there, edit) : undefined;
    }
    if (!isVisible(editor, range)) {
      this.#restingAt = range.start;
      editor.selection = new vscode.Selection(range.start, range.start);
      return editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
    }
    // Tab is often pressed again at once, and must not type into the code while the next edit is on its way.
    this.#isFollowingUp = true;
    this.server.pausesGhostText = true;
    try {
      await this.#applyAndFollowUp(editor, edit);
    } finally {
      this.#isFollowingUp = false;
      this.server.pausesGhostText = false;
      if (!this.#shown) this.#marks.clear(editor);
      await this.#claimTab();
    }
  }

  async #applyAndFollowUp(editor: vscode.TextEditor, edit: Prediction): Promise<void> {
    const range = editorRange(edit.range);
    const end = editor.document.offsetAt(range.start) + edit.newText.length;
    if (!(await editor.edit((builder) => builder.replace(range, edit.newText)))) return;
    const cursor = editor.document.positionAt(end);
    this.#restingAt = cursor;
    editor.selection = new vscode.Selection(cursor, cursor);
    this.server.notify('llma/completion/report', { id: edit.id, event: 'accepted' });
    const predicted = this.predict(false).catch(() => undefined);
    this.#marks.drawHint(editor, cursor.line, 'Looking for the next edit…');
    await predicted;
  }

  refuse(): void {
    if (this.#shown)
      this.server.notify('llma/completion/report', { id: this.#shown.edit.id, event: 'rejected' });
    this.dismiss();
  }

  dismiss(): void {
    this.#restingAt = undefined;
    this.#withdraw();
  }

  #withdraw(): void {
    clearTimeout(this.#timer);
    this.#request?.cancel();
    if (!this.#shown) return;
    this.#marks.clear(this.#shown.editor);
    this.#shown = undefined;
    void this.#claimTab();
  }

  async #claimTab(): Promise<void> {
    const isClaimed = this.#isFollowingUp || this.#shown !== undefined;
    await vscode.commands.executeCommand('setContext', 'llma.nextEditShown', isClaimed);
  }

  #draw(): void {
    if (!this.#shown) return;
    const { editor, edit } = this.#shown;
    const range = editorRange(edit.range);
    const file = isElsewhere(editor, edit) ? `${fileName(vscode.Uri.parse(edit.textDocument.uri))}, ` : '';
    const isSeen = !file && isVisible(editor, range);
    if (!isSeen) {
      this.#marks.clear(editor);
      const hint = `Tab to see the next edit, in ${file}line ${range.start.line + 1}`;
      return this.#marks.drawHint(editor, editor.selection.active.line, hint);
    }
    this.#marks.drawEdit(editor, range, edit.newText);
    // A block of new lines takes the room beside its own.
    const line = range.start.line - (edit.newText.includes('\n') ? 1 : 0);
    this.#marks.drawHint(editor, Math.max(0, line), 'Tab to accept');
  }
}

function isElsewhere({ document }: vscode.TextEditor, { textDocument }: Prediction): boolean {
  return vscode.Uri.parse(textDocument.uri).toString() !== document.uri.toString();
}

function isVisible({ visibleRanges }: vscode.TextEditor, { start }: vscode.Range): boolean {
  return visibleRanges.some((visible) => visible.start.line <= start.line && start.line <= visible.end.line);
}
