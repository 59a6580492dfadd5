import { readFileSync, statSync } from 'node:fs';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { isMissing, messageOf, UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { lineNumberAt } from '../core/text.ts';

/** A small file that a person wrote, in UTF-8 or UTF-16, with LF endings. Undefined when it is not there. */
export function readUserFile(path: string): string | undefined {
  const limit = LIMITS.settingsFileBytes.value;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > limit) throw new Error(`it is larger than ${formatBytes(limit)}`);
    const bytes = readFileSync(path);
    return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new UserError(`${path} cannot be read: ${messageOf(error)}.`);
  }
}

/** Parses JSON with comments and trailing commas. After a fault, `value` holds what could still be read. */
export function parseJsonc(text: string, path: string): { value: unknown; fault?: string } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return { value };
  const cause = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  return { value, fault: `${path}:${lineNumberAt(text, first.offset)}: not valid JSON (${cause}).` };
}

/** Changes whenever the file does. A `stat` on each use is cheap and, unlike a watcher, never late. */
export function fileStamp(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
  } catch {
    return '';
  }
}

function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}
