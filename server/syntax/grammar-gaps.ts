// Valid syntax that a grammar does not know yet, rewritten to something that it does, so that it raises no alarm.
import { withoutMacros } from './c-macros.ts';
import type { Grammar } from './grammars.ts';

/** Each match gives way to its stand-in, padded with spaces so that every position stays. */
type Gap = [pattern: RegExp, standIn: string];

const TYPESCRIPT: Gap[] = [
  [/\bexport type \*/g, 'export *'],
  [/\bimport\((['"])[^'"\n]*\1\)/g, 'module_'],
  [/(?<=[<,]\s{0,40})\b(in out|in|out) (?=[A-Z]\w*\s*([,>=]|extends\b))/g, ''],
  [/\bexport default function ?(?=\(.*\): )/g, 'function f'],
  [/(?<=^[ \t]{1,40})global(?= \{)/gm, 'if (g)'],
  [/\babstract(?=\??:)/g, 'member'],
];
const RUST: Gap[] = [
  [/\bunsafe (?=extern\b)/g, ''],
  [/\bsafe (?=(fn|static)\b)/g, ''],
];
const GAPS: Partial<Record<Grammar, Gap[]>> = { typescript: TYPESCRIPT, tsx: TYPESCRIPT, rust: RUST };

export function withGapsFilled(grammar: Grammar, text: string): string {
  if (grammar === 'cpp') return withoutMacros(text);
  return (GAPS[grammar] ?? []).reduce(
    (filled, [pattern, standIn]) => filled.replace(pattern, (found) => standIn.padEnd(found.length)),
    text,
  );
}
