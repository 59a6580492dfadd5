import { changeByEdits, type FileChange, type FileText } from '../core/change-set.ts';
import { lineEdits } from '../core/line-diff.ts';
import { lineEndingOf, type Span } from '../core/text.ts';

/** Models see and write LF alone. Edits are worked out in that form, and `changeFromLf` maps them back. */
export function toLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

export function spanInLf(text: string, { start, end }: Span): Span {
  return { start: toLf(text.slice(0, start)).length, end: toLf(text.slice(0, end)).length };
}

/** Lines that stay keep their own endings, even in a mixed file. New lines take the ending of the place they go. */
export function changeFromLf(file: FileText, after: string): FileChange {
  const text = file.text ?? '';
  const edits = lineEdits(toLf(text), after);
  if (!text.includes('\r\n')) return changeByEdits(file, edits);
  let [real, lf] = [0, 0];
  const realOffset = (target: number): number => {
    for (; lf < target; lf++) real += text[real] === '\r' && text[real + 1] === '\n' ? 2 : 1;
    return real;
  };
  const mapped = edits.map((edit) => {
    const [start, end] = [realOffset(edit.start), realOffset(edit.end)];
    const newline = text.indexOf('\n', start);
    const ending = newline === -1 ? lineEndingOf(text) : text[newline - 1] === '\r' ? '\r\n' : '\n';
    return { start, end, text: edit.text.replaceAll('\n', ending) };
  });
  return changeByEdits(file, mapped);
}
