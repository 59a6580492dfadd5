// Scores how likely a name is to be written next, from the words near the cursor and from how the project uses it.
import { inSlices } from '../core/async.ts';
import { isTestFile } from '../core/test-files.ts';
import type { FileScope } from '../symbols/file-scope.ts';
import { distanceBetween } from '../symbols/source-files.ts';
import type { CodeSymbol, IndexedFile } from '../symbols/symbol-table.ts';
import { hasHash, hashWord, partsOf, WORD } from '../syntax/words.ts';

/** A file that uses the same rare words as the code at the cursor. The weights sum to 1. */
export interface SimilarFile {
  file: IndexedFile;
  weight: number;
}

const NEARBY_CHARS = { before: 1200, after: 400 };
/** A word counts half as much at this distance from the cursor. */
const HALF_DISTANCE = 150;
const COMPARED = { files: 2000, folders: 6, words: 40 };
const SIMILAR_FILES = 8;
const SAMPLED_RIVALS = 300;
const NEIGHBOURS = 20;

/** Each word near the cursor, with its nearness from 0 to 1. */
export function wordsNear(text: string, offset: number): Map<string, number> {
  const from = Math.max(0, offset - NEARBY_CHARS.before);
  const words = new Map<string, number>();
  for (const { 0: written, index } of text.slice(from, offset + NEARBY_CHARS.after).matchAll(WORD)) {
    const word = written.replace(/^\$/, '');
    const distance = from + index < offset ? offset - from - index : 2 * (from + index - offset);
    words.set(word, Math.max(words.get(word) ?? 0, HALF_DISTANCE / (HALF_DISTANCE + distance)));
  }
  return words;
}

export async function similarFiles(
  { table, name, family }: FileScope,
  near: Map<string, number>,
): Promise<SimilarFile[]> {
  const all = table.filesBy('family', family);
  const files = (
    all.length > COMPARED.files
      ? all.filter((file) => distanceBetween(name, file.name) < COMPARED.folders)
      : all
  )
    .slice(0, COMPARED.files)
    .filter((file) => file.name !== name);
  const telling = [...near]
    .map(([word, nearness]) => ({ hash: hashWord(word), count: table.project.counts.of(word), nearness }))
    .filter(({ count }) => count > 0)
    .map(({ hash, count, nearness }) => ({
      hash,
      weight: nearness * Math.log(1 + table.files.size / count) ** 2,
    }))
    .sort((a, b) => b.weight - a.weight)
    .slice(0, COMPARED.words);
  const pause = inSlices();
  const scored: SimilarFile[] = [];
  for (const file of files) {
    const shared = telling.reduce(
      (sum, { hash, weight }) => sum + (hasHash(file.words, hash) ? weight : 0),
      0,
    );
    // A long file shares words with everything.
    if (shared > 0) scored.push({ file, weight: shared ** 2 / Math.sqrt(file.words.length + 100) });
    await pause();
  }
  const best = scored.sort((a, b) => b.weight - a.weight).slice(0, SIMILAR_FILES);
  const total = best.reduce((sum, { weight }) => sum + weight, 0);
  return best.map(({ file, weight }) => ({ file, weight: weight / total }));
}

/** The scores run from about −3 to 12. With `receiver`, a member that the project writes after that word gains. */
export function relevanceIn(
  { table, name: own }: FileScope,
  near: Map<string, number>,
  similar: readonly SimilarFile[],
  rivals: readonly CodeSymbol[],
  receiver?: string,
): (symbol: CodeSymbol) => number {
  const { counts } = table.project;
  const parts = new Map<string, number>();
  for (const [word, nearness] of near)
    for (const part of partsOf(word)) parts.set(part, Math.max(parts.get(part) ?? 0, nearness));
  // A part that many of the rivals have, such as a library's prefix, tells little.
  const sampled = rivals.filter((_, index) => index % Math.ceil(rivals.length / SAMPLED_RIVALS) === 0);
  for (const { name } of sampled.length > 20 ? sampled : [])
    for (const part of partsOf(name)) parts.set(part, (parts.get(part) ?? 0) * Math.exp(-4 / sampled.length));
  const penalties = new Map<string, number>();
  const penaltyOf = (file: string): number =>
    (isTestFile(file) && !isTestFile(own) ? 3 : 0) + (table.files.get(file)?.generated ? 1 : 0);
  return ({ name, file, parent, kind }) => {
    if (!penalties.has(file)) penalties.set(file, penaltyOf(file));
    const hash = hashWord(name);
    const nameParts = partsOf(name);
    const shared = nameParts.reduce((sum, part) => sum + (parts.get(part) ?? 0), 0) / (nameParts.length + 1);
    const alike = similar.reduce(
      (sum, other) =>
        sum + (hasHash(other.file.words, hash) ? other.weight * (other.file.name === file ? 0.5 : 1) : 0),
      0,
    );
    // A plain word such as `name` is frequent for other reasons.
    const usage =
      (nameParts.length > 1 || !parent ? 1 : 0.5) *
      (0.2 * Math.min(Math.log(1 + counts.of(name)), 3) + 4 * Math.sqrt(alike));
    const follows = receiver && counts.of(`${receiver}.${name}`) > 0 ? 2 : 0;
    const isUnlikely = name.startsWith('_') || (kind === 'function' && name === parent);
    return 8 * shared + usage + follows - (isUnlikely ? 2 : 0) - (penalties.get(file) ?? 0);
  };
}

/** Related names are declared together, so a name gains up to 3.5 when its neighbour stands near the cursor. */
export function neighbourlinessIn(
  scope: FileScope,
  near: Map<string, number>,
): (symbol: CodeSymbol) => number {
  const gains = new Map<CodeSymbol, number>();
  for (const [word, nearness] of near) {
    for (const mentioned of scope.resolve(word).slice(0, 2)) {
      const { declarations } = scope.around(mentioned).outline;
      const at = declarations.indexOf(mentioned);
      const from = Math.max(0, at - NEIGHBOURS);
      for (const [index, symbol] of declarations.slice(from, at + NEIGHBOURS + 1).entries()) {
        const gain = (14 * Math.sqrt(nearness)) / (3 + Math.abs(from + index - at));
        if (symbol.name !== word && gain > (gains.get(symbol) ?? 0)) gains.set(symbol, gain);
      }
    }
  }
  return (symbol) => gains.get(symbol) ?? 0;
}
