import { readFile, stat } from 'node:fs/promises';
import { isMissing, UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { applyEdits, type TextEdit } from '../core/text.ts';
import { detectEncoding, type Encoding, UTF8 } from './encoding.ts';

export interface DiskFile {
  /** Without a BOM. */
  text: string;
  /** The file's bytes after `edits`, in its own encoding. */
  encode(edits: readonly TextEdit[]): Buffer;
}

/** Undefined when there is no such file. `name` is for messages. */
export async function readDiskFile(path: string, name: string): Promise<DiskFile | undefined> {
  const stats = await stat(path).catch((error: unknown) =>
    isMissing(error) ? undefined : Promise.reject(error),
  );
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new UserError(`${name || '.'} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  requireSize(stats.size, name, 'is');
  return decodeFile(await readFile(path), name);
}

export function decodeFile(bytes: Buffer, name: string): DiskFile {
  const encoding = detectEncoding(bytes);
  if (!encoding)
    throw new UserError(`${name} is a binary file, or text in an encoding that llma cannot edit.`);
  const text = encoding.decode(bytes);
  return { text, encode: (edits) => encodeText(applyEdits(text, edits), name, encoding) };
}

/** Refuses text that would not read back as it was written. */
export function encodeText(text: string, name: string, encoding: Encoding = UTF8): Buffer {
  const bytes = encoding.encode(text);
  const readBack = encoding.decode(bytes);
  if (readBack !== text) {
    let at = 0;
    while (readBack[at] === text[at]) at++;
    const character = JSON.stringify(String.fromCodePoint(text.codePointAt(at) ?? 0xfffd));
    throw new UserError(
      `${name} is in ${encoding.name}, which cannot hold ${character}, so nothing was written. Use an escape or another character.`,
    );
  }
  requireSize(bytes.length, name, 'would be');
  return bytes;
}

function requireSize(size: number, name: string, verb: string): void {
  const limit = LIMITS.fileBytes.value;
  if (size > limit)
    throw new UserError(
      `${name} ${verb} too large (${formatBytes(size)}); the limit is ${formatBytes(limit)}.`,
    );
}
