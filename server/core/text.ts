/** Offsets count UTF-16 units, as JavaScript strings do. Front ends convert at the edge. */
export interface Span {
  start: number;
  end: number;
}

export interface TextEdit extends Span {
  text: string;
}

export type LineEnding = '\n' | '\r\n';

/** `edits` are in order and do not overlap. */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  let result = '';
  let copied = 0;
  for (const edit of edits) {
    result += text.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  return result + text.slice(copied);
}

export function hashText(text: string): string {
  // As an import, the module would load all of its parts at start-up.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(text).digest('hex');
}

export function lineEndingOf(text: string): LineEnding {
  return text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
}

export function withLineEnding(text: string, ending: LineEnding): string {
  return text.replace(/\r?\n/g, ending);
}

/** Lines with their endings, so that joining them gives the text back. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function lineStartAt(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** Where the line's content ends, before its line ending. */
export function lineEndAt(text: string, offset: number): number {
  const newline = text.indexOf('\n', offset);
  if (newline === -1) return text.length;
  return newline > offset && text[newline - 1] === '\r' ? newline - 1 : newline;
}

/** The 1-based number of the line that holds `offset`. */
export function lineNumberAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

/** One level of indentation: a tab, or the commonest step in spaces. Empty when nothing is indented. */
export function indentUnit(lines: readonly string[]): string {
  // The stars of a block comment are aligned, not indented.
  const indents = lines.filter((line) => /^\s*[^\s*]/.test(line)).map(indentOf);
  const tabbed = indents.filter((indent) => indent.startsWith('\t')).length;
  if (tabbed > indents.filter((indent) => indent.startsWith(' ')).length) return '\t';
  const steps = new Map<number, number>();
  for (const [index, indent] of indents.entries()) {
    const step = Math.abs(indent.length - (indents[index - 1] ?? indent).length);
    if (step > 0) steps.set(step, (steps.get(step) ?? 0) + 1);
  }
  const [commonest] = [...steps].sort(([a, countA], [b, countB]) => countB - countA || a - b);
  return ' '.repeat(commonest?.[0] ?? Math.min(indents[0]?.length ?? 0, 4));
}

/** The first `length` units, less one if the cut would split a surrogate pair. */
export function headOf(text: string, length: number): string {
  return text.slice(0, splitsPair(text, length) ? length - 1 : length);
}

export function tailOf(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

export function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

/** One line of at most `length` units, for titles. */
export function oneLine(text: string, length: number): string {
  const line = text
    .slice(0, length * 20)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > length ? `${headOf(line, length - 1)}…` : line;
}

/** A Markdown code block whose fence is longer than any inside `code`. */
export function fenced(code: string, language = ''): string {
  const longest = (code.match(/`{3,}/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${code}${code.endsWith('\n') ? '' : '\n'}${fence}`;
}

/** The first ten names, and how many more there are. */
export function listOf(names: readonly string[]): string {
  return names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');
}
