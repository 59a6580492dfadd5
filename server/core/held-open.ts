// Outlasts a virus scanner, an indexer or another reader. On Windows, a file that they hold open cannot be replaced.
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from './errors.ts';

export const HELD_OPEN_WAITS_MS = process.platform === 'win32' ? [10, 20, 50, 100, 200, 400, 800] : [];

/** Tries `replace` again for as long as a file is held open, up to about 1.5 s. */
export async function onceReleased(replace: () => Promise<void>): Promise<void> {
  for (const ms of HELD_OPEN_WAITS_MS) {
    try {
      return await replace();
    } catch (error) {
      if (!isHeldOpen(error)) throw error;
      await sleep(ms);
    }
  }
  return replace();
}

export function isHeldOpen(error: unknown): boolean {
  return ['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '');
}
