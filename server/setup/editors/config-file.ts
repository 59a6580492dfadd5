import { accessSync, constants, lstatSync, statSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { previewOf } from '../../core/change-set.ts';
import { codeOf, messageOf, UserError } from '../../core/errors.ts';
import { changeFromLf, toLf } from '../../edits/line-endings.ts';
import { realPathOf } from '../../policy/real-path.ts';
import { type DiskFile, encodeText, readDiskFile } from '../../workspace/disk-file.ts';
import type { SetupUi } from '../setup-ui.ts';
import type { Outcome } from './editor-client.ts';

export interface ConfigChange {
  path: string;
  /** From the text as it is to the text as it should be, both with LF endings. Undefined is no file. */
  rewrite: (text: string | undefined) => string | undefined;
  /** Shown above the diff. */
  summary?: string;
  /** Long runs of added or removed lines are shown by their start. */
  repetitive?: boolean;
  /** The file is llma's own, so that it needs no backup. */
  generated?: boolean;
}

/** The text as `rewrite` would get it. */
export async function readConfigFile(path: string): Promise<string | undefined> {
  const file = await read(path);
  return file && toLf(file.text);
}

/**
 * Shows the diff, asks, keeps a backup and writes. Lines that stay are kept byte for byte, and so are the
 * file's encoding and mode. A symbolic link stays one.
 */
export async function changeConfigFile(ui: SetupUi, change: ConfigChange): Promise<Outcome> {
  const { path, rewrite, summary, generated } = change;
  const file = await read(path);
  const before = file && toLf(file.text);
  const after = rewrite(before);
  if (after === before || (after === undefined && before === '')) return 'unchanged';
  const edited = changeFromLf({ path, name: path.replace(/^\//, ''), text: file?.text ?? null }, after ?? '');
  const bytes = file ? file.encode(edited.edits) : encodeText(after ?? '', path);
  if (file) requireWritable(path);

  if (summary) ui.say(summary);
  const { diff } = previewOf({ label: path, files: [edited] });
  const shown = change.repetitive ? abridged(diff) : diff;
  if (ui.diff) ui.diff(shown);
  else ui.say(shown);
  const verb = after === undefined ? 'Delete' : file ? 'Change' : 'Create';
  if (!(await ui.confirm(`${verb} ${path}?`))) return 'declined';

  if ((await read(path))?.text !== file?.text)
    throw new UserError(`${path} has changed meanwhile, so nothing was written. Run this again.`);
  try {
    if (file && !generated) ui.say(`The file as it was is kept in ${await backUp(path)}.`);
    await write(path, after === undefined ? undefined : bytes);
  } catch (error) {
    throw new UserError(`${path} cannot be written: ${messageOf(error)}.`);
  }
  return 'changed';
}

function abridged(diff: string): string {
  return diff.replace(/^((?:[+-].*\n){24})((?:[+-].*\n){12,})/gm, (_, start: string, rest: string) => {
    return `${start}  … and ${rest.split('\n').length - 1} more lines of the same kind\n`;
  });
}

function read(path: string): Promise<DiskFile | undefined> {
  return readDiskFile(path, path).catch((error: unknown) => {
    throw error instanceof UserError ? error : new UserError(`${path} cannot be read: ${messageOf(error)}.`);
  });
}

/** An atomic write would replace a read-only file, which some other tool manages. */
function requireWritable(path: string): void {
  try {
    accessSync(path, constants.W_OK);
    if (statSync(path).mode & 0o222) return;
  } catch {
    // Reported below.
  }
  throw new UserError(`${path} is read-only, so nothing was written.`);
}

/** An earlier backup is never overwritten. */
async function backUp(path: string): Promise<string> {
  for (let number = 1; ; number++) {
    const backup = `${path}.llma-backup${number === 1 ? '' : `-${number}`}`;
    try {
      await copyFile(path, backup, constants.COPYFILE_EXCL);
      return backup;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}

async function write(path: string, bytes: Buffer | undefined): Promise<void> {
  const target = realPathOf(path);
  if (bytes) {
    await mkdir(dirname(target), { recursive: true });
    await writeFileAtomic(target, bytes);
  } else if (lstatSync(path).isSymbolicLink()) {
    // Deleting a link would leave the old text behind in its target, and deleting the target would break it.
    await writeFileAtomic(target, '');
  } else await rm(target);
}
