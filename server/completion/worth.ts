// Tells the suggestions that are better hidden. It reads brackets only, since code at a cursor is seldom whole enough to parse.
import { balanceOf, imbalanceOf } from './brackets.ts';
import type { Site } from './site.ts';

/** Comments, and what may be a regular expression or a string of several lines. */
const UNREADABLE = /\/|#|\\|`|"""|'''|<<|[a-z]#?"|^\s*\*/i;

/** Whether the cursor's line would be wrong whatever follows it. */
export function breaksSyntax(text: string, { prefix, before, after }: Site): boolean {
  const [first = ''] = text.split(/\r?\n/, 1);
  const line = before + first + (first === text ? after : '');
  // Nearly every line is balanced, and then the lines above need no reading.
  if (imbalanceOf(line.replace(/[{}]/g, ' ')) === 0) return false;
  const earlier = prefix.slice(0, prefix.length - before.length);
  const isInLongText = (earlier.match(/"""|'''|`|\/\*|\*\//g)?.length ?? 0) % 2 === 1;
  if (!first.trim() || isInLongText || UNREADABLE.test(line) || /^\s*[)\]}]/.test(line)) return false;
  // Only a line that begins a statement says all about its own brackets.
  const startsStatement = /[;{}:]\s*$|^\s*$/.test(earlier.slice(-200)) || balanceOf(earlier).open === 0;
  const round = (code: string): ReturnType<typeof balanceOf> => balanceOf(code.replace(/[{}]/g, ' '));
  if (
    startsStatement &&
    !earlier.trimEnd().endsWith(',') &&
    round(line).stray > round(before + after).stray &&
    round(earlier).open === 0
  )
    return true;
  return round(line).open > 0 && /;\s*$/.test(line) && !/\b(for|try|if|using)\b|[{}]|\[.*;/.test(line);
}

/** For an automatic suggestion: it only says the line above again. */
export function repeatsItself(text: string, { before, above }: Site): boolean {
  return above.trim().length > 12 && (before + text).trim() === above.trim();
}

/** A quote marks what it leaves out with `…`, which a small model may copy into the code. */
export function copiesOmission(
  text: string,
  { prefix, suffix }: Site,
  quotes: readonly { text: string }[],
): boolean {
  return (
    text.includes('…') && !(prefix + suffix).includes('…') && quotes.some((quote) => quote.text.includes('…'))
  );
}

/** Inside a word, people are correcting it, and take no suggestion. */
export function isInsideWord(text: string, offset: number): boolean {
  return /^[\p{L}\p{N}_]{2}$/u.test(text.slice(Math.max(0, offset - 1), offset + 1));
}
