import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { type ChangeSet, type FileChange, textAfter } from '../core/change-set.ts';
import { UserError } from '../core/errors.ts';
import { hashText } from '../core/text.ts';
import { readDiskFile } from './disk-file.ts';
import type { Workspace } from './workspace.ts';

export interface WriteOptions {
  /** Called for each file after the whole set has been checked, and before that file is written. */
  recordUndo?: (change: FileChange) => Promise<void>;
}

/** The one write path. Every file is checked to be current before any is written. */
export async function applyChangeSet(
  workspace: Workspace,
  changeSet: ChangeSet,
  options: WriteOptions = {},
): Promise<void> {
  const planned = await Promise.all(
    changeSet.files.map(async (change) => ({
      change,
      write: await planWrite(workspace, change, changeSet.label),
    })),
  );
  for (const { change, write } of planned) {
    await options.recordUndo?.(change);
    await write();
  }
}

async function planWrite(
  workspace: Workspace,
  change: FileChange,
  label: string,
): Promise<() => Promise<void>> {
  const { path, name } = change.base;
  const buffer = workspace.editor.buffer(path);
  if (buffer) {
    requireCurrent(change, buffer.text);
    return () => workspace.editor.edit(buffer, change.edits, label);
  }
  // A link may have been put in the way since the file was read.
  if (workspace.policy.resolve(path) !== path) throw staleError(name);
  const file = await readDiskFile(path, name);
  requireCurrent(change, file?.text ?? null);
  const bytes = file ? file.encode(change.edits) : Buffer.from(textAfter(change));
  return async () => {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, bytes);
  };
}

function requireCurrent({ base, baseHash }: FileChange, text: string | null): void {
  if ((text === null ? null : hashText(text)) !== baseHash) throw staleError(base.name);
}

function staleError(name: string): UserError {
  return new UserError(`${name} has changed since this edit was made, so nothing was written.`);
}
