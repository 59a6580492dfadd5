// Takes steps back in the project, one file at a time. Running it again after a fault or a kill does only what is left.
import { lstatSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { dirname, isAbsolute } from 'node:path';
import { changeToText } from '../core/change-set.ts';
import { codeOf, orNothing } from '../core/errors.ts';
import type { OpenBuffer } from '../core/host.ts';
import { lineEndingOf, withLineEnding } from '../core/text.ts';
import { isInside, isLinkFree } from '../policy/real-path.ts';
import { changeOnDisk } from '../workspace/exclusive.ts';
import {
  causeOf,
  type FileState,
  readEntryState,
  readFileState,
  removeDraft,
  sameState,
} from '../workspace/file-state.ts';
import { unsavedAmong } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { applyChangeSet } from '../workspace/write.ts';
import { hashOf, type UndoStep } from './checkpoint-store.ts';
import { isTextual, takeBack, takeBackInText, textOf, textState } from './take-back.ts';

/** All are paths. */
export interface Restoration {
  /** These no longer hold the steps, whether or not anything had to be written. */
  restored: string[];
  /** Left as they are, because of later changes. */
  kept: string[];
  failed: { path: string; cause: string }[];
  /** Restored in the editor, while the disk still holds the steps. `wasSaved` is false if the user had unsaved typing there. */
  inEditorOnly: { path: string; wasSaved: boolean }[];
}

/** Hears of each change before it is made. If it throws, the change is not made. */
type WriteAhead = (step: UndoStep) => void;

/** `steps` come oldest first. What others have changed since then stays. */
export async function restore(
  workspace: Workspace,
  steps: readonly UndoStep[],
  label: string,
  writeAhead: WriteAhead = () => undefined,
): Promise<Restoration> {
  const result: Restoration = { restored: [], kept: [], failed: [], inEditorOnly: [] };
  const files = byPath(steps);
  const isStranded = strandedTest(files);
  for (const [path, own] of inWritingOrder(files)) {
    try {
      const outcome = isStranded(own) ? 'kept' : await restoreFile(workspace, path, own, label, writeAhead);
      if (outcome === 'kept') result.kept.push(path);
      else if (outcome !== 'in-use') result.restored.push(path);
      if (typeof outcome === 'object') result.inEditorOnly.push({ path, ...outcome });
    } catch (error) {
      result.failed.push({ path, cause: causeOf(error) });
    }
  }
  return result;
}

export function byPath(steps: readonly UndoStep[]): Map<string, UndoStep[]> {
  const files = new Map<string, UndoStep[]>();
  for (const step of steps) {
    const own = files.get(step.path) ?? [];
    own.push(step);
    files.set(step.path, own);
  }
  return files;
}

/** Whether these steps made a file by moving one whose old place is taken now. Removing it would leave no copy. */
function strandedTest(files: Map<string, UndoStep[]>): (own: UndoStep[]) => boolean {
  const origins = new Map<string, string>();
  for (const [path, own] of files)
    for (const { before, after } of own)
      if (before && !before.isFolder && !after) origins.set(hashOf(before), path);
  return ([first]) => {
    const origin =
      first && !first.before && first.after && !first.after.isFolder && origins.get(hashOf(first.after));
    const now = origin && origin !== first.path && readFileState(origin);
    return Boolean(origin && now && takeBack(files.get(origin) ?? [], now) === undefined);
  };
}

/** What was made goes before what comes back, since a file may have taken a folder's place. Nothing is written into a folder that is locked. */
function inWritingOrder(files: Map<string, UndoStep[]>): [string, UndoStep[]][] {
  const phaseOf = ([first]: UndoStep[]): number => {
    if (!first?.before) return 1;
    if (!first.before.isFolder) return 2;
    if ((Number(first.before.mode) & 0o300) !== 0o300) return 3;
    return first.after?.isFolder ? 0 : 2;
  };
  const phases = [...files].map((file) => ({ file, phase: phaseOf(file[1]) }));
  // The odd phases go from the inside out.
  phases.sort((a, b) => a.phase - b.phase || (a.file[0].length - b.file[0].length) * (a.phase % 2 ? -1 : 1));
  return phases.map(({ file }) => file);
}

async function restoreFile(
  workspace: Workspace,
  path: string,
  steps: UndoStep[],
  label: string,
  writeAhead: WriteAhead,
): Promise<'restored' | 'kept' | 'in-use' | { wasSaved: boolean }> {
  const { editor, policy, root } = workspace;
  const isFile = isAbsolute(path);
  if (isFile && !(isInside(root, path) && orNothing(() => isLinkFree(dirname(path))))) return 'kept';
  await editor.refresh?.(path);
  const isLink = isFile && orNothing(() => lstatSync(path).isSymbolicLink());
  // What an editor shows for a link is another file, which must not be saved or emptied through it.
  if (editor.leaveToDisk && !isLink && !(await maySave(editor.buffer(path), steps))) return 'kept';
  const isLeftToDisk = !isLink && (await editor.leaveToDisk?.(path));
  const buffer = editor.buffer(path);
  const disk = isFile ? readEntryState(path) : undefined;
  const target = disk === undefined ? undefined : takeBack(steps, disk);
  const write = async (after: FileState): Promise<void> => {
    if (disk === undefined || sameState(disk, after)) return;
    writeAhead({ by: 'command', path, before: disk, after });
    // Zed keeps a removed file's text, and would bring it back on rejecting a later file of that name.
    const isEmptied = isLeftToDisk && !after && buffer?.text && lstatSync(path).nlink === 1;
    if (isEmptied) await editor.edit(buffer, [{ start: 0, end: buffer.text.length, text: '' }], label);
    await changeOnDisk(policy, { path, before: (isEmptied && readEntryState(path)) || disk, after });
  };

  if (buffer && !isLeftToDisk && steps.every(isTextual)) {
    const wasSaved = (await unsavedAmong([buffer])).length === 0;
    const text = textFor(buffer, steps, wasSaved ? target : undefined);
    if (text === undefined) return 'kept';
    if (text !== null && text !== buffer.text) {
      if (disk && target) await write({ bytes: disk.bytes, mode: target.mode });
      writeAhead({ by: 'edit', path, before: textState(buffer.text), after: textState(text) });
      await applyChangeSet(workspace, { label, files: [changeToText(workspace.textOf(buffer), text)] });
      const isOnDisk = disk && !(target && target.bytes.equals(disk.bytes));
      return isOnDisk ? { wasSaved } : 'restored';
    }
  }
  if (target === undefined) return 'kept';
  try {
    await write(target);
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(codeOf(error) ?? '')) throw error;
    // A folder that the turn made may hold other things by now.
    return target ? 'kept' : 'in-use';
  }
  await removeDraft(path);
  if (!target && steps[0]?.lacksFolders) await removeEmptyFolders(root, dirname(path));
  return 'restored';
}

