import { existsSync } from 'node:fs';
import { extname, join } from 'node:path';
import { setImmediate as yieldToKeys } from 'node:timers/promises';
import type { OpenBuffer } from '../core/host.ts';
import { headOf, withLineEnding } from '../core/text.ts';
import type { Snippet } from '../model/fill-prompts.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Declaration, declarationsIn } from './declarations.ts';
import type { RecentEdit } from './edit-history.ts';
import { isGitIgnored } from './git-ignored.ts';
import { goImportsOf } from './go-imports.ts';
import { HEAD_CHARS, type Import, importsOf } from './imports.ts';

export interface SnippetQuery {
  buffer: OpenBuffer;
  offset: number;
  /** The other open files that may be quoted, most recently touched first. */
  others: OpenBuffer[];
  edits: RecentEdit[];
}

interface Imported extends Declaration {
  file: string;
}

const IMPORTED_CHARS = 2000;
const OPEN_FILE_CHARS = 600;
const OPEN_FILES = 2;
const MAX_IMPORTS = 60;
const NEARBY_CHARS = 4000;

/** What matters elsewhere: the declarations that a file imports, and the files that the user was just in. */
export async function gatherSnippets(workspace: Workspace, query: SnippetQuery): Promise<Snippet[]> {
  const { name, text } = workspace.textOf(query.buffer);
  const declarations: Imported[] = [];
  const imports = name.endsWith('.go')
    ? goImportsOf(workspace.root, name, text.slice(0, HEAD_CHARS))
    : importsOf(name, text);
  for (const imported of imports.slice(0, MAX_IMPORTS))
    declarations.push(...(await declarationsOf(workspace, imported, 1)));
  const byFile = new Map<string, Set<string>>();
  for (const { file, text: declared } of nearest(declarations, text, query.offset))
    if (file !== name) byFile.set(file, (byFile.get(file) ?? new Set()).add(declared));
  const imported = [...byFile].map(([file, texts]) => ({ name: file, text: [...texts].join('\n') }));

  const editIn = ({ path }: OpenBuffer): RecentEdit | undefined =>
    query.edits.findLast((edit) => edit.path === path);
  const open = query.others
    .filter((other) => editIn(other) || (familyOf(other.path) === familyOf(name) && other.text.trim()))
    .sort((a, b) => Number(!editIn(a)) - Number(!editIn(b)))
    .map((other) => ({ name: workspace.textOf(other).name, other }))
    .filter((file) => editIn(file.other) || !byFile.has(file.name))
    .filter((file) => !isGitIgnored(workspace.root, file.name))
    .slice(0, OPEN_FILES)
    .map((file) => ({ name: file.name, text: excerptOf(file.other.text, editIn(file.other)) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  // Cloned, since slices would keep the files that they came from alive.
  return structuredClone([...imported, ...open].filter((snippet) => snippet.text));
}

/** `hops` is how many re-exports to follow. */
async function declarationsOf(
  workspace: Workspace,
  { candidates, names, hidden }: Import,
  hops: number,
): Promise<Imported[]> {
  const found = candidates.find((name) => !name.startsWith('..') && existsSync(join(workspace.root, name)));
  // A file that is secret, binary or too large is simply not quoted.
  const file = found && (await workspace.readExisting(join(workspace.root, found)).catch(() => undefined));
  if (!file || !found || isGitIgnored(workspace.root, file.name)) return [];
  await yieldToKeys();
  const all = declarationsIn(file.text).map((declaration) => ({ ...declaration, file: file.name }));
  if (names.length === 0) return all.filter(({ name }) => !name.startsWith('_') && !hidden?.test(name));
  const named = all.filter(({ name }) => names.includes(name));
  // What a function returns is used through its members, though its type is never imported.
  const mentioned = new Set(named.flatMap(({ text }) => text.match(/\b[A-Z][a-z]\w*/g) ?? []));
  const own = all.filter(({ name }) => names.includes(name) || mentioned.has(name));
  const missing = names.filter((name) => !own.some((declaration) => declaration.name === name));
  for (const inner of hops > 0 && missing.length > 0
    ? importsOf(found, file.text).slice(0, MAX_IMPORTS)
    : []) {
    const wanted = missing.filter((name) => inner.names.length === 0 || inner.names.includes(name));
    if (wanted.length > 0)
      own.push(...(await declarationsOf(workspace, { ...inner, names: wanted }, hops - 1)));
  }
  return own;
}

/** Those that fit, preferring names used near the cursor. They keep their order, so that the prompt does. */
function nearest(declarations: Imported[], text: string, offset: number): Imported[] {
  const from = Math.max(0, offset - NEARBY_CHARS);
  const distances = new Map<string, number>();
  for (const { 0: word, index } of text.slice(from, offset + NEARBY_CHARS).matchAll(/[\w$]+/g))
    distances.set(word, Math.min(distances.get(word) ?? Infinity, Math.abs(from + index - offset)));
  // A `ShoppingCart` is usually held in a variable called `cart`.
  const distanceOf = ({ name }: Imported): number => {
    const variable = /[A-Z][a-z]+$/.exec(name)?.[0].toLowerCase() ?? name;
    return Math.min(distances.get(name) ?? NEARBY_CHARS, distances.get(variable) ?? NEARBY_CHARS);
  };
  const chosen = new Set<Imported>();
  let left = IMPORTED_CHARS;
  for (const declaration of declarations.toSorted((a, b) => distanceOf(a) - distanceOf(b))) {
    if (declaration.text.length > left) continue;
    left -= declaration.text.length;
    chosen.add(declaration);
  }
  return declarations.filter((declaration) => chosen.has(declaration));
}

/** The lines around the last edit; else a short file whole; else its outline. */
function excerptOf(text: string, edit: RecentEdit | undefined): string {
  let excerpt = text;
  if (text.length > OPEN_FILE_CHARS && edit) {
    const above = text.slice(Math.max(0, edit.start - OPEN_FILE_CHARS / 3), edit.start);
    const start = edit.start - above.length + above.indexOf('\n') + 1;
    excerpt = text.slice(start, start + OPEN_FILE_CHARS * 2);
  } else if (text.length > OPEN_FILE_CHARS) {
    const outline = declarationsIn(text.slice(0, 50_000)).map((declaration) => declaration.text);
    excerpt = outline.join('\n') || text.slice(0, OPEN_FILE_CHARS * 2);
  }
  excerpt = withLineEnding(excerpt, '\n');
  if (excerpt.length <= OPEN_FILE_CHARS) return excerpt.trimEnd();
  return headOf(excerpt, Math.max(excerpt.lastIndexOf('\n', OPEN_FILE_CHARS), OPEN_FILE_CHARS / 2)).trimEnd();
}

function familyOf(path: string): string {
  return extname(path)
    .replace(/^\.[cm]?[jt]sx?$/, '.js')
    .replace(/^\.(h|cc|[ch]pp)$/, '.c');
}
