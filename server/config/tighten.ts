import type { ProjectRule } from '../core/settings/setting.ts';
import { matchesName } from '../core/tool-names.ts';

/** An empty `narrow` list means everything, so a list with nothing left needs a name that matches nothing. */
const NOTHING = ['none'];

/** As much of `wanted` as an untrusted project may have, given the user's `current` value. */
export function tighten(rule: ProjectRule, current: unknown, wanted: unknown): unknown {
  switch (rule) {
    case 'free':
      return wanted;
    case 'trusted':
      return current;
    case 'lower':
      return Math.min(typeof current === 'number' ? current : Infinity, wanted as number);
    case 'off':
      return current && wanted;
    case 'on':
      return current || wanted;
    default:
      return tightenList(rule, current as string[], wanted as string[]);
  }
}

function tightenList(rule: 'add' | 'remove' | 'narrow', current: string[], wanted: string[]): string[] {
  if (rule === 'add') return [...new Set([...wanted, ...current])];
  if (rule === 'remove') return wanted.filter((item) => current.includes(item));
  if (current.length === 0 || wanted.length === 0) return [...current, ...wanted];
  const covered = (names: string[], by: string[]): string[] =>
    names.filter((name) => by.some((pattern) => matchesName(pattern, name)));
  const both = [...new Set([...covered(wanted, current), ...covered(current, wanted)])];
  return both.length > 0 ? both : NOTHING;
}
