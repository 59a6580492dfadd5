import { readFileSync, statSync } from 'node:fs';
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { isMissing, messageOf, UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { lineNumberAt } from '../core/text.ts';

const STRAY_CHARACTERS: [RegExp, string][] = [
  [/[“”„«»‘’']/, 'use plain double quotes'],
  [/[\u00a0\u200b\u202f\u3000\ufeff]/, 'an invisible character stands in place of a space'],
  [/#/, 'comments begin with //'],
  [/`/, 'remove the Markdown fence'],
];

/** A small file that a person wrote, in UTF-8 or UTF-16, with LF endings. Undefined when it is not there. */
export function readUserFile(path: string): string | undefined {
  const limit = LIMITS.settingsFileBytes.value;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > limit) throw new Error(`it is larger than ${formatBytes(limit)}`);
    return decodeUserFile(readFileSync(path));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new UserError(`${path} cannot be read: ${messageOf(error)}.`);
  }
}

export function decodeUserFile(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, '\n');
}

/**
 * Parses JSON with comments and trailing commas. After a fault, `value` holds what could still be read.
 * `repeats` names each key that is there twice with different values.
 */
export function parseJsonc(
  text: string,
  path: string,
): { value: unknown; fault?: string; repeats: string[] } {
  const at = (offset: number): string => `${path}:${lineNumberAt(text, offset)}`;
  const tooDeep = offsetPastNesting(text);
  if (tooDeep !== undefined)
    return {
      value: undefined,
      repeats: [],
      fault: `${at(tooDeep)}: nested more than ${LIMITS.jsonNesting.value} levels deep.`,
    };
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const value: unknown = parse(text, errors, options);
  const [first] = errors;
  if (first) {
    const words = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    const cause = /escape|unicode/.test(words)
      ? 'write each \\ as \\\\'
      : (STRAY_CHARACTERS.find(([stray]) => stray.test(text[first.offset] ?? ''))?.[1] ?? words);
    return { value, repeats: [], fault: `${at(first.offset)}: not valid JSON (${cause}).` };
  }
  const repeats = repeatedKeys(parseTree(text, [], options)).slice(0, 10);
  return {
    value,
    repeats: repeats.map((key) => `${at(key.offset)}: "${key.value}" is there twice; this one counts.`),
  };
}

/** The line of the value at `keys`, or of the nearest one around it. */
export function lineOfKey(text: string, keys: (string | number)[]): number {
  let node = parseTree(text, [], { allowTrailingComma: true });
  for (const key of keys) node = (node && findNodeAtLocation(node, [key])) ?? node;
  return lineNumberAt(text, (node?.parent?.type === 'property' ? node.parent : node)?.offset ?? 0);
}

/** The parser recurses, so this is looked at first. */
function offsetPastNesting(text: string): number | undefined {
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length; ) {
    scanner.scan();
    const character = text[scanner.getTokenOffset()];
    depth +=
      character === '{' || character === '['
        ? 1
        : character === '}' || character === ']'
          ? -Math.min(depth, 1)
          : 0;
    if (depth > LIMITS.jsonNesting.value) return scanner.getTokenOffset();
  }
  return undefined;
}

function repeatedKeys({ type, children = [] }: Partial<Node> = {}): Node[] {
  const seen = new Map<unknown, Node>();
  const written = (node: Node): string => JSON.stringify(getNodeValue(node));
  const own = (type === 'object' ? children : []).flatMap(({ children: [key, value] = [] }) => {
    if (!key || !value) return [];
    const earlier = seen.get(key.value);
    seen.set(key.value, value);
    return earlier && written(earlier) !== written(value) ? key : [];
  });
  return [...own, ...children.flatMap((child) => repeatedKeys(child))];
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
