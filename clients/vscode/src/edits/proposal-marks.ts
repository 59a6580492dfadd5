// Colours a proposal as the diff editor would: whole lines faintly, and the changed words strongly.
import * as vscode from 'vscode';
import { changedWords } from './changed-words.ts';
import type { ShownHunk } from './merged-text.ts';

type Side = 'removed' | 'inserted';

export class ProposalMarks implements vscode.Disposable {
  readonly #styles = {
    removedLines: lineStyle('removed', 'editorOverviewRuler.deletedForeground', '−'),
    addedLines: lineStyle('inserted', 'editorOverviewRuler.addedForeground', '+'),
    removedWords: vscode.window.createTextEditorDecorationType(wordStyle('removed')),
    addedWords: vscode.window.createTextEditorDecorationType(wordStyle('inserted')),
  };

  draw(editor: vscode.TextEditor, hunks: readonly ShownHunk[]): void {
    const { document } = editor;
    const words = hunks.map(({ start, middle, end }) => {
      const [old, fresh] = [new vscode.Range(start, 0, middle, 0), new vscode.Range(middle, 0, end, 0)];
      const { removed, added } = changedWords(document.getText(old), document.getText(fresh));
      const within = (lines: vscode.Range, [from, to]: [number, number]): vscode.Range => {
        const base = document.offsetAt(lines.start);
        return new vscode.Range(document.positionAt(base + from), document.positionAt(base + to));
      };
      return {
        removed: removed.map((each) => within(old, each)),
        added: added.map((each) => within(fresh, each)),
      };
    });
    const { removedLines, addedLines, removedWords, addedWords } = this.#styles;
    editor.setDecorations(
      removedLines,
      hunks.flatMap(({ start, middle }) => eachLine(start, middle)),
    );
    editor.setDecorations(
      addedLines,
      hunks.flatMap(({ middle, end }) => eachLine(middle, end)),
    );
    editor.setDecorations(
      removedWords,
      words.flatMap(({ removed }) => removed),
    );
    editor.setDecorations(
      addedWords,
      words.flatMap(({ added }) => added),
    );
  }

  dispose(): void {
    for (const style of Object.values(this.#styles)) style.dispose();
  }
}

/** High-contrast themes give these no background, but a border. */
export function wordStyle(side: Side): vscode.DecorationRenderOptions {
  return {
    backgroundColor: new vscode.ThemeColor(`diffEditor.${side}TextBackground`),
    outlineColor: new vscode.ThemeColor(`diffEditor.${side}TextBorder`),
    outlineStyle: 'dashed',
    outlineWidth: '1px',
  };
}

function lineStyle(side: Side, ruler: string, sign: string): vscode.TextEditorDecorationType {
  // The sign tells the two apart without colour.
  const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><text x="8" y="13" font-size="15" font-family="sans-serif" text-anchor="middle" fill="#888">${sign}</text></svg>`;
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor(`diffEditor.${side}LineBackground`),
    borderColor: new vscode.ThemeColor(`diffEditor.${side}TextBorder`),
    borderStyle: 'solid',
    borderWidth: '0 0 0 3px',
    overviewRulerColor: new vscode.ThemeColor(ruler),
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${Buffer.from(icon).toString('base64')}`),
    gutterIconSize: '80%',
  });
}

function eachLine(from: number, to: number): vscode.Range[] {
  return Array.from({ length: to - from }, (_, step) => new vscode.Range(from + step, 0, from + step, 0));
}
