// Renames that outlast a virus scanner or an indexer, which on Windows hold each new file open for a moment.
import { renameSync as renameOnceSync } from 'node:fs';
import { rename as renameOnce } from 'node:fs/promises';
import { HELD_OPEN_WAITS_MS, isHeldOpen, onceReleased } from '../core/held-open.ts';

export function rename(from: string, to: string): Promise<void> {
  return onceReleased(() => renameOnce(from, to));
}

export function renameSync(from: string, to: string): void {
  for (const ms of HELD_OPEN_WAITS_MS) {
    try {
      return renameOnceSync(from, to);
    } catch (error) {
      if (!isHeldOpen(error)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    }
  }
  return renameOnceSync(from, to);
}
