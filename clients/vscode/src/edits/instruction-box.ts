// Asks for an edit's instruction in a box at the code. The box is a comment thread, whose input is a real document.
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { showError } from '../dialogs.ts';
import type { Server } from '../server.ts';
import { InstructionOffers } from './instruction-offers.ts';
import { TrackedRange } from './tracked-range.ts';

/** The manifest's keys and buttons name it. */
const CONTROLLER = 'llma.instruction';
const HINT = 'Type @ to attach a file, or press ↑ for earlier instructions.';
/** About how high the box is. */
const BOX_LINES = 10;
const FOCUS_POLL_MS = 15;
const FOCUS_TRIES = 200;

export interface Instructed {
  instruction: string;
  /** Where the code is now, since the file can be edited while the box is open. */
  range: vscode.Range;
}

export class InstructionBox {
  /** The next box opens with this, so that an instruction which came to nothing need not be typed twice. */
  draft = '';
  readonly #controller = vscode.comments.createCommentController(CONTROLLER, 'llma');
  readonly #offers: InstructionOffers;
  readonly #subject = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: new vscode.ThemeColor('focusBorder'),
    borderStyle: 'solid',
    borderWidth: '0 0 0 2px',
  });
  #open: { editor: vscode.TextEditor; end: (text: string | undefined) => void } | undefined;

  constructor(context: vscode.ExtensionContext, server: Server) {
    this.#controller.options = { placeHolder: HINT, prompt: HINT };
    this.#offers = new InstructionOffers(context, server, isInput);
    context.subscriptions.push(this.#controller, this.#subject);
  }

  async ask(
    editor: vscode.TextEditor,
    range: vscode.Range,
    question: string,
  ): Promise<Instructed | undefined> {
    this.#open?.end(undefined);
    const tracked = new TrackedRange(editor.document, range);
    const lines = linesOf(range);
    const anchor = new vscode.Position(lastInView(editor, lines), 0);
    const thread = this.#controller.createCommentThread(
      editor.document.uri,
      new vscode.Range(anchor, anchor),
      [],
    );
    Object.assign(thread, {
      label: question,
      collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
    });
    editor.setDecorations(this.#subject, [lines]);
    if (anchor.line + BOX_LINES > (editor.visibleRanges.at(-1)?.end.line ?? 0))
      editor.revealRange(new vscode.Range(anchor, anchor), vscode.TextEditorRevealType.InCenter);
    const closed = new AbortController();
    const text = await new Promise<string | undefined>((resolve) => {
      const end = (answer: string | undefined): void => {
        if (closed.signal.aborted) return;
        closed.abort();
        this.#open = undefined;
        editor.setDecorations(this.#subject, []);
        for (const part of [thread, tracked]) part.dispose();
        resolve(answer);
      };
      this.#open = { editor, end };
      // Calls to the box fail once it has closed.
      this.#attend(question, closed.signal, end).catch(
        (error: unknown) => closed.signal.aborted || showError(error),
      );
    });
    const instruction = text?.trim();
    if (instruction) this.#offers.remember(instruction);
    return instruction ? { instruction, range: tracked.range } : undefined;
  }

  /** Closes the box with the user's instruction, or with none, and gives the focus back to the code. */
  async close(text?: string): Promise<void> {
    if (!this.#open || text?.trim() === '') return;
    const { editor, end } = this.#open;
    this.draft = '';
    end(text);
    await vscode.window.showTextDocument(editor.document, editor.viewColumn);
  }

  async #attend(
    question: string,
    closed: AbortSignal,
    end: (text: string | undefined) => void,
  ): Promise<void> {
    const showsComments = vscode.workspace.getConfiguration('comments').get('visible', true);
    const input = showsComments && (await focusInput(this.draft, closed));
    if (closed.aborted) return;
    if (!input) return end(await vscode.window.showInputBox({ prompt: question, value: this.draft }));
    // Its bin was clicked, or the user went to another file.
    const leaving = vscode.window.onDidChangeVisibleTextEditors((editors) => {
      if (editors.includes(input)) return;
      this.draft = input.document.getText();
      end(undefined);
    });
    closed.addEventListener('abort', () => leaving.dispose());
    // As Markdown, it would list Markdown's snippets among the earlier instructions.
    await vscode.languages.setTextDocumentLanguage(input.document, 'plaintext');
  }
}

/** VS Code shows a new thread only after a moment, and has no call to focus it. Inserting a snippet does that. */
async function focusInput(draft: string, closed: AbortSignal): Promise<vscode.TextEditor | undefined> {
  const earlier = vscode.window.visibleTextEditors;
  let input: vscode.TextEditor | undefined;
  let typed = '';
  const catcher = catchTyping((text) => (typed += text));
  try {
    for (let tries = 0; tries < FOCUS_TRIES && !closed.aborted; tries++) {
      // Each try also waits for the window to answer, so that a busy one does not use the tries up.
      await Promise.all([sleep(FOCUS_POLL_MS), vscode.commands.executeCommand('noop')]);
      input = vscode.window.visibleTextEditors.find(
        (each) => isInput(each.document) && !earlier.includes(each),
      );
      await input?.insertSnippet(new vscode.SnippetString());
      if (input && input === vscode.window.activeTextEditor) break;
    }
    // The draft is selected, so that typing replaces it.
    if (draft && !typed) await input?.insertSnippet(new vscode.SnippetString().appendPlaceholder(draft, 0));
    while (input && typed) {
      const text = typed;
      typed = '';
      await vscode.commands.executeCommand('default:type', { text });
    }
    return input;
  } finally {
    catcher?.dispose();
  }
}

/** Keys that come before the box has the focus would replace the selected code. */
function catchTyping(onText: (text: string) => void): vscode.Disposable | undefined {
  try {
    return vscode.commands.registerCommand('type', ({ text }: { text: string }) => onText(text));
  } catch {
    // Another extension, such as Vim's, has the keys.
    return undefined;
  }
}

function isInput({ uri }: vscode.TextDocument): boolean {
  return uri.scheme === 'comment' && uri.authority === CONTROLLER;
}

function linesOf({ start, end }: vscode.Range): vscode.Range {
  return new vscode.Range(
    start.line,
    0,
    end.character === 0 && end.line > start.line ? end.line - 1 : end.line,
    0,
  );
}

/** The box opens under this line, so that a long selection does not scroll the view to its end. */
function lastInView({ visibleRanges }: vscode.TextEditor, { start, end }: vscode.Range): number {
  return Math.max(start.line, Math.min(end.line, visibleRanges.at(-1)?.end.line ?? end.line));
}
