// Works out what a file holds once some steps are taken back, around what others have changed since. It writes nothing.
import { changeToText } from '../core/change-set.ts';
import { orNothing } from '../core/errors.ts';
import { lineEndingOf, type TextEdit, withLineEnding } from '../core/text.ts';
import { decodeFile } from '../workspace/disk-file.ts';
import { type FileState, sameState } from '../workspace/file-state.ts';
import type { UndoStep } from './checkpoint-store.ts';

/** `steps` are one file's, oldest first, and `now` is on disk. Undefined when later changes are in the way. */
export function takeBack(steps: readonly UndoStep[], now: FileState): FileState | undefined {
  const through = (chain: readonly UndoStep[]): FileState | undefined =>
    chain.reduceRight<FileState | undefined>(
      (state, step) => (state === undefined ? state : takeBackOne(step, state)),
      now,
    );
  // Joined, the steps no longer touch lines that they only changed for a while.
  const chain = joined(steps);
  const state = through(chain);
  return state === undefined && chain.length < steps.length ? through(steps) : state;
}

/** The same for an open buffer. Null when the steps made the file. */
export function takeBackInText(steps: readonly UndoStep[], text: string): string | null | undefined {
  const asEdit = (step: UndoStep): UndoStep => {
    const [before, after] = [step.before, step.after].map((state) =>
      textState(textOf(state, step.by) ?? null),
    );
    return { ...step, by: 'edit', before: before ?? null, after: after ?? null };
  };
  const state = takeBack(steps.map(asEdit), textState(text));
  return state && state.bytes.toString();
}

/** Whether an editor can show both sides of the step. */
export function isTextual({ by, before, after }: UndoStep): boolean {
  return textOf(after, by) !== undefined && (!before || textOf(before, by) !== undefined);
}

function joined(steps: readonly UndoStep[]): UndoStep[] {
  const chain: UndoStep[] = [];
  for (const step of steps) {
    const last = chain.at(-1);
    if (last?.by === step.by && sameState(last.after, step.before))
      chain[chain.length - 1] = { ...last, after: step.after };
    else chain.push(step);
  }
  return chain;
}

function takeBackOne({ by, before, after }: UndoStep, now: FileState): FileState | undefined {
  if (by === 'command') {
    if (sameState(now, before) || sameState(after, before)) return now;
    if (sameState(now, after)) return before;
  }
  if (now?.isFolder) {
    if (after?.isFolder) return before?.isFolder ? undefined : before;
    return before?.isFolder ? before : undefined;
  }
  const [from, to, current] = [textOf(after, by), textOf(before, by), textOf(now, 'command')];
  // Zed empties a new file that the user rejects.
  if (!before)
    return !now || current === '' || (current !== undefined && current === from) ? null : undefined;
  if (!now || from === undefined || to === undefined || current === undefined) return undefined;
  // Zed shows every file with line feeds, whatever the disk has.
  const wasShownPlain = by === 'edit' && lineEndingOf(current) === '\r\n' && !(from + to).includes('\r');
  const onDisk = (text: string): string => (wasShownPlain ? withLineEnding(text, '\r\n') : text);
  const edits = current === to ? [] : revertAround(onDisk(to), onDisk(from), current);
  const bytes = edits && orNothing(() => decodeFile(now.bytes, '').encode(edits));
  return bytes && { bytes, mode: by === 'command' && now.mode === after?.mode ? before.mode : now.mode };
}

/** The edits to `current` that take `before` → `after` back. Undefined when the user's own changes touch them. */
export function revertAround(before: string, after: string, current: string): TextEdit[] | undefined {
  const editsTo = (text: string): TextEdit[] => changeToText({ path: '', name: '', text: after }, text).edits;
  const users = editsTo(current);
  const reverts = editsTo(before).filter(
    (revert) =>
      !users.some(
        (edit) => edit.start === revert.start && edit.end === revert.end && edit.text === revert.text,
      ),
  );
  const collide = (a: TextEdit, b: TextEdit): boolean =>
    (a.start < b.end && b.start < a.end) || (a.start === b.end && a.end === b.start);
  if (reverts.some((revert) => users.some((edit) => collide(revert, edit)))) return undefined;
  return reverts.map(({ start, end, text }) => {
    const shift = users.reduce(
      (sum, edit) => (edit.end <= start ? sum + edit.text.length - (edit.end - edit.start) : sum),
      0,
    );
    return { start: start + shift, end: end + shift, text };
  });
}

/** Undefined for no file, a link, a folder, or what is not text. */
export function textOf(state: FileState, by: UndoStep['by']): string | undefined {
  if (!state || state.mode === 'link' || state.isFolder) return undefined;
  const { bytes } = state;
  return by === 'edit' ? bytes.toString() : orNothing(() => decodeFile(bytes, '').text);
}

/** What an edit's step holds for a text. */
export function textState(text: string | null): FileState {
  return text === null ? null : { bytes: Buffer.from(text), mode: 0 };
}
