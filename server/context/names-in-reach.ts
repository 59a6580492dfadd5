// Ranks the names from other files that the code at a cursor may go on with.
import { inSlices } from '../core/async.ts';
import { lineStartAt } from '../core/text.ts';
import { nameStart, openerBefore, receiverBefore } from '../symbols/expressions.ts';
import type { FileScope } from '../symbols/file-scope.ts';
import type { Inference, Receiver } from '../symbols/inference.ts';
import { valueNamedIn, valueOf } from '../symbols/members.ts';
import { isVisible } from '../symbols/quote.ts';
import { type CodeSymbol, type IndexedFile, isType, outlineIn } from '../symbols/symbol-table.ts';
import { offsetsOf } from '../syntax/words.ts';
import { neighbourlinessIn, relevanceIn, type SimilarFile, similarFiles, wordsNear } from './relevance.ts';

/** What is known of a place. It serves the following keys too. */
export interface Reach {
  scope: FileScope;
  similar: SimilarFile[];
  /** From other files, the likeliest first. */
  ranked: CodeSymbol[];
  /** The members of every type in and near reach, for a receiver whose type is unknown. */
  members: CodeSymbol[];
}

/** What a name starts with, by the way that it comes into reach. */
const WEIGHTS = {
  called: 9,
  importedUnused: 8,
  ofReceiver: 5,
  imported: 3,
  mentioned: 2.5,
  inherited: 2,
  open: 1.5,
  ofModule: 0.5,
  ofNearValue: 0,
  global: 0,
  ofImportedType: -1.5,
};
/** A name that stands near the cursor needs no quote, unless it has parameters. */
const SHOWN = 4;
const MOST_SYMBOLS = 6000;
const NEAR_VALUES = 14;
const SEARCHED_CHARS = 100_000;

export async function reachAt(inference: Inference, offset: number): Promise<Reach> {
  const { scope, text } = inference;
  const near = wordsNear(text, offset);
  const similar = await similarFiles(scope, near);
  const pause = inSlices();
  const weights = new Map<CodeSymbol, number>();
  for (const [symbols, weight] of candidates(inference, offset, near, similar)) {
    for (const symbol of symbols) {
      const known = weights.get(symbol);
      if (known === undefined ? weights.size < MOST_SYMBOLS : weight > known) weights.set(symbol, weight);
    }
    await pause();
  }
  const receiver = receiverBefore(text, nameStart(text, offset))?.at(-1)?.name;
  const relevance = relevanceIn(scope, near, similar, [...weights.keys()], receiver);
  const neighbourliness = neighbourlinessIn(scope, near);
  const isShown = ({ name, kind }: CodeSymbol): boolean => kind !== 'function' && near.has(name);
  const scored: [CodeSymbol, number][] = [];
  for (const [symbol, weight] of weights) {
    if (symbol.file !== scope.name && isVisible(symbol, scope))
      scored.push([
        symbol,
        weight + relevance(symbol) + neighbourliness(symbol) - (isShown(symbol) ? SHOWN : 0),
      ]);
    await pause();
  }
  const ranked = scored.sort((a, b) => b[1] - a[1]).map(([symbol]) => symbol);
  const members: CodeSymbol[] = [];
  for (const name of new Set([...similar.map(({ file }) => file.name), ...ranked.map(({ file }) => file)])) {
    if (members.length > MOST_SYMBOLS) break;
    const { declarations } = scope.around({ file: name }).outline;
    members.push(
      ...declarations.filter((symbol) => symbol.parent && symbol.kind !== 'base' && isVisible(symbol, scope)),
    );
    await pause();
  }
  return { scope, similar, ranked, members };
}

/** The function or constructor whose arguments the cursor is in. */
export function calledAt(inference: Inference, offset: number): CodeSymbol[] {
  const { text } = inference;
  const opener = openerBefore(text, offset);
  if (opener === undefined || text[opener] !== '(') return [];
  const start = nameStart(text, opener);
  const name = text.slice(start, opener);
  if (!name || /^(if|for|while|switch|catch|function|func)$/.test(name)) return [];
  if (/\b(def|fn|func|function) $/.test(text.slice(Math.max(0, start - 10), start))) return [];
  const chain = receiverBefore(text, start);
  const found = chain
    ? inference.membersOf(inference.receiverOf(chain), name)
    : inference.meaningOf(name, start);
  return found.slice(0, 3).flatMap((symbol) => {
    const members = isType(symbol) ? inference.membersOf({ types: [symbol] }) : [];
    const isConstructor = (member: CodeSymbol): boolean =>
      member.name === symbol.name || /^(constructor|__init__|__construct)$/.test(member.name);
    return members.some(isConstructor) ? members.filter(isConstructor).slice(0, 3) : symbol;
  });
}

