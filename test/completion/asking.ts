import type { FakeBuffer } from '../support/fake-buffer.ts';
import type { FakeEditor } from '../support/fake-editor.ts';

export const AUTOMATIC = 2;
/** A price makes a model on loopback a paid one. */
export const PAID = { models: [{ name: 'scripted', pricing: { input: 1000, output: 1000 } }] };

export async function suggestion(editor: FakeEditor, buffer: FakeBuffer, trigger?: number) {
  return (await editor.ghostText(buffer, trigger))?.insertText as string | undefined;
}

export async function menu(editor: FakeEditor, { uri, position }: FakeBuffer): Promise<any[]> {
  const params = { textDocument: { uri }, position, context: { triggerKind: 1 } };
  return (await editor.request('textDocument/completion', params)).items;
}

export function accept(buffer: FakeBuffer, item: { range: object; insertText: string }) {
  buffer.applyEdits([{ range: item.range, newText: item.insertText }]);
}
