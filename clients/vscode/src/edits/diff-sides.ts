// Rebuilds the two texts that a unified diff lies between, for the diff editor.
import { applyPatch, reversePatch, type StructuredPatch } from 'diff';

export interface Sides {
  before: string;
  after: string;
}

/**
 * `current` is the file as it is now, and `applied` says on which side of the diff that should be.
 * Once the file has moved on, only the diff's own lines are known; they keep their numbers.
 */
export function sidesOf(patch: StructuredPatch, current: string, applied: boolean): Sides {
  for (const isAfter of [applied, !applied]) {
    const other = applyPatch(current, isAfter ? reversePatch(patch) : patch);
    if (other !== false)
      return isAfter ? { before: other, after: current } : { before: current, after: other };
  }
  const [before, after]: [string[], string[]] = [[], []];
  for (const { oldStart, lines } of patch.hunks) {
    const gap = '\n'.repeat(Math.max(0, oldStart - 1 - before.length));
    for (const line of [...Array.from(gap, () => ' '), ...lines]) {
      if (/^[ -]/.test(line)) before.push(`${line.slice(1)}\n`);
      if (/^[ +]/.test(line)) after.push(`${line.slice(1)}\n`);
    }
  }
  return { before: before.join(''), after: after.join('') };
}
