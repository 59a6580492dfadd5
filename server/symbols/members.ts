// The members of a type, with those that it inherits, and the types that a declaration gives its value.
import { posix } from 'node:path';
import { WORD } from '../syntax/words.ts';
import { closerOf } from './expressions.ts';
import type { FileScope } from './file-scope.ts';
import { type CodeSymbol, isSame, isType } from './symbol-table.ts';

/** What an expression may be, as far as the index can tell. */
export interface Value {
  types: CodeSymbol[];
  /** The types come from a likeness of names, or from inside a container. */
  isGuess?: boolean;
  /** Its type is stated, and is not the project's. */
  isForeign?: boolean;
}

const MOST_ANCESTORS = 12;
/** Words beside a type that are not the type, and wrappers that code reaches through. */
const NOT_A_TYPE =
  /^(pub|crate|public|private|protected|internal|static|final|readonly|const|let|var|val|mut|ref|dyn|impl|struct|enum|union|export|default|declare|abstract|virtual|override|async|await|new|function|func|fn|fun|def|get|extern|inline|unsafe|volatile|synchronized|null|undefined|None|self|this|auto|Optional|Option|Box|Rc|Arc|Promise|Task|Readonly|Partial|(shared|unique)_ptr|std|typing|t)$/;
const ANYTHING = /^(any|unknown|Any|object|Object|mixed|dynamic|[A-Z])$/;

export function ownMembersOf(scope: FileScope, type: CodeSymbol): CodeSymbol[] {
  const { outline, family, table } = scope.around(type);
  const inFile = outline.declarations.filter(({ parent }) => parent === type.name);
  const isTwice = outline.declarations.some(
    (other) => other.name === type.name && isType(other) && !isSame(other, type),
  );
  const own =
    isTwice && type.kind === 'class' ? inFile.filter(({ startLine }) => holds(type, startLine)) : inFile;
  if (!/^(go|rust|cpp|c-sharp|ruby)$/.test(family)) return own;
  // These languages let other files add to a type.
  const rivals = table.definitionsOf(type.name).filter((other) => isType(other) && other.file !== type.file);
  const belongs = ({ file }: CodeSymbol): boolean => {
    if (family === 'go') return posix.dirname(file) === posix.dirname(type.file);
    const rival = rivals.find((other) => other.file === file);
    if (family === 'ruby') return !rival || rival.parent === type.parent;
    return (
      !rival ||
      (/\bpartial\b/.test(rival.signature) && table.files.get(file)?.namespace === outline.namespace)
    );
  };
  const inScope =
    type.file === scope.name ? [] : scope.outline.declarations.filter(({ parent }) => parent === type.name);
  const elsewhere = table
    .childrenOf(type.name)
    .filter(({ file }) => file !== type.file && file !== scope.name);
  return [...own, ...[...inScope, ...elsewhere].filter(belongs)];
}

