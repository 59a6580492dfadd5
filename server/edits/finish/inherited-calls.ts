// Finds the calls that reach a class's constructor without naming the class, such as `super(…)`.
import { lineNumberAt, type Span } from '../../core/text.ts';
import type { Inference } from '../../symbols/inference.ts';
import { ancestryOf, holds, ownMembersOf } from '../../symbols/members.ts';
import { type CodeSymbol, isSame, isType } from '../../symbols/symbol-table.ts';
import { referencesOf } from '../../syntax/outline.ts';

const CONSTRUCTOR = /^(constructor|__init__|__construct|initialize)$/;
/** Each matches the word before the arguments: in a subclass, and in the class itself. */
const CALLS: Record<string, { below?: RegExp; own?: RegExp }> = {
  javascript: { below: /\bsuper(?=\()/g, own: /(?<=\bnew )this(?=\()/g },
  java: { below: /\bsuper(?= ?\()/g, own: /\bthis(?= ?\()/g },
  'c-sharp': { below: /(?<=:\s{0,40})base(?= ?\()/g, own: /(?<=:\s{0,40})this(?= ?\()/g },
  python: { below: /(?<=\bsuper\([\w, ]{0,80}\)\.)__init__(?=\()/g, own: /(?<![\w.])cls(?=\()/g },
  php: { below: /(?<=\bparent::)__construct(?=\()/g, own: /(?<=\bnew )(self|static)(?=\()/g },
  ruby: { below: /\bsuper(?=\()/g, own: /(?<![\w.:])new(?=\()/g },
};

export function isConstructor({ kind, name, parent }: CodeSymbol): boolean {
  return kind === 'function' && (CONSTRUCTOR.test(name) || name === parent);
}

export async function inheritedCalls({ scope, text }: Inference, owner: CodeSymbol): Promise<Span[]> {
  const { declarations } = scope.outline;
  const { below, own } = CALLS[scope.family] ?? {};
  const builder = (type: CodeSymbol): CodeSymbol | undefined =>
    ancestryOf(scope, type)
      .slice(1)
      .find((base) => ownMembersOf(scope, base).some(isConstructor));
  const calls: Span[] = [];
  for (const pattern of [below, own]) {
    for (const { 0: word, index: start } of pattern ? text.matchAll(pattern) : []) {
      const around = declarations.filter((symbol) => holds(symbol, lineNumberAt(text, start)));
      const type = around.findLast(isType);
      const called = type && pattern === below ? builder(type) : type;
      // Ruby's `super` calls the method of the same name.
      const isOtherMethod = scope.family === 'ruby' && pattern === below && !around.some(isConstructor);
      if (!called || !isSame(called, owner) || isOtherMethod) continue;
      const role = (await referencesOf(scope.name, text, word))?.find((one) => one.start === start)?.role;
      if (role !== 'comment' && role !== 'string') calls.push({ start, end: start + word.length });
    }
  }
  return calls;
}
