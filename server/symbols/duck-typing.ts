// Guesses a variable's type from the members that the code around uses on it, for where nothing states the type.
import { offsetsOf, partsOf } from '../syntax/words.ts';
import type { FileScope } from './file-scope.ts';
import { ownerOf } from './members.ts';
import type { CodeSymbol } from './symbol-table.ts';

const SEARCHED_CHARS = 4000;
const MOST_MEMBERS = 10;
const MOST_NAMESAKES = 8;

/** The type that has most of them. One member is enough only if its name has several words. */
export function typeByUse(
  scope: FileScope,
  text: string,
  variable: string,
  offset: number,
): CodeSymbol | undefined {
  const around = text.slice(Math.max(0, offset - SEARCHED_CHARS), offset + SEARCHED_CHARS);
  const used = offsetsOf(variable, around).flatMap(
    (at) => /^(?:[?&]?\.|->)(\w+)/.exec(around.slice(at + variable.length, at + 200))?.[1] ?? [],
  );
  const evidence = new Map<CodeSymbol, number>();
  for (const name of [...new Set(used)].slice(-MOST_MEMBERS)) {
    const members = scope.table.definitionsOf(name).filter((member) => member.parent);
    if (members.length > MOST_NAMESAKES) continue;
    const weight = partsOf(name).length > 1 ? 2 : 1;
    for (const type of new Set(members.flatMap((member) => ownerOf(scope, member) ?? [])))
      if (scope.around(type).family === scope.family) evidence.set(type, (evidence.get(type) ?? 0) + weight);
  }
  return [...evidence].filter(([, weight]) => weight >= 2).sort((a, b) => b[1] - a[1])[0]?.[0];
}
