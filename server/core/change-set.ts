import { diffArrays, FILE_HEADERS_ONLY, createTwoFilesPatch } from 'diff';
import { applyEdits, hashText, splitLines, type TextEdit } from './text.ts';

/** A text as it was read. */
export interface FileText {
  /** The real absolute path; for a buffer with no file, its URI. */
  path: string;
  /** The name to show: relative to the workspace, with forward slashes. */
  name: string;
  /** Null when the file does not exist. */
  text: string | null;
}

export interface FileChange {
  base: FileText;
  /** The write path refuses the change unless the file still has this hash. Null for a new file. */
  baseHash: string | null;
  edits: TextEdit[];
}

/** The only way to change a user's file: see `workspace/write.ts`. */
export interface ChangeSet {
  label: string;
  files: FileChange[];
}

export interface ChangePreview {
  diff: string;
  added: number;
  removed: number;
}

/** Past this, a diff is not worth its time, and the changed region becomes one edit. */
const DIFF_TIMEOUT_MS = 500;

export function changeByEdits(base: FileText, edits: TextEdit[]): FileChange {
  return { base, baseHash: base.text === null ? null : hashText(base.text), edits };
}

/** The smallest whole-line edits that turn the file into `text`. */
export function changeToText(base: FileText, text: string): FileChange {
  return changeByEdits(base, lineEdits(base.text ?? '', text));
}

export function textAfter(change: FileChange): string {
  return applyEdits(change.base.text ?? '', change.edits);
}

export function previewOf({ files }: ChangeSet): ChangePreview {
  const preview = { diff: '', added: 0, removed: 0 };
  for (const change of files) {
    const { name, text } = change.base;
    const from = text === null ? '/dev/null' : `a/${name}`;
    const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
    preview.diff += createTwoFilesPatch(
      from,
      `b/${name}`,
      text ?? '',
      textAfter(change),
      undefined,
      undefined,
      options,
    );
    for (const edit of change.edits) {
      preview.added += splitLines(edit.text).length;
      preview.removed += splitLines(text?.slice(edit.start, edit.end) ?? '').length;
    }
  }
  return preview;
}

function lineEdits(before: string, after: string): TextEdit[] {
  const parts = diffArrays(splitLines(before), splitLines(after), { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [{ start: 0, end: before.length, text: after }];
  const edits: TextEdit[] = [];
  let offset = 0;
  for (const part of parts) {
    const text = part.value.join('');
    const end = part.added ? offset : offset + text.length;
    if (part.added || part.removed) {
      const last = edits.at(-1);
      const edit = last?.end === offset ? last : { start: offset, end, text: '' };
      if (edit !== last) edits.push(edit);
      edit.end = end;
      if (part.added) edit.text += text;
    }
    offset = end;
  }
  return edits;
}
