// Finds the edits that the user has taken back without llma, as Zed's Reject All does. It writes nothing.
import { withLineEnding } from '../core/text.ts';
import { readFileState } from '../workspace/file-state.ts';
import type { UndoStep } from './checkpoint-store.ts';
import { byPath } from './restore.ts';
import { isTextual, takeBackInText, textOf, textState } from './take-back.ts';

export interface Rejections {
  /** The steps that their files no longer hold. */
  gone: Set<UndoStep>;
  /** By path, the text of each edited file that has changed in some other way. */
  altered: Map<string, string | null>;
}

/** `turns` has each turn's steps that have not been undone, oldest first. */
export function findRejections(turns: readonly UndoStep[][]): Rejections {
  const found: Rejections = { gone: new Set(), altered: new Map() };
  const turnOf = new Map(turns.flatMap((steps, turn) => steps.map((step) => [step, turn] as const)));
  for (const [path, steps] of byPath(turns.flat())) {
    const edits = steps.filter(({ by }) => by === 'edit');
    const last = steps.at(-1);
    if (edits.length === 0 || !last?.after) continue;
    const disk = readFileState(path);
    const now = disk && textOf(disk, 'command');
    if (now === undefined || isSameText(now, textOf(last.after, last.by)) || !steps.every(isTextual))
      continue;
    // One rejection takes back every turn since the user last kept the edits. It may leave what commands changed.
    const firstTurns = new Set(edits.map((step) => turnOf.get(step) ?? 0));
    const gone = [...firstTurns]
      .flatMap((first) => [steps, edits].map((all) => all.filter((step) => (turnOf.get(step) ?? 0) >= first)))
      .find((chain) => areGone(chain, now));
    for (const step of gone ?? []) found.gone.add(step);
    if (!gone) found.altered.set(path, now);
  }
  return found;
}

/** What an undo of these steps would have recorded, so that redo can bring them back. */
export function reversalOf(path: string, steps: UndoStep[]): UndoStep {
  const [first, last] = [steps[0], steps.at(-1)] as [UndoStep, UndoStep];
  const before = textState(textOf(last.after, last.by) ?? null);
  if (first.before || readFileState(path))
    return { by: 'edit', path, before, after: textState(textOf(first.before, first.by) ?? '') };
  return {
    by: 'command',
    path,
    before: before && { ...before, mode: last.after?.mode || 0o644 },
    after: null,
  };
}

/** Whether the file has again what this reversal took from it. */
export function isBack({ path, before, by }: UndoStep): boolean {
  return isSameText(textOf(readFileState(path) ?? null, 'command') ?? null, textOf(before, by));
}

/** The steps that made a file of which a rejection has left only an empty one. The user may mean it so, and only an undo removes it. */
export function emptiedAmong(steps: readonly UndoStep[], left: readonly UndoStep[]): UndoStep[] {
  const standing = new Set(left);
  return steps.filter(
    (step) =>
      step.by === 'edit' &&
      !step.before &&
      step.after?.bytes.length &&
      !standing.has(step) &&
      readFileState(step.path)?.bytes.length === 0,
  );
}

function areGone(steps: UndoStep[], now: string | null): boolean {
  const [first, last] = [steps[0], steps.at(-1)] as [UndoStep, UndoStep];
  // Zed empties a new file that is rejected.
  if (!first.before) return !now;
  const written = textOf(last.after, last.by) ?? '';
  if (now === null || takeBackInText(steps, written) === written) return false;
  return isSameText(now, textOf(first.before, first.by)) || takeBackInText(steps, now) === now;
}

function isSameText(a: string | null, b: string | undefined): boolean {
  return a !== null && b !== undefined && withLineEnding(a, '\n') === withLineEnding(b, '\n');
}