/** The type and all that it extends, implements, embeds or stands for, nearest first. */
export function ancestryOf(scope: FileScope, type: CodeSymbol): CodeSymbol[] {
  const found = [type];
  for (const known of found) {
    if (!isType(known)) continue;
    const home = scope.around(known);
    const header = known.signature
      .slice(
        known.signature.search(
          /^typedef|\b(class|interface|type|struct|enum|trait|record|object|module)\b|$/,
        ),
      )
      .replace(
        home.family === 'python' ? /\[.*?\]/g : /<[^<>]*(<[^<>]*>[^<>]*)*>|\(.*\)|\{.*|\bwhere\b.*/g,
        ' ',
      );
    const embedded = ownMembersOf(scope, known).filter(({ kind }) => kind === 'base');
    const bases = [
      ...typesNamedIn(
        home,
        header.replace(new RegExp(`(?<![\\w.])${known.name.replace(/\W/g, '.')}\\b`), ''),
      ),
      ...embedded.flatMap((base) =>
        typesNamedIn(scope.around(base), home.family === 'go' ? base.signature : base.name),
      ),
    ];
    for (const base of bases)
      if (found.length < MOST_ANCESTORS && !found.some((other) => isSame(other, base))) found.push(base);
  }
  return found;
}

export function membersOf(scope: FileScope, type: CodeSymbol): CodeSymbol[] {
  const ancestry = ancestryOf(scope, type);
  const extensions = scope
    .extensionMethods()
    .flatMap(({ method, extended }) => (ancestry.some(({ name }) => name === extended) ? method : []));
  return [...ancestry.flatMap((owner) => ownMembersOf(scope, owner)), ...extensions].filter(
    ({ kind }) => kind !== 'base',
  );
}

/** The type that declares a member. */
export function ownerOf(scope: FileScope, member: CodeSymbol): CodeSymbol | undefined {
  const found = member.parent ? scope.around(member).resolve(member.parent) : [];
  return found.find((type) => type.file === member.file && holds(type, member.startLine)) ?? found[0];
}

/** What a type is, what a function returns, or what a variable holds. */
export function valueOf(scope: FileScope, symbol: CodeSymbol): Value {
  if (isType(symbol)) return { types: [symbol] };
  const home = scope.around(symbol);
  const { name, kind, signature } = symbol;
  const owner = (): CodeSymbol[] => [ownerOf(scope, symbol) ?? []].flat();
  if (kind === 'variant' || (name === 'new' && home.family === 'ruby')) return { types: owner() };
  const at = signature.search(new RegExp(`(?<![\\w$])\\$?${name.replace(/\W/g, '.')}(?![\\w$])`));
  const [before, after] = [signature.slice(0, Math.max(0, at)), signature.slice(at + name.length)];
  const opener = kind === 'function' ? after.indexOf('(') : -1;
  const result = opener === -1 ? after : after.slice((closerOf(after, opener) ?? after.length) + 1);
  if (kind === 'function' && /\b(Self|this|static|self)\b/.test(result)) return { types: owner() };
  const isObject = kind === 'variable' && home.outline.declarations.some(({ parent }) => parent === name);
  if (isObject) return { types: [symbol] };
  const isLeading =
    /^(java|c-sharp|cpp|php)$/.test(home.family) && !/\b(function|fun|def|va[lr])\b/.test(before);
  const stated = valueNamedIn(home, isLeading ? before : result.replace(/(?<=\w)\(.*/, ''));
  // An initial value names a function or a parameter as often as a type.
  return /^\s*=/.test(result) && !isLeading ? { ...stated, isForeign: false } : stated;
}

/** The value that has the type written as `text`. */
export function valueNamedIn(scope: FileScope, text: string): Value {
  const types = typesNamedIn(scope, text);
  const head = (text.match(/[\w$.]+/g) ?? [])
    .map((path) => path.replace(/.*\./, ''))
    .find((word) => !NOT_A_TYPE.test(word));
  if (types.length === 0) return { types, isForeign: head !== undefined && !ANYTHING.test(head) };
  return { types, isGuess: (types[0]?.name !== head && !scope.importOf(head ?? '')) || /\[\]/.test(text) };
}

function typesNamedIn(scope: FileScope, text: string): CodeSymbol[] {
  const paths = text.slice(0, 300).match(/[\p{L}_$][\p{L}\p{N}_$]*(?:(?:\.|::|\\)[\p{L}\p{N}_$]+)*/gu) ?? [];
  return [...new Set(paths)].flatMap((path) => {
    const [first = '', ...rest] = path.match(WORD) ?? [];
    const last = rest.at(-1);
    if (!last) return NOT_A_TYPE.test(first) ? [] : scope.resolve(first).filter(isType).slice(0, 2);
    const module = scope.moduleCalled(first) ?? scope.moduleNamed(path.replace(/(\.|::|\\)[^.:\\]*$/, ''));
    const outer = scope.resolve(first).filter(isType);
    const inner = [
      ...(module ? scope.exportOf(module, last) : []),
      ...outer.flatMap((type) => ownMembersOf(scope, type)),
    ];
    const named = inner.filter((symbol) => symbol.name === last && isType(symbol));
    return named.length > 0 ? named : outer;
  });
}

export function holds({ startLine, endLine }: CodeSymbol, line: number): boolean {
  return startLine <= line && line <= endLine;
}
