import { lineEdits } from './line-diff.ts';
import { applyEdits, hashText, type TextEdit } from './text.ts';
import { unifiedHunks } from './unified-diff.ts';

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

/** A unified diff. A file that stays as it is has no part in it. */
export function previewOf({ files }: ChangeSet): ChangePreview {
  const preview = { diff: '', added: 0, removed: 0 };
  for (const change of files) {
    const { name, text } = change.base;
    const before = text ?? '';
    const inWholeLines = change.edits.every((edit) => isWholeLines(before, edit));
    const edits = inWholeLines ? change.edits : lineEdits(before, textAfter(change));
    if (edits.length === 0 && text !== null) continue;
    const { body, added, removed } = unifiedHunks(before, edits);
    preview.diff += `--- ${text === null ? '/dev/null' : `a/${name}`}\n+++ b/${name}\n${body}`;
    preview.added += added;
    preview.removed += removed;
  }
  return preview;
}

/** Whether the edit replaces whole lines of `before` with whole lines. */
export function isWholeLines(before: string, { start, end, text }: TextEdit): boolean {
  const startsLine = (offset: number): boolean => offset === 0 || before[offset - 1] === '\n';
  return (
    startsLine(start) && (end === before.length || (startsLine(end) && (text === '' || text.endsWith('\n'))))
  );
}
