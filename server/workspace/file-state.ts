import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { chmod, mkdir, rm, rmdir, symlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isMissing } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

/** A file exactly as it is on disk. For a link, `bytes` is its target. Null stands for no file. */
export type FileState = { bytes: Buffer; mode: number | 'link' } | null;

/** Undefined for what cannot be kept: a folder, a device, a file past the size limit or an unreadable one. */
export function readFileState(path: string): FileState | undefined {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return { bytes: readlinkSync(path, 'buffer'), mode: 'link' };
    return stats.isFile() && stats.size <= LIMITS.fileBytes.value
      ? { bytes: readFileSync(path), mode: stats.mode & 0o7777 }
      : undefined;
  } catch (error) {
    return isMissing(error) ? null : undefined;
  }
}

export function sameState(a: FileState | undefined, b: FileState): boolean {
  return a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;
}

/** Only undo writes this way, since a command may have changed what is not text. Folders left empty go too, up to `root`. */
export async function restoreFileState(root: string, path: string, state: FileState): Promise<void> {
  if (!state || state.mode === 'link' || readFileState(path)?.mode === 'link')
    await rm(path, { force: true });
  if (!state) return removeEmptyFolders(root, dirname(path));
  await mkdir(dirname(path), { recursive: true });
  if (state.mode === 'link') return symlink(state.bytes, path);
  await writeFileAtomic(path, state.bytes);
  await chmod(path, state.mode);
}

async function removeEmptyFolders(root: string, folder: string): Promise<void> {
  try {
    for (let empty = folder; empty.length > root.length; empty = dirname(empty)) await rmdir(empty);
  } catch {
    // It holds something.
  }
}