/** The type whose literal the cursor is in, where a field's name may come next. */
export function builtAt(inference: Inference, start: number): Receiver | undefined {
  const { text } = inference;
  const opener = /[{,]\s*\.?$/.test(text.slice(Math.max(0, start - 80), start))
    ? openerBefore(text, start)
    : undefined;
  if (opener === undefined || text[opener] !== '{') return undefined;
  const header = text.slice(Math.max(0, opener - 120), opener);
  const [, stated, leading, built] =
    /: ([\w.]+)(?:<.*>)? = $|(\w+) \w+ =\s*$|(?:[=(,&:{]|\bnew|return|^\s*) ?([\w.:]+)(?:\(\))?\s*$/.exec(
      header,
    ) ?? [];
  const value = valueNamedIn(inference.scope, stated ?? leading ?? built ?? '');
  return value.types.length > 0 ? value : undefined;
}

function* candidates(
  inference: Inference,
  offset: number,
  near: Map<string, number>,
  similar: readonly SimilarFile[],
): Generator<[readonly CodeSymbol[], number]> {
  const { scope, text } = inference;
  const chain = receiverBefore(text, nameStart(text, offset));
  if (chain) yield [inference.membersOf(inference.receiverOf(chain)), WEIGHTS.ofReceiver];
  for (const called of calledAt(inference, offset)) {
    yield [[called], WEIGHTS.called];
    const taken = (called.signature.match(/\b[A-Z]\w+/g) ?? []).flatMap((word) =>
      scope.around(called).resolve(word),
    );
    yield [[...taken, ...inference.membersOf({ types: taken.filter(isType) })], WEIGHTS.inherited];
  }
  yield [inference.membersOf({ types: inference.typesAround(offset) }), WEIGHTS.inherited];
  yield* imported(inference, near);
  const nearest = [...near].sort((a, b) => b[1] - a[1]);
  for (const [word, nearness] of nearest) yield [scope.resolve(word), WEIGHTS.mentioned * nearness];
  for (const [receiver, nearness] of valuesNear(inference, offset, nearest))
    yield [inference.membersOf(receiver), WEIGHTS.ofNearValue + 3 * nearness];
  const topLevel = (file: IndexedFile): CodeSymbol[] =>
    outlineIn(file).declarations.filter((one) => scope.isTopLevel(one));
  const isSimilar = (file: IndexedFile): number => Number(similar.some((other) => other.file === file));
  for (const module of scope.openModules()) {
    if (module.owner) yield [inference.membersOf({ types: [], module }), WEIGHTS.open];
    else
      for (const file of module.files.toSorted((a, b) => isSimilar(b) - isSimilar(a)).slice(0, 300))
        yield [topLevel(file), WEIGHTS.open];
  }
  if (scope.family === 'ruby')
    for (const file of scope.table.filesBy('family', 'ruby').slice(0, 300))
      yield [topLevel(file), WEIGHTS.global];
}

function* imported(
  inference: Inference,
  near: Map<string, number>,
): Generator<[readonly CodeSymbol[], number]> {
  const { scope, text } = inference;
  for (const { names, local: whole } of scope.outline.imports.slice(0, 200)) {
    for (const local of [...names.map((binding) => binding.local), ...(whole ? [whole] : [])]) {
      // What is imported and not yet used is about to be.
      const isUnused = offsetsOf(local, text.slice(0, SEARCHED_CHARS)).every((at) => isInImport(text, at));
      const nearness = isUnused ? 1 : (near.get(local) ?? 0);
      const symbols = scope.resolve(local);
      yield [symbols, isUnused ? WEIGHTS.importedUnused : WEIGHTS.imported * (0.3 + nearness)];
      const module = scope.moduleCalled(local);
      const offered = module ? inference.membersOf({ types: [], module }) : [];
      yield [offered, WEIGHTS.ofModule + 2 * nearness];
      // What a function returns is used through its members, though its type is never imported.
      const types = [
        ...symbols.slice(0, 2).flatMap((symbol) => valueOf(scope, symbol).types),
        ...offered.filter(isType).slice(0, 3),
      ];
      yield [[...types, ...inference.membersOf({ types })], WEIGHTS.ofImportedType + 2 * nearness];
    }
  }
}

function isInImport(text: string, offset: number): boolean {
  const before = text.slice(Math.max(0, offset - 600), offset);
  const line = before.slice(lineStartAt(before, before.length));
  const isListed = /^(import|from|(pub )?use)\b[^;\n]*[({][^)}]*$(?![^])/m.test(before);
  return (
    isListed ||
    /^\s*(import|from|(pub )?use|using)\b/.test(line) ||
    /^[^\n]*= require\(/.test(text.slice(offset, offset + 200))
  );
}

function* valuesNear(
  inference: Inference,
  offset: number,
  nearest: [string, number][],
): Generator<[Receiver, number]> {
  for (const [name, nearness] of nearest.slice(0, NEAR_VALUES))
    yield [inference.receiverOf([{ name, start: offset }]), nearness];
}
