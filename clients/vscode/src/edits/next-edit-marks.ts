// Draws a predicted edit with decorations, since VS Code keeps its own inline edits for Copilot.
import * as vscode from 'vscode';
import { wordStyle } from './proposal-marks.ts';

const GAP_COLUMNS = 3;
/** An extension cannot ask how wide an editor is. This many columns fit beside a sidebar on a small screen. */
const VISIBLE_COLUMNS = 95;

export class NextEditMarks implements vscode.Disposable {
  readonly #styles = {
    old: vscode.window.createTextEditorDecorationType({
      ...wordStyle('removed'),
      textDecoration: 'line-through',
    }),
    fresh: vscode.window.createTextEditorDecorationType({
      after: {
        backgroundColor: new vscode.ThemeColor('diffEditor.insertedTextBackground'),
        border: '1px dashed transparent',
        borderColor: new vscode.ThemeColor('diffEditor.insertedTextBorder'),
      },
    }),
    /** Where whole lines would go in. */
    seam: vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      borderColor: new vscode.ThemeColor('editorGutter.addedBackground'),
      borderStyle: 'solid',
      borderWidth: '2px 0 0 0',
    }),
    hover: vscode.window.createTextEditorDecorationType({}),
    hint: vscode.window.createTextEditorDecorationType({
      after: {
        color: new vscode.ThemeColor('descriptionForeground'),
        margin: '0 0 0 2em',
        fontStyle: 'italic',
      },
    }),
  };
  #isInHover = false;

  /**
   * A replacement within a line stands beside the old words. One of several lines stands as a block on the right,
   * or in a hover at the cursor where that block might be out of sight.
   */
  drawEdit(editor: vscode.TextEditor, range: vscode.Range, newText: string): void {
    const { old, fresh, seam, hover } = this.#styles;
    const lines = newLinesOf(editor, range, newText);
    const beside = newText.includes('\n')
      ? blockBeside(editor, range.start.line, lines)
      : newText
        ? [textAt(range.end, newText)]
        : [];
    const hoverMessage = new vscode.MarkdownString('Tab writes this:').appendCodeblock(
      lines.join('\n'),
      editor.document.languageId,
    );
    const { active } = editor.selection;
    editor.setDecorations(old, [range]);
    editor.setDecorations(fresh, beside ?? []);
    editor.setDecorations(
      seam,
      range.isEmpty && range.start.character === 0 && newText.endsWith('\n') ? [range] : [],
    );
    const hoverLines = beside ? [] : [active.line, range.start.line];
    editor.setDecorations(
      hover,
      [...new Set(hoverLines)].map((line) => ({ range: editor.document.lineAt(line).range, hoverMessage })),
    );
    if (!beside && !this.#isInHover)
      void vscode.commands.executeCommand('editor.action.showHover', { focus: 'noAutoFocus' });
    this.#isInHover = !beside;
  }

  drawHint(editor: vscode.TextEditor, line: number, contentText: string): void {
    const { end } = editor.document.lineAt(line).range;
    editor.setDecorations(this.#styles.hint, [
      { range: new vscode.Range(end, end), renderOptions: { after: { contentText } } },
    ]);
  }

  clear(editor: vscode.TextEditor): void {
    for (const style of Object.values(this.#styles)) editor.setDecorations(style, []);
    if (this.#isInHover) void vscode.commands.executeCommand('editor.action.hideHover');
    this.#isInHover = false;
  }

  dispose(): void {
    for (const style of Object.values(this.#styles)) style.dispose();
  }
}

/** The whole lines that the edit would leave, without the indentation that they share. */
function newLinesOf(editor: vscode.TextEditor, { start, end }: vscode.Range, newText: string): string[] {
  const { document } = editor;
  const head = document.lineAt(start.line).text.slice(0, start.character);
  const tail =
    end.character === 0 && newText.endsWith('\n') ? '' : document.lineAt(end.line).text.slice(end.character);
  const lines = spaced(editor, head + newText + tail)
    .replace(/\r?\n$/, '')
    .split(/\r?\n/);
  const indent = Math.min(...lines.map((line) => line.search(/\S/)).filter((column) => column >= 0));
  return lines.map((line) => line.slice(indent));
}

/** A decoration cannot add a line, so each new line goes after a line of the file. Undefined if they do not fit. */
function blockBeside(
  editor: vscode.TextEditor,
  first: number,
  lines: string[],
): vscode.DecorationOptions[] | undefined {
  const { document, visibleRanges } = editor;
  const last = first + lines.length - 1;
  if (!visibleRanges.some(({ start, end }) => start.line <= first && last <= end.line)) return undefined;
  const rows = lines.map((shown, step) => {
    const { range, text } = document.lineAt(first + step);
    return { shown, end: range.end, length: spaced(editor, text).length };
  });
  const column = Math.max(...rows.map(({ length }) => length)) + GAP_COLUMNS;
  const width = Math.max(...lines.map(({ length }) => length));
  if (column + width > VISIBLE_COLUMNS) return undefined;
  return rows.map(({ shown, end, length }) => textAt(end, shown.padEnd(width), `0 0 0 ${column - length}ch`));
}

function spaced({ options }: vscode.TextEditor, text: string): string {
  return text.replaceAll('\t', ' '.repeat(Number(options.tabSize)));
}

function textAt(place: vscode.Position, text: string, margin?: string): vscode.DecorationOptions {
  const after = { contentText: text.replaceAll(' ', '\u00a0'), margin };
  return { range: new vscode.Range(place, place), renderOptions: { after } };
}
