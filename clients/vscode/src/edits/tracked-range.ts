// A range that stays on its text while the document is edited.
import * as vscode from 'vscode';

export class TrackedRange implements vscode.Disposable {
  #start: number;
  #end: number;
  readonly #listener: vscode.Disposable;

  constructor(
    private readonly document: vscode.TextDocument,
    range: vscode.Range,
  ) {
    this.#start = document.offsetAt(range.start);
    this.#end = document.offsetAt(range.end);
    this.#listener = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document !== document) return;
      for (const { rangeOffset: from, rangeLength, text } of event.contentChanges) {
        const [to, growth] = [from + rangeLength, text.length - rangeLength];
        this.#start = to <= this.#start ? this.#start + growth : Math.min(this.#start, from);
        if (from < this.#end) this.#end = Math.max(this.#end, to) + growth;
        this.#end = Math.max(this.#start, this.#end);
      }
    });
  }

  get range(): vscode.Range {
    return new vscode.Range(this.document.positionAt(this.#start), this.document.positionAt(this.#end));
  }

  dispose(): void {
    this.#listener.dispose();
  }
}
