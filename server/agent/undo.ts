import { dirname } from 'node:path';
import { changeByEdits, changeToText } from '../core/change-set.ts';
import type { TextEdit } from '../core/text.ts';
import { isLinkFree } from '../policy/real-path.ts';
import type { UndoStep } from '../session/checkpoint-store.ts';
import { decodeFile } from '../workspace/disk-file.ts';
import { type FileState, readFileState, restoreFileState, sameState } from '../workspace/file-state.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { applyChangeSet } from '../workspace/write.ts';

export interface UndoReport {
  restored: string[];
  /** Files that were left as they are, because the user has changed the same lines since. */
  kept: string[];
}

/** Takes steps back, last first. What the user has changed since then stays. */
export async function undoSteps(workspace: Workspace, steps: Iterable<UndoStep>): Promise<UndoReport> {
  const outcomes = new Map<string, boolean>();
  const blocked: UndoStep[] = [];
  for (const step of steps) {
    if (outcomes.get(step.path) === false) continue;
    const undone = await undoStep(workspace, step).catch(() => false);
    outcomes.set(step.path, undone);
    if (!undone && !step.after) blocked.push(step);
  }
  // A file cannot come back until the folder that took its place has gone, and the other way round.
  for (const step of blocked) outcomes.set(step.path, await undoStep(workspace, step).catch(() => false));
  const names = (wanted: boolean): string[] =>
    [...outcomes]
      .flatMap(([path, undone]) => (undone === wanted ? workspace.policy.nameOf(path) : []))
      .sort();
  return { restored: names(true), kept: names(false) };
}

async function undoStep(workspace: Workspace, step: UndoStep): Promise<boolean> {
  const { path, by } = step;
  if (!isLinkFree(dirname(path))) return false;
  const [before, after] = [step.before, step.after].map((state) => textOf(state, by));
  const buffer = workspace.editor.buffer(path);
  const onDisk = readFileState(path);
  const restore = (): Promise<boolean> =>
    restoreFileState(workspace.root, path, step.before).then(() => true);
  const bufferShowsChange = buffer && before !== undefined && after !== undefined && buffer.text !== before;
  if (by === 'command' && !bufferShowsChange) {
    if (sameState(onDisk, step.before)) return true;
    const wouldLoseTyping = buffer && !step.before && buffer.text !== after;
    if (sameState(onDisk, step.after) && !wouldLoseTyping) return restore();
  }
  if (after === undefined) return false;
  const current = await workspace.read(path);
  if (!step.before) return current.text === null || (current.text === after && restore());
  if (before === undefined || current.text === null) return false;
  const edits = current.text === before ? [] : revertAround(before, after, current.text);
  if (edits?.length)
    await applyChangeSet(workspace, { label: 'Undo the turn', files: [changeByEdits(current, edits)] });
  return edits !== undefined;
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

/** Undefined for no file, a link, or what is not text. */
export function textOf(state: FileState, by: UndoStep['by']): string | undefined {
  if (!state || state.mode === 'link') return undefined;
  try {
    return by === 'edit' ? state.bytes.toString() : decodeFile(state.bytes, '').text;
  } catch {
    return undefined;
  }
}
