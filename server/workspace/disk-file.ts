import { readFile, stat } from 'node:fs/promises';
import { isMissing, UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { applyEdits, type TextEdit } from '../core/text.ts';

export interface DiskFile {
  /** Without a BOM. */
  text: string;
  /** The file's bytes after `edits`, in its own encoding. */
  encode(edits: readonly TextEdit[]): Buffer;
}

const BOM = '\ufeff';

/** Undefined when there is no such file. `name` is for messages. */
export async function readDiskFile(path: string, name: string): Promise<DiskFile | undefined> {
  const stats = await stat(path).catch((error: unknown) =>
    isMissing(error) ? undefined : Promise.reject(error),
  );
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new UserError(`${name || '.'} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  if (stats.size > LIMITS.fileBytes.value) {
    throw new UserError(
      `${name} is ${formatBytes(stats.size)}; the limit is ${formatBytes(LIMITS.fileBytes.value)}.`,
    );
  }
  return decodeFile(await readFile(path), name);
}

export function decodeFile(bytes: Buffer, name: string): DiskFile {
  const whole = bytes.toString();
  if (bytes.includes(0) || !Buffer.from(whole).equals(bytes))
    throw new UserError(`${name} is not UTF-8 text.`);
  const bom = whole.startsWith(BOM) ? BOM : '';
  const text = whole.slice(bom.length);
  return { text, encode: (edits) => Buffer.from(bom + applyEdits(text, edits)) };
}
