import { ResponseError } from 'vscode-jsonrpc/node';
import type { FakeBuffer } from '../support/fake-buffer.ts';
import type { FakeEditor } from '../support/fake-editor.ts';

type Answer = (buffer: FakeBuffer, edits: any[], linesTypedAbove: number) => unknown;

const refuse = () => ({ applied: false });

/** What each editor does with an edit for a version that typing has left behind. */
export const STALE_HABITS: [editor: any, habit: string, answer: Answer][] = [
  ['vscode', 'refuses it', refuse],
  ['helix', 'refuses it', refuse],
  ['emacs', 'answers with an error', () => new ResponseError(-32603, 'Edits on a.js require version 1')],
  ['neovim', 'drops it and says applied', () => ({ applied: true })],
  [
    'neovim',
    'applies it at the old positions',
    (buffer, edits) => {
      buffer.applyEdits(edits);
      return { applied: true };
    },
  ],
  [
    'zed',
    'rebases it',
    (buffer, edits, lines) => {
      const moved = (position: any) => ({ ...position, line: position.line + lines });
      buffer.applyEdits(
        edits.map(({ range, newText }) => ({
          range: { start: moved(range.start), end: moved(range.end) },
          newText,
        })),
      );
      return { applied: true };
    },
  ],
];

/** The user types a line at the top just as the next edit arrives. */
export function typeDuringNextEdit(editor: FakeEditor, buffer: FakeBuffer, line: string, answer: Answer) {
  const strict = editor.handlers['workspace/applyEdit'];
  editor.handlers['workspace/applyEdit'] = ({ edit }) => {
    editor.handlers['workspace/applyEdit'] = strict;
    buffer.type(line, 0);
    return answer(buffer, edit.documentChanges[0].edits, 1);
  };
}
