import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import { marked, offsetAt, positionAt } from './cursor.ts';

/** One open document of the fake editor. Every change is synced to the server. */
export class FakeBuffer {
  text: string;
  version = 1;
  /** The selection; the cursor is at `end`. */
  start: number;
  end: number;

  constructor(
    private readonly connection: MessageConnection,
    private readonly encoding: string,
    readonly uri: string,
    fixture: string,
  ) {
    ({ text: this.text, start: this.start, end: this.end } = marked(fixture));
  }

  get position() {
    return positionAt(this.text, this.end, this.encoding);
  }

  get range() {
    return this.rangeOf(this.start, this.end);
  }

  rangeOf(start: number, end: number) {
    return {
      start: positionAt(this.text, start, this.encoding),
      end: positionAt(this.text, end, this.encoding),
    };
  }

  /** Types at the cursor, or at `offset`. */
  type(text: string, offset = this.end) {
    this.replace(offset, offset, text);
    this.start = this.end = offset + text.length;
  }

  backspace(count = 1) {
    this.replace(this.end - count, this.end, '');
    this.start = this.end -= count;
  }

  replace(start: number, end: number, text: string) {
    this.applyEdits([{ range: this.rangeOf(start, end), newText: text }]);
  }

  /** Applies LSP text edits as one change. */
  applyEdits(edits: { range: any; newText: string }[]) {
    const lastFirst = edits.toReversed();
    for (const { range, newText } of lastFirst) {
      const [start, end] = [range.start, range.end].map((position) =>
        offsetAt(this.text, position, this.encoding),
      );
      this.text = this.text.slice(0, start) + newText + this.text.slice(end);
    }
    void this.connection.sendNotification('textDocument/didChange', {
      textDocument: { uri: this.uri, version: ++this.version },
      contentChanges: lastFirst.map(({ range, newText }) => ({ range, text: newText })),
    });
  }

  save() {
    writeFileSync(fileURLToPath(this.uri), this.text);
    void this.connection.sendNotification('textDocument/didSave', { textDocument: { uri: this.uri } });
  }
}
