import { UserError } from '../core/errors.ts';
import { indentOf, indentUnit, lineEndAt, lineStartAt, type Span } from '../core/text.ts';
import { withoutSpacing } from './find-lines.ts';
import { commonIndent } from './indentation.ts';

/** The part of a text that a reply replaces, and what stands around it. All in LF. */
export interface Slot {
  before: string;
  selected: string;
  after: string;
  /** For an insertion on a blank line: the indentation that it should have. */
  indent?: string;
}

const OPENS_BLOCK = /([:{([]|=>|\b(do|then))\s*$/;
const EXPECTS_VALUE = /(?<!\b(for|if|while) ?)[([,=]\s*$/;
const STATEMENT = /^(const|let|var|def|return|import) /;
const NEARBY_LINES = 60;
const MIN_ECHO_LETTERS = 6;
const MAX_ECHO_GAP = 15;

/** Leaves blank lines at the edges out of the selection, and takes in the first line's indentation. */
export function slotAt(text: string, span: Span): Slot {
  const selected = text.slice(span.start, span.end);
  let start = span.end - selected.trimStart().length;
  let end = span.start + selected.trimEnd().length;
  if (!selected.trim()) [start, end] = [span.start, span.start];
  const [lineStart, lineEnd] = [lineStartAt(text, start), lineEndAt(text, end)];
  const startsLine = !text.slice(lineStart, start).trim();
  if (start < end) {
    if (startsLine) start = lineStart;
    return { before: text.slice(0, start), selected: text.slice(start, end), after: text.slice(end) };
  }
  if (!startsLine) return { before: text.slice(0, start), selected: '', after: text.slice(start) };
  const before = text.slice(0, lineStart);
  const line = text.slice(lineStart, lineEnd);
  // Before code, or past the last line ending, the insertion gets a line of its own.
  const isOwnLine = line.trim() !== '' || lineStart === text.length;
  const after = isOwnLine ? `\n${text.slice(lineStart)}` : text.slice(lineEnd);
  return { before, selected: '', after, indent: line ? indentOf(line) : indentBetween(before, after) };
}

/** The whole text with `code` in the slot: without the surroundings that the model repeated, and indented as the file is. */
export function fillSlot(slot: Slot, code: string, keepIndentation: boolean): string {
  const { before, selected, after } = slot;
  const startsLine = before === '' || before.endsWith('\n');
  const lines = withoutEcho(
    slot,
    code
      .replace(/^\s*\n/, '')
      .trimEnd()
      .split('\n'),
  );
  if (!selected && !lines.join('').trim())
    throw new UserError('The model wrote no new code, so nothing was changed.');
  if (!code.trim()) return before + (startsLine ? after.replace(/^[ \t]*\n/, '') : after);
  const lead = before.slice(lineStartAt(before, before.length));
  const original = `${slot.indent ?? lead}${selected || 'x'}`.split('\n');
  const nearby = [
    ...before.split('\n').slice(-NEARBY_LINES),
    ...original,
    ...after.split('\n', NEARBY_LINES),
  ];
  const unit = indentUnit(selected.includes('\n') && /^\s/m.test(selected) ? original : nearby);
  const fitted = (keepIndentation ? lines : restoreIndentation(inStyle(lines, unit), original, unit)).join(
    '\n',
  );
  const rest = after.split('\n', 1)[0]?.trim() ?? '';
  let inner = startsLine ? fitted : fitted.trimStart();
  // For part of a line, models often send the whole line.
  const repeatsLead =
    lead.trim() !== '' && inner.startsWith(lead.trim()) && !selected.startsWith(lead.trim());
  if (repeatsLead) inner = inner.slice(lead.trim().length).replace(/\s$/.test(lead) ? /^ +/ : /^/, '');
  const repeatsRest =
    rest !== '' && inner.endsWith(rest) && (repeatsLead || (!selected.endsWith(rest) && /\w|;$/.test(rest)));
  if (repeatsRest) inner = inner.slice(0, -rest.length).trimEnd();
  if (EXPECTS_VALUE.test(lead) && rest !== '' && STATEMENT.test(inner) && !STATEMENT.test(selected))
    throw new UserError(
      'The model wrote a statement for part of a line, so nothing was changed; select the whole line.',
    );
  return before + inner + after;
}

function indentBetween(before: string, after: string): string {
  const above = before.trimEnd().split('\n').at(-1) ?? '';
  const below = /^.*\S/m.exec(after)?.[0] ?? '';
  const isDeeper = OPENS_BLOCK.test(above) && indentOf(below).length <= indentOf(above).length;
  if (isDeeper) return indentOf(above) + (indentUnit(before.split('\n').slice(-NEARBY_LINES)) || '    ');
  return indentOf(/^\s*([)\]}]|end\b)/.test(below) ? above : below);
}

function withoutEcho({ before, selected, after }: Slot, lines: string[]): string[] {
  const code = (text: string[]): string[] => text.map(withoutSpacing).filter(Boolean);
  const reply = code(lines);
  const own = code(selected.split('\n'));
  const above = code(
    before
      .split('\n')
      .slice(0, -1)
      .slice(-2 * NEARBY_LINES),
  );
  const below = code(after.split('\n', 2 * NEARBY_LINES).slice(1));
  const head = overlap(above, reply, own);
  const tail = overlap(below.toReversed(), reply.slice(head).reverse(), own.toReversed());
  const isTelling = (echo: string[]): boolean =>
    echo.join('').replace(/[^\p{L}\p{N}]/gu, '').length >= MIN_ECHO_LETTERS;
  const from = isTelling(reply.slice(0, head)) ? head : 0;
  const tailLines = reply.slice(reply.length - tail);
  // A bare closing bracket is an echo only if the repeated lines above opened it.
  const opened = reply.slice(0, from).some((line) => OPENS_BLOCK.test(line));
  const to = reply.length - (opened || isTelling(tailLines) ? tail : 0);
  if (from >= to) return selected.split('\n');
  const indexes = [...lines.keys()].filter((index) => lines[index]?.trim());
  return lines.slice(indexes[from], (indexes[to - 1] ?? 0) + 1);
}

/** How many lines at the start of `reply` repeat the end of `outside`, and are not the selection's own start. */
function overlap(outside: string[], reply: string[], own: string[]): number {
  const startsWith = (lines: string[], start: string[]): boolean =>
    start.every((line, index) => lines[index] === line);
  for (let count = Math.min(outside.length, NEARBY_LINES); count > 0; count--) {
    const echo = outside.slice(-count);
    if (echo[0] !== reply[0]) continue;
    if (startsWith(reply, echo) && (!startsWith(own, echo) || startsWith(reply.slice(count), own)))
      return count;
    const length = looseEcho(echo, reply, own);
    if (length > 0) return length;
  }
  return 0;
}

/** Models also touch up the lines that they repeat, or put comments between them. */
function looseEcho(echo: string[], reply: string[], own: string[]): number {
  let length = 0;
  const found = echo.map((line) => {
    const gap = reply.slice(length, length + MAX_ECHO_GAP).indexOf(line);
    length += gap + 1;
    return gap !== -1;
  });
  const foreign = echo.filter((line, index) => found[index] && !own.includes(line));
  return found.at(-1) && foreign.length >= 2 && found.filter(Boolean).length >= echo.length * 0.6
    ? length
    : 0;
}

/** Turns spaces into the file's tabs, or tabs into its spaces. */
function inStyle(lines: string[], unit: string): string[] {
  const written = indentUnit(lines);
  if (!unit || !written || written[0] === unit[0]) return lines;
  return lines.map((line) => line.replace(/^[ \t]+/, (indent) => indent.replaceAll(written, unit)));
}

function restoreIndentation(lines: string[], original: string[], unit: string): string[] {
  const [first = '', ...rest] = lines;
  const firstIndent = indentOf(original[0] ?? '');
  const wanted = commonIndent(original);
  const second = rest.find((line) => line.trim());
  if (firstIndent && !indentOf(first) && second !== undefined && commonIndent(rest).startsWith(wanted)) {
    // Many servers trim a reply, which strips the first line alone.
    const depth = indentOf(second).length - firstIndent.length;
    const expected = original[0]?.trim() === first && original[1] === second;
    if (
      expected ||
      (OPENS_BLOCK.test(first) ? depth > 0 && depth === (unit.length || depth) : indentOf(second) !== '')
    )
      return [firstIndent + first, ...rest];
  }
  const found = commonIndent(lines);
  if (found.startsWith(wanted)) return lines;
  return lines.map((line) => (line.trim() ? wanted + line.slice(found.length) : line));
}
