// A change to several files, decided file by file. The diff editor holds the files that are still undecided.
import * as vscode from 'vscode';
import { Serial } from '../../../../server/core/async.ts';
import { showError, showMessage } from '../dialogs.ts';
import { type Change, type ChangedFile, ChangeList, type UnsurePlace } from './change-list.ts';
import { type DiffViewer, pathAtCursor, severalTabs } from './diff-viewer.ts';

/** The change that has undecided files, kept across a reload. */
const OPEN_KEY = 'openChange';

export class ChangeReview {
  readonly #list = new ChangeList();
  /** A key that is pressed again at once acts on the next file. */
  readonly #steps = new Serial();
  #change: Change | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly diffs: DiffViewer,
  ) {
    this.#reportLost();
    const { tabGroups } = vscode.window;
    context.subscriptions.push(
      this.#list,
      tabGroups.onDidChangeTabGroups(() => void this.#claimKeys()),
      tabGroups.onDidChangeTabs(() => void this.#claimKeys()),
    );
  }

  /** It takes the place of the one before. */
  open(change: Change): Promise<void> {
    return this.#steps.run(async () => {
      await this.#end();
      this.#change = change;
      await this.#list.show(change);
      await this.#list.reveal();
      await this.#showDiff(undecidedIn(change));
    });
  }

  /** A row of the list names its file; a key or the editor's button means the file with the cursor, else the first. */
  decide(accept: boolean, which: 'rest' | Partial<ChangedFile> | undefined): Promise<void> {
    return this.#steps.run(async () => {
      const change = this.#change;
      if (!change) return;
      const open = undecidedIn(change);
      for (const file of chosenAmong(open, change, which, accept))
        await file.decide(accept).then(() => (file.decision = accept ? 'accepted' : 'rejected'), showError);
      const left = undecidedIn(change);
      if (left.length === 0 && change.unsure.length === 0) return this.#end();
      await this.#list.show(change);
      if (left.length < open.length) await this.#showDiff(left);
    });
  }

  close(): Promise<void> {
    return this.#steps.run(() => this.#end());
  }

  /** An undecided file comes to the top of the diff, and anything else opens in an editor. */
  async show(row: ChangedFile | UnsurePlace): Promise<void> {
    if ('reason' in row) return goTo(row);
    if (row.decision) return vscode.commands.executeCommand('vscode.open', row.uri);
    await this.#steps.run(async () => {
      if (this.#change) await this.#showDiff([...new Set([row, ...undecidedIn(this.#change)])]);
    });
  }

  async #end(): Promise<void> {
    const change = this.#change;
    await this.#showDiff([]);
    this.#change = undefined;
    await this.#list.show(undefined);
    // The server holds each proposal until it is answered.
    for (const file of change?.isApplied === false ? undecidedIn(change) : []) await file.decide(false);
  }

  /** An open diff editor cannot be given other files, so a new one takes its place. */
  async #showDiff(files: readonly ChangedFile[]): Promise<void> {
    if (!this.#change) return;
    const { title, isApplied } = this.#change;
    void this.context.workspaceState.update(OPEN_KEY, files.length > 0 ? { title, isApplied } : undefined);
    // The new one first, so that no key meanwhile lands in the user's file.
    if (files.length > 0) await this.diffs.openSeveral(title, files);
    const { tabGroups } = vscode.window;
    const newest = files.length > 0 && tabGroups.activeTabGroup.activeTab;
    await tabGroups.close(severalTabs(title).filter((tab) => tab !== newest));
    await this.#claimKeys();
  }

  /** A reload brings the diff's tab back, but not its texts. */
  #reportLost(): void {
    const lost = this.context.workspaceState.get<Pick<Change, 'title' | 'isApplied'>>(OPEN_KEY);
    if (!lost) return;
    void this.context.workspaceState.update(OPEN_KEY, undefined);
    void vscode.window.tabGroups.close(severalTabs(lost.title));
    if (!lost.isApplied)
      void showMessage(
        'warning',
        `The undecided files of “${lost.title}” were not changed, because the window was reloaded.`,
      );
  }

  async #claimKeys(): Promise<void> {
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    const isInFront = this.#change && severalTabs(this.#change.title).some((tab) => tab === activeTab);
    await vscode.commands.executeCommand('setContext', 'llma.changeInFront', isInFront);
  }
}

function chosenAmong(
  open: ChangedFile[],
  { isApplied, unsure }: Change,
  which: 'rest' | Partial<ChangedFile> | undefined,
  accept: boolean,
): ChangedFile[] {
  if (which === 'rest') {
    // A doubtful change may be the user's own, so only its own row undoes it.
    const isDoubtful = ({ name }: ChangedFile): boolean => unsure.some((place) => place.name === name);
    return isApplied && !accept ? open.filter((file) => !isDoubtful(file)) : open;
  }
  // A second click on a row finds it decided, and means no other file.
  if (which?.decide) return open.filter((file) => file === which);
  const atCursor = open.find(({ uri }) => uri.path === pathAtCursor());
  return atCursor ? [atCursor] : open.slice(0, 1);
}

function undecidedIn({ files }: Change): ChangedFile[] {
  return files.filter(({ decision }) => !decision);
}

/** Accepted edits may have moved the line, so the nearest one with its code is taken. */
async function goTo({ uri, line, code = '' }: UnsurePlace): Promise<void> {
  if (line === undefined) return vscode.commands.executeCommand('vscode.open', uri);
  const document = await vscode.workspace.openTextDocument(uri);
  const start = code.replace(/\s|…$/g, '');
  const [nearest = line] = document
    .getText()
    .split('\n')
    .flatMap((text, index) => (text.replace(/\s/g, '').startsWith(start) ? index : []))
    .sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
  const { firstNonWhitespaceCharacterIndex: column, lineNumber } = document.lineAt(
    Math.min(nearest, document.lineCount - 1),
  );
  await vscode.window.showTextDocument(document, {
    selection: new vscode.Range(lineNumber, column, lineNumber, column),
  });
}