/** Some editors save whatever they are given. Unsaved text may go to them only if it can be restored, and has all that the disk has. */
async function maySave(buffer: OpenBuffer | undefined, steps: UndoStep[]): Promise<boolean> {
  const last = steps.at(-1);
  if (!buffer || !last || (await unsavedAmong([buffer])).length === 0) return true;
  const { path, text } = buffer;
  const [onDisk, written] = [textOf(readFileState(path) ?? null, 'command'), textOf(last.after, last.by)].map(
    (side) => textState(withLineEnding(side ?? '', lineEndingOf(text))),
  );
  const withDisks = takeBackInText(
    [{ by: 'edit', path, before: onDisk ?? null, after: written ?? null }],
    text,
  );
  return withDisks === text && takeBackInText(steps, text) !== undefined;
}

/** An editor may show a file with other line endings than the disk's; a buffer with nothing unsaved then follows `onDisk`. */
function textFor(
  buffer: OpenBuffer,
  steps: UndoStep[],
  onDisk: FileState | undefined,
): string | null | undefined {
  const text = takeBackInText(steps, buffer.text);
  if (text !== undefined || onDisk === undefined) return text;
  const saved = onDisk && textOf(onDisk, 'command');
  return saved && withLineEnding(saved, lineEndingOf(buffer.text));
}

async function removeEmptyFolders(root: string, folder: string): Promise<void> {
  try {
    for (let empty = folder; empty.length > root.length; empty = dirname(empty)) await rmdir(empty);
  } catch {
    // It holds something.
  }
}
