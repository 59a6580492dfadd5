import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { UserError } from '../../../core/errors.ts';
import { isRecord } from '../../../core/json.ts';
import { applyEdits, lineEndAt, lineStartAt, type TextEdit } from '../../../core/text.ts';
import type { DefaultServers, ServerEntry } from './default-servers.ts';

const SERVER = 'llma';
const LIST = 'language-servers';
const SERVER_TABLE = '[language-server.llma]';
const BEGIN =
  '# BEGIN llma: "llma setup helix" rewrites this part. To change a language, give it an entry above, and run that again.';
const END = '# END llma';
const ADDED = ' # added by llma';
const PLAIN_TEXT = ['name = "text"', 'scope = "text.plain"', 'file-types = ["txt"]'];
/** Markdown under a name of its own, so that pages wrap their lines and the user's Markdown stays as it is. */
export const PAGE_LANGUAGE = 'llma-page';
const PAGE = [
  `name = "${PAGE_LANGUAGE}"`,
  'scope = "source.md.llma"',
  'grammar = "markdown"',
  'language-id = "markdown"',
  'file-types = [{ glob = "llma/pages/*/*.md" }]',
  'soft-wrap = { enable = true, wrap-indicator = "" }',
];
/** The lines of a table as llma writes it. */
const OWN_LINE = /^(\[\[language\]\]|\[language-server\.llma\]|(name|command|args|language-servers) = .*|)$/;

interface Language {
  name: string;
  table: AST.TOMLTable;
  nameEntry: AST.TOMLKeyValue;
  list: AST.TOMLArray | undefined;
  listEntry: AST.TOMLKeyValue | undefined;
}

export interface Launch {
  command: string;
  args: string[];
}

/** Helix's `languages.toml` with llma after each language's servers. The user's own entries are changed in place. */
export function withLlma(text: string, path: string, defaults: DefaultServers, launch: Launch): string {
  const own = withoutOwnPart(text, path);
  const document = parsed(own, path);
  const languages = languagesIn(document, path);
  const edits = languages.flatMap((language): TextEdit[] => {
    const { name, list, nameEntry } = language;
    if (list) return list.elements.some(isLlma) ? [] : [appended(list)];
    if (languages.some((other) => other.name === name && other.list)) return [];
    const at = lineEndAt(own, nameEntry.range[1]);
    return [{ start: at, end: at, text: `\n${listLine(defaults.get(name))}${ADDED}` }];
  });
  const others = [...defaults].filter(([name]) => !languages.some((language) => language.name === name));
  const tables = others.map(([name, servers]) => `[[language]]\nname = ${toml(name)}\n${listLine(servers)}`);
  if (!launchIn(own, path)) {
    const lines = [`command = ${toml(launch.command)}`, `args = ${toml(launch.args)}`];
    const table = serverTables(document).find(({ resolvedKey }) => resolvedKey.length === 2);
    const at = table && lineEndAt(own, table.key.range[1]);
    if (at === undefined) tables.unshift([SERVER_TABLE, ...lines].join('\n'));
    else edits.push({ start: at, end: at, text: lines.map((line) => `\n${line}${ADDED}`).join('') });
  }
  const hasText =
    defaults.has('text') || languages.some(({ name, table }) => name === 'text' || takesTxt(table));
  if (!hasText) tables.push(['[[language]]', ...PLAIN_TEXT, listLine([])].join('\n'));
  if (!languages.some(({ name }) => name === PAGE_LANGUAGE))
    tables.push(['[[language]]', ...PAGE, listLine([])].join('\n'));
  const edited = applyEdits(own, inOrder(edits)).trimEnd();
  const result = `${edited}${edited && '\n\n'}${BEGIN}\n${tables.join('\n\n')}\n${END}\n`;
  parsed(
    result,
    path,
    'llma cannot be added to it; write "language-server" as a [table], and run this again',
  );
  return result;
}

/** `defaults` tells which of the lists that llma added are still as it left them. */
export function withoutLlma(text: string, path: string, defaults: DefaultServers | undefined): string {
  const own = withoutOwnPart(text, path);
  const document = parsed(own, path);
  const edits = languagesIn(document, path).flatMap(({ name, list, listEntry }): TextEdit[] => {
    if (!list || !listEntry) return [];
    const [start, end] = [lineStartAt(own, listEntry.range[0]), lineEndAt(own, listEntry.range[1])];
    if (defaults && own.slice(start, end) === listLine(defaults.get(name)) + ADDED)
      return [{ start: start - 1, end, text: '' }];
    return withoutEntry(own, list);
  });
  // Helix drops the whole file over a server that has no command.
  for (const { range } of launchIn(own, path) ? [] : serverTables(document))
    edits.push({ start: range[0], end: range[1], text: own.slice(...range).replace(/^(?=.)/gm, '# ') });
  return applyEdits(own, inOrder(edits));
}

function inOrder(edits: TextEdit[]): TextEdit[] {
  return edits.toSorted((a, b) => a.start - b.start);
}

/** `[language-server.llma]`, and the tables under it. */
function serverTables(document: AST.TOMLProgram): AST.TOMLTable[] {
  return document.body[0].body.filter(
    (table): table is AST.TOMLTable =>
      table.type === 'TOMLTable' &&
      table.resolvedKey[0] === 'language-server' &&
      table.resolvedKey[1] === SERVER,
  );
}

