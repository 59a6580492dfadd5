// Reads a file as text, and writes edits back in the file's own encoding.
import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import chardet from 'chardet';
import iconv from 'iconv-lite';
import { isMissing, UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { lineEdits } from '../core/line-diff.ts';
import { applyEdits, type TextEdit } from '../core/text.ts';

export interface DiskFile {
  /** Without a BOM. */
  text: string;
  /** The file's bytes after `edits`, in its own encoding. */
  encode(edits: readonly TextEdit[]): Buffer;
}

const BOM = '\ufeff';
/** Detection takes time in proportion to what it reads. */
const SAMPLE_BYTES = 16 * 1024;

/** Undefined when there is no such file. `name` is for messages. */
export async function readDiskFile(path: string, name: string): Promise<DiskFile | undefined> {
  const stats = await stat(path).catch((error: unknown) =>
    isMissing(error) ? undefined : Promise.reject(error),
  );
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new UserError(`${name || '.'} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
  return readRegularFile(path, name, stats.size);
}

/** For a caller that has just looked at the file. */
export async function readRegularFile(path: string, name: string, size: number): Promise<DiskFile> {
  requireSize(size, name, 'is');
  return decodeFile(await readFile(path), name);
}

export function decodeFile(bytes: Buffer, name: string): DiskFile {
  const encoding = isUtf8(bytes) ? 'UTF-8' : legacyEncodingOf(bytes);
  const whole = iconv.decode(bytes, encoding, { stripBOM: false });
  if (whole.includes('\0'))
    throw new UserError(`${name} is a binary file, or text in an encoding that llma cannot edit.`);
  const bom = whole.startsWith(BOM) ? BOM : '';
  const text = whole.slice(bom.length);
  return {
    text,
    encode(edits) {
      const after = bom + applyEdits(text, edits);
      return iconv.encode(whole, encoding).equals(bytes)
        ? encodeText(after, name, encoding)
        : withLinesReplaced(bytes, whole, after, name, encoding);
    },
  };
}

/** The detector gets the first line and those with other letters than ASCII's, since the code around them reads as English. */
function legacyEncodingOf(bytes: Buffer): string {
  const lines = bytes.toString('latin1').split(/(?<=\n)/);
  const sample = Buffer.from(
    lines.filter((line, index) => index === 0 || /[\x80-\xff]/.test(line)).join(''),
    'latin1',
  );
  const guesses = chardet.analyse(sample.subarray(0, SAMPLE_BYTES));
  return (
    guesses.find(({ name, confidence }) => confidence > 0 && iconv.encodingExists(name))?.name ?? 'ISO-8859-1'
  );
}

/** Refuses text that would not read back as it was written. */
export function encodeText(text: string, name: string, encoding = 'UTF-8'): Buffer {
  const bytes = iconv.encode(text, encoding);
  const readBack = iconv.decode(bytes, encoding, { stripBOM: false });
  if (readBack !== text) {
    let at = 0;
    while (readBack[at] === text[at]) at++;
    const character = JSON.stringify(String.fromCodePoint(text.codePointAt(at) ?? 0xfffd));
    throw new UserError(
      `${name} is in ${encoding}, which cannot hold ${character}, so nothing was written. Use an escape or another character.`,
    );
  }
  requireSize(bytes.length, name, 'would be');
  return bytes;
}

/** For a file with bytes that its text cannot give back: every line that stays is copied, not encoded again. */
function withLinesReplaced(
  bytes: Buffer,
  before: string,
  after: string,
  name: string,
  encoding: string,
): Buffer {
  const lines = bytes.toString('latin1').split(/(?<=\n)/);
  const lineAt = (offset: number): number =>
    offset === before.length ? lines.length : before.slice(0, offset).split('\n').length - 1;
  for (const { start, end, text } of lineEdits(before, after).reverse()) {
    const [from, to] = [lineAt(start), lineAt(end)];
    if (
      iconv.encode(before.slice(start, end), encoding).toString('latin1') !== lines.slice(from, to).join('')
    )
      throw new UserError(
        `${name}:${from + 1} has bytes that are not valid ${encoding}, which an edit there would change, so nothing was written.`,
      );
    lines.splice(from, to - from, encodeText(text, name, encoding).toString('latin1'));
  }
  return Buffer.from(lines.join(''), 'latin1');
}

function requireSize(size: number, name: string, verb: string): void {
  const limit = LIMITS.fileBytes.value;
  if (size > limit)
    throw new UserError(
      `${name} ${verb} too large (${formatBytes(size)}); the limit is ${formatBytes(limit)}.`,
    );
}
