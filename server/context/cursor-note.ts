// Says what the cursor's own line needs: the receiver's members, names that start as typed, and the call's signature.
import { typeByUse } from '../symbols/duck-typing.ts';
import { nameStart, receiverBefore } from '../symbols/expressions.ts';
import { Inference, type Receiver } from '../symbols/inference.ts';
import { isVisible, signatureOf } from '../symbols/quote.ts';
import type { CodeSymbol } from '../symbols/symbol-table.ts';
import { offsetsOf } from '../syntax/words.ts';
import { builtAt, calledAt, type Reach } from './names-in-reach.ts';
import { relevanceIn, wordsNear } from './relevance.ts';

export interface NoteQuery {
  reach: Reach;
  text: string;
  offset: number;
  /** All that the prompt holds already. */
  shown: string;
  mayQuote(file: string): boolean;
  /** What the editor's language server says of the receiver that starts at this offset. */
  askEditor(offset: number): Promise<Receiver | undefined>;
}

export interface Note {
  text: string;
  /** Those that it quotes. */
  files: string[];
}

const NOTE_CHARS = 420;
/** A note costs the server's cache the cursor's line, so there is none while this many of the best names are shown. */
const DECISIVE_NAMES = 12;
const SHORTEST_START = 3;

/** Undefined when the prompt lacks nothing. */
export async function noteAt(query: NoteQuery): Promise<Note | undefined> {
  const { reach, text, offset, shown } = query;
  const inference = new Inference(reach.scope, text);
  const { subject, symbols } = await namesFor(inference, query);
  const isShown = ({ name }: CodeSymbol): boolean => offsetsOf(name, shown).length > 0;
  const listed = new Map<string, CodeSymbol>();
  let room = symbols.slice(0, DECISIVE_NAMES).every(isShown) ? 0 : NOTE_CHARS;
  for (const symbol of symbols) {
    const entry = symbol.kind === 'function' ? `${symbol.name}()` : symbol.name;
    if (entry.length > room) break;
    if (listed.has(entry) || !query.mayQuote(symbol.file)) continue;
    listed.set(entry, symbol);
    room -= entry.length + 2;
  }
  const called = calledAt(inference, offset)
    .filter((symbol) => !shown.includes(signatureOf(symbol)) && query.mayQuote(symbol.file))
    .slice(0, listed.size > 0 ? 1 : 2);
  const lines = [
    ...called.map(signatureOf),
    ...(listed.size > 0 ? [`${subject}: ${[...listed.keys()].join(', ')}`] : []),
  ];
  const files = new Set([...called, ...listed.values()].map(({ file }) => file));
  return lines.length > 0 ? { text: lines.join('\n'), files: [...files] } : undefined;
}

async function namesFor(
  inference: Inference,
  query: NoteQuery,
): Promise<{ subject: string; symbols: CodeSymbol[] }> {
  const { reach, text, offset } = query;
  const { scope } = reach;
  const start = nameStart(text, offset);
  const typed = text.slice(start, offset).toLowerCase();
  const fits = (symbol: CodeSymbol): boolean =>
    symbol.name.toLowerCase().startsWith(typed) && isVisible(symbol, scope);
  const chain = receiverBefore(text, start);
  const built = chain?.length ? undefined : builtAt(inference, start);
  if (!chain && !built) {
    const symbols =
      typed.length < SHORTEST_START ? [] : reach.ranked.filter((one) => fits(one) && scope.isTopLevel(one));
    return { subject: 'In reach', symbols: symbols.slice(0, DECISIVE_NAMES) };
  }
  const last = chain?.at(-1);
  const isProse = /(^|\s)(\/\/|#|\*|--) [^\n]*$|\d\.$/.test(text.slice(Math.max(0, start - 120), start));
  if (isProse) return { subject: '', symbols: [] };
  let receiver = built ?? inference.receiverOf(chain ?? []);
  const isKnown = (): boolean => !receiver.isGuess && Boolean(receiver.module ?? receiver.types[0]);
  if (last && !isKnown() && !receiver.isForeign) {
    const used = typeByUse(scope, text, last.name, offset);
    receiver = (await query.askEditor(last.start)) ?? (used ? { types: [used], isGuess: true } : receiver);
  }
  const own = inference
    .membersOf(receiver)
    .filter((symbol) => fits(symbol) && !(built && symbol.kind === 'function'));
  const hasFollowed = ({ name }: CodeSymbol): boolean =>
    scope.table.project.counts.of(`${last?.name}.${name}`) > 0;
  // The value may well be a library's, so other types' members need some evidence.
  const others =
    isKnown() || receiver.isForeign
      ? []
      : reach.members.filter((one) => (typed.length > 1 || hasFollowed(one)) && fits(one));
  const relevance = relevanceIn(
    scope,
    wordsNear(text, offset),
    reach.similar,
    [...own, ...others],
    last?.name,
  );
  const scored = [
    ...own.map((symbol) => ({ symbol, score: relevance(symbol) + 2 })),
    ...others.map((symbol) => ({ symbol, score: relevance(symbol) })),
  ];
  const type = isKnown() ? receiver.types[0]?.name : undefined;
  return {
    subject: `${isKnown() ? 'Members' : 'Likely members'} of ${type ?? last?.name ?? 'this'}`,
    symbols: scored
      .sort((a, b) => b.score - a.score)
      .slice(0, 100)
      .map(({ symbol }) => symbol),
  };
}