/** How the file starts llma, if it does. */
export function launchIn(text: string, path: string): Launch | undefined {
  const servers = getStaticTOMLValue(parsed(text, path))['language-server'];
  const server: unknown = isRecord(servers) && servers[SERVER];
  if (!isRecord(server) || typeof server.command !== 'string') return undefined;
  return { command: server.command, args: Array.isArray(server.args) ? server.args.map(String) : [] };
}

/** The languages whose own list leaves llma out. */
export function languagesWithoutLlma(text: string, path: string): string[] {
  const lists = new Map(
    languagesIn(parsed(text, path), path).flatMap(({ name, list }) => (list ? [[name, list] as const] : [])),
  );
  return [...lists].flatMap(([name, list]) => (list.elements.some(isLlma) ? [] : name));
}

/** A table that the user has added to in llma's part is theirs, and stays, but for how llma is started. */
function withoutOwnPart(whole: string, path: string): string {
  const text = whole.replace(/^(command|args) = .* # added by llma\n/gm, '');
  const begin = /^# BEGIN llma\b.*\n/m.exec(text);
  if (!begin) return text;
  const start = begin.index + begin[0].length;
  const end = /^# END llma *(\n|$)/m.exec(text.slice(start));
  if (!end) throw new UserError(`${path} has "# BEGIN llma" but no "${END}"; put that line back.`);
  const tables = text.slice(start, start + end.index).split(/^(?=\[\[language\]\]|\[language-server\.)/m);
  const kept = tables.filter(
    (table) =>
      !table.split('\n').every((line) => OWN_LINE.test(line) || [...PLAIN_TEXT, ...PAGE].includes(line)),
  );
  const theirs = kept.map((table) =>
    table.startsWith(SERVER_TABLE) ? table.replace(/^(command = ".*"|args = \[.*\])\n/gm, '') : table,
  );
  const after = theirs.join('') + text.slice(start + end.index + end[0].length);
  const before = text.slice(0, begin.index);
  return after.trim() ? before + after.replace(/^\n+/, '') : before.replace(/\n\n$/, '\n');
}

function parsed(text: string, path: string, advice = 'repair it, and run this again'): AST.TOMLProgram {
  try {
    return parseTOML(text);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    // What a line left open is noticed at the start of the next.
    const line = error.lineNumber - Number(error.message.startsWith('Unterminated') && error.column <= 0);
    throw new UserError(`${path}:${line}: ${error.message}. Nothing was changed: ${advice}.`);
  }
}

function languagesIn(document: AST.TOMLProgram, path: string): Language[] {
  return document.body[0].body.flatMap((table): Language[] => {
    const key = getStaticTOMLValue(table.key).join('.');
    const fault = (what: string): UserError => new UserError(`${path}:${table.loc.start.line}: ${what}.`);
    if (key !== 'language') return [];
    if (table.type !== 'TOMLTable' || table.kind !== 'array')
      throw fault('write each language as a [[language]] table');
    const entry = (wanted: string): AST.TOMLKeyValue | undefined =>
      table.body.find((pair) => getStaticTOMLValue(pair.key).join('.') === wanted);
    const [nameEntry, listEntry] = [entry('name'), entry(LIST)];
    const name = nameEntry && getStaticTOMLValue(nameEntry.value);
    if (!nameEntry || typeof name !== 'string') throw fault('this [[language]] has no name');
    const list = listEntry?.value;
    if (list && list.type !== 'TOMLArray') throw fault(`"${LIST}" of ${name} is not a list`);
    return [{ name, table, nameEntry, list, listEntry }];
  });
}

function takesTxt({ body }: AST.TOMLTable): boolean {
  const types = body.find(({ key }) => getStaticTOMLValue(key)[0] === 'file-types')?.value;
  return types?.type === 'TOMLArray' && getStaticTOMLValue(types).includes('txt');
}

function isLlma(element: AST.TOMLContentNode): boolean {
  const value: unknown = getStaticTOMLValue(element);
  return (isRecord(value) ? value.name : value) === SERVER;
}

function appended({ elements, range }: AST.TOMLArray): TextEdit {
  const at = elements.at(-1)?.range[1] ?? range[0] + 1;
  return { start: at, end: at, text: `${elements.length > 0 ? ', ' : ''}${toml(SERVER)}` };
}

/** Takes the entry with one of the commas beside it, and leaves comments. */
function withoutEntry(text: string, { elements }: AST.TOMLArray): TextEdit[] {
  const [start, end] = elements.find(isLlma)?.range ?? [];
  if (start === undefined || end === undefined) return [];
  const before = /, *$/.exec(text.slice(lineStartAt(text, start), start))?.[0].length ?? 0;
  const after = before ? 0 : (/^\s*, */.exec(text.slice(end))?.[0].length ?? 0);
  return [{ start: start - before, end: end + after, text: '' }];
}

function listLine(servers: ServerEntry[] = []): string {
  return `${LIST} = ${toml([...servers, SERVER])}`;
}

function toml(value: ServerEntry | ServerEntry[]): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(toml).join(', ')}]`;
  return `{ ${Object.entries(value)
    .map(([key, entry]) => `${key} = ${toml(entry)}`)
    .join(', ')} }`;
}
