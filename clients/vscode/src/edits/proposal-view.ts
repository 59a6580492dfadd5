import * as vscode from 'vscode';
import { messageOf } from '../../../../server/core/errors.ts';
import type { Result } from '../../shared/protocol.ts';
import { fileName } from '../conversions.ts';
import { showError, showMessage } from '../dialogs.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';
import { mergedText, type ShownHunk } from './merged-text.ts';
import { ProposalMarks } from './proposal-marks.ts';

const SCHEME = 'llma-proposal';
/** The names of the files that have an open proposal, kept across a reload. */
const OPEN_KEY = 'openProposals';

type Proposal = Result<'llma/edit/propose'>;

interface OpenProposal {
  proposal: Proposal;
  uri: vscode.Uri;
  preview: Result<'llma/edit/preview'>;
  decisions: Map<number, boolean>;
  text: string;
  shown: ShownHunk[];
}

/**
 * The inline diff: a read-only twin of the file, in its place, with old and new lines together. The file itself
 * changes once, when every hunk is decided, so auto-save never writes half a proposal and one Undo takes it back.
 */
export class ProposalView implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  readonly #open = new Map<string, OpenProposal>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;
  readonly #marks = new ProposalMarks();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    store: WindowStore,
  ) {
    this.#reportLost('the window was reloaded');
    store.onDidChange((changed) => {
      if (changed.server && changed.server !== 'running') this.#reportLost('llma was restarted');
    });
    context.subscriptions.push(
      this.#marks,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.#decorate()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === SCHEME) this.#decorate();
      }),
      // Closing the tab keeps what was accepted, and rejects the rest.
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const open of this.#open.values()) {
          if (closed.some((tab) => shows(tab, open.uri)) && tabsOf(open.uri).length === 0)
            this.#resolve(open).catch(showError);
        }
      }),
    );
  }

  /** The proposal in an editor, with the lines of the hunk at its cursor. */
  shownAt(uri: unknown): { proposal: Proposal; editor: vscode.TextEditor; hunk: vscode.Range } | undefined {
    const open = this.#at(uri);
    const [editor, hunk] = open ? [editorOf(open), hunkAtCursor(open)] : [];
    return (
      open &&
      editor &&
      hunk && { proposal: open.proposal, editor, hunk: new vscode.Range(hunk.start, 0, hunk.end, 0) }
    );
  }

  decisionsOn({ proposalId }: Proposal): { accepted: number[]; rejected: number[] } {
    const decisions = [...(this.#open.get(proposalId)?.decisions ?? [])];
    const indexes = (wanted: boolean): number[] =>
      decisions.flatMap(([index, accepted]) => (accepted === wanted ? index : []));
    return { accepted: indexes(true), rejected: indexes(false) };
  }

  /** `replacing` is the proposal that this one refines. */
  async show(proposal: Proposal, replacing?: Proposal): Promise<void> {
    const { proposalId } = proposal;
    const preview = await this.server.request('llma/edit/preview', { proposalId, accept: true });
    const file = vscode.Uri.parse(proposal.uri);
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${fileName(file)} (proposed)`, query: proposalId });
    // When the revision adds nothing, what was accepted is shown again.
    const kept = proposal.accepted?.length === preview.hunks.length ? [] : (proposal.accepted ?? []);
    const decisions = new Map(kept.map((index): [number, boolean] => [index, true]));
    const open = { proposal, uri, preview, decisions, ...mergedText(preview, decisions) };
    if (open.shown.length === 0) {
      await this.server.request('llma/edit/resolve', { proposalId, accept: false });
      const cause =
        preview.refused.length > 0
          ? 'Those lines changed while the model wrote.'
          : 'The model proposed no change.';
      return void vscode.window.showInformationMessage(cause);
    }
    this.#open.set(proposalId, open);
    this.#noteOpen();
    if (preview.refused.length > 0)
      void showMessage(
        'warning',
        `A part of the edit is left out, because you changed those lines of ${fileName(file)} meanwhile.`,
      );
    const original = vscode.window.visibleTextEditors.find(
      ({ document }) => document.uri.toString() === proposal.uri,
    );
    const top = original?.visibleRanges[0];
    const document = await vscode.workspace.openTextDocument(uri);
    const language = vscode.workspace.textDocuments.find(
      (known) => known.uri.toString() === proposal.uri,
    )?.languageId;
    if (language) await vscode.languages.setTextDocumentLanguage(document, language);
    const editor = await vscode.window.showTextDocument(uri, {
      viewColumn: original?.viewColumn,
      preview: false,
    });
    if (top) editor.revealRange(top, vscode.TextEditorRevealType.AtTop);
    goTo(editor, open.shown[0]);
    this.#decorate();
    const replaced = replacing && this.#open.get(replacing.proposalId);
    if (replaced) await this.#close(replaced);
  }

  /** `uri` comes from a lens or a button; a key acts on the active editor. */
  async decide(accept: boolean, which: number | 'cursor' | 'rest', uri: unknown): Promise<void> {
    const open = this.#at(uri);
    if (!open) return void vscode.window.showInformationMessage('This proposal is closed.');
    const index = which === 'cursor' ? hunkAtCursor(open)?.index : which;
    for (const hunk of open.shown)
      if (index === 'rest' || index === hunk.index) open.decisions.set(hunk.index, accept);
    const merged = mergedText(open.preview, open.decisions);
    if (merged.shown.length === 0) return this.#resolve(open);
    Object.assign(open, merged);
    this.#changed.fire(open.uri);
  }

  provideTextDocumentContent({ query }: vscode.Uri): string {
    return this.#open.get(query)?.text ?? 'This proposal is closed.';
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const shown = this.#open.get(uri.query)?.shown ?? [];
    return shown.flatMap(({ index, start }, position) => {
      const lens = (title: string, command: string, tooltip: string): vscode.CodeLens =>
        new vscode.CodeLens(new vscode.Range(start, 0, start, 0), {
          title,
          tooltip,
          command: `llmAssistant.edit.${command}`,
          arguments: [uri, index],
        });
      const whole = [
        lens('Accept all', 'acceptAll', 'Ctrl+Enter (⌘Enter)'),
        lens('Reject all', 'rejectAll', 'Escape'),
      ];
      return [
        lens('Accept', 'acceptHunk', 'Alt+Y'),
        lens('Reject', 'rejectHunk', 'Alt+N'),
        ...(position === 0 && shown.length > 1 ? whole : []),
        ...(position === 0 ? [lens('Refine…', 'refine', 'Ctrl+I (⌘I)')] : []),
      ];
    });
  }

  #at(uri: unknown): OpenProposal | undefined {
    const wanted = uri instanceof vscode.Uri ? uri : vscode.window.activeTextEditor?.document.uri;
    return wanted?.scheme === SCHEME ? this.#open.get(wanted.query) : undefined;
  }

  async #resolve(open: OpenProposal): Promise<void> {
    const { proposalId, uri } = open.proposal;
    const accept = [...open.decisions].flatMap(([index, accepted]) => (accepted ? index : []));
    if (!this.#open.delete(proposalId)) return;
    this.#noteOpen();
    const { applied, reason } = await this.server
      .request('llma/edit/resolve', { proposalId, accept: accept.length > 0 && accept })
      .catch((error: unknown) => ({ applied: false, reason: messageOf(error) }));
    if (reason && accept.length > 0) showError(reason);
    const [tab] = tabsOf(open.uri);
    if (applied)
      await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn: tab?.group.viewColumn });
    if (applied || accept.length === 0 || !tab) return this.#close(open);
    // Nothing was written, so the proposal stays: to try again, or to copy from.
    open.decisions.clear();
    this.#open.set(proposalId, Object.assign(open, mergedText(open.preview, open.decisions)));
    this.#noteOpen();
    this.#changed.fire(open.uri);
  }

  async #close({ proposal, uri }: OpenProposal): Promise<void> {
    this.#open.delete(proposal.proposalId);
    this.#noteOpen();
    await vscode.window.tabGroups.close(tabsOf(uri));
  }

  #noteOpen(): void {
    const names = [...this.#open.values()].map(({ proposal }) => fileName(vscode.Uri.parse(proposal.uri)));
    void this.context.workspaceState.update(OPEN_KEY, names);
  }

  /** Proposals live in the server's memory. A tab that is still open keeps its text, to copy from. */
  #reportLost(cause: string): void {
    const names = this.context.workspaceState.get<string[]>(OPEN_KEY, []);
    if (names.length === 0) return;
    this.#open.clear();
    this.#noteOpen();
    void showMessage(
      'warning',
      `The proposed edit of ${names.join(', ')} was not applied, because ${cause}. Ctrl+I offers your earlier instructions.`,
    );
  }

  #decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const shown = this.#at(editor.document.uri)?.shown;
      if (shown) this.#marks.draw(editor, shown);
    }
  }
}

function editorOf({ uri }: OpenProposal): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => document.uri.query === uri.query);
}

function hunkAtCursor(open: OpenProposal): ShownHunk | undefined {
  const line = editorOf(open)?.selection.active.line ?? 0;
  return open.shown.find(({ end }) => end > line) ?? open.shown.at(-1);
}

function goTo(editor: vscode.TextEditor, hunk: ShownHunk | undefined): void {
  if (!hunk) return;
  editor.selection = new vscode.Selection(hunk.start, 0, hunk.start, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

function shows({ input }: vscode.Tab, uri: vscode.Uri): boolean {
  return input instanceof vscode.TabInputText && input.uri.toString() === uri.toString();
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter((tab) => shows(tab, uri)));
}
