import type { RecentEdit } from '../context/edit-history.ts';
import { changeToText } from '../core/change-set.ts';
import {
  lineEndingOf,
  lineStartAt,
  type Span,
  splitLines,
  type TextEdit,
  withLineEnding,
} from '../core/text.ts';
import type { Model } from '../model/model.ts';
import { formatFor, type NamedEdit } from './next-edit-formats.ts';
import type { Place } from './origin.ts';

export interface NextEditQuery extends Place {
  name: string;
  /** Oldest first, and not empty. */
  edits: NamedEdit[];
}

const MAX_REGION_CHARS = 4000;
/** How far from the cursor a follow-up is looked for. */
const SEARCH_CHARS = 500_000;
const WORD = /[\p{L}_$][\p{L}\p{N}_$]*/gu;
const KEYWORDS = new Set(
  'if for while switch catch return function func fn def const let var class new await async self this'.split(
    ' ',
  ),
);

/** Finds where the latest edits leave work to do, has the model rewrite that region, and returns the first change. */
export async function predictNextEdit(
  model: Model,
  query: NextEditQuery,
  signal: AbortSignal,
): Promise<TextEdit | undefined> {
  const { path, name, text, offset, edits } = query;
  const format = formatFor(model);
  const region = linesAround(text, followUpOffset(query) ?? offset, format.linesAround);
  if (region.end - region.start > MAX_REGION_CHARS) return undefined;
  const current = text.slice(region.start, region.end);
  const mask = await model.maskKeys(
    [current, ...edits.flatMap(({ before, after }) => [before, after])],
    signal,
  );
  const prompt = {
    name,
    edits: edits.map((edit) => ({ ...edit, before: mask.hide(edit.before), after: mask.hide(edit.after) })),
    region: mask.hide(withLineEnding(current, '\n')),
    regionBefore: mask.hide(withLineEnding(undone(current, region, path, edits.at(-1)), '\n')),
  };
  const reply = mask.restore((await format.rewrite(model, prompt, signal)) ?? '');
  if (!reply.trim()) return undefined;

  // Models are careless about blank lines at the edges, which are never the point.
  const lead = /^\s*\n/.exec(current)?.[0] ?? '';
  const trail = current.slice(current.trimEnd().length);
  const rewritten = lead + withLineEnding(reply.replace(/^\s*\n/, '').trimEnd(), lineEndingOf(text)) + trail;
  const changes = changeToText({ path, name, text: current }, rewritten).edits;
  const lost = changes.reduce((sum, change) => sum + change.end - change.start - change.text.length, 0);
  if (lost > current.length / 2) return undefined;
  const cursorLine = lineStartAt(text, offset);
  // Lines lost or gained at an edge are the model starting late or running on, not an edit.
  const isSlip = ({ start, end, text: fresh }: TextEdit): boolean =>
    (start === 0 || end === current.length) &&
    splitLines(fresh).length !== splitLines(current.slice(start, end)).length;
  const next = changes
    .filter((change) => !isSlip(change))
    .map((change) => ({ ...change, start: change.start + region.start, end: change.end + region.start }))
    .flatMap((change) => lineByLine(change, text))
    .find((change) => (cursorLine < change.start || cursorLine >= change.end) && isNews(change, query));
  return next && narrowed(next, text);
}

/** The next use of a name that an edit removed, or of a function whose line it changed. */
function followUpOffset({ path, text, offset, edits }: NextEditQuery): number | undefined {
  const from = Math.max(0, offset - SEARCH_CHARS);
  const edited = edits.filter((edit) => edit.path === path);
  const nearby = text.slice(from, offset + SEARCH_CHARS);
  for (const clue of new Set(edits.toReversed().flatMap(cluesIn))) {
    const uses = usesOf(clue, nearby)
      .map((at) => at + from)
      .filter((at) => !edited.some(({ start, after }) => at >= start && at <= start + after.length));
    const use = uses.find((at) => at > offset) ?? uses.at(-1);
    if (use !== undefined) return use;
  }
  return undefined;
}

function usesOf(word: string, text: string): number[] {
  const uses: number[] = [];
  for (let at = text.indexOf(word); at !== -1; at = text.indexOf(word, at + word.length))
    if (!/[\p{L}\p{N}_$]/u.test(text.charAt(at - 1) + text.charAt(at + word.length))) uses.push(at);
  return uses;
}

function cluesIn({ before, after }: RecentEdit): string[] {
  const kept = new Set(after.match(WORD));
  const removed = (before.match(WORD) ?? []).filter((word) => !kept.has(word));
  const called = [...after.matchAll(/([\p{L}\p{N}_$]+)\s*\(/gu)].map(([, name = '']) => name);
  return [...removed, ...called.filter((name) => before.includes(name))].filter(
    (word) => !KEYWORDS.has(word),
  );
}

function linesAround(text: string, offset: number, count: number): Span {
  let start = lineStartAt(text, offset);
  let end = start;
  for (let line = 0; line < count && start > 0; line++) start = lineStartAt(text, start - 1);
  for (let line = 0; line <= count; line++) end = text.indexOf('\n', end) + 1 || text.length;
  return { start, end };
}

/** The region as it was before `edit`. */
function undone(current: string, region: Span, path: string, edit: RecentEdit | undefined): string {
  const at = edit?.path === path ? edit.start - region.start : -1;
  if (!edit || at < 0 || !current.startsWith(edit.after, at)) return current;
  return current.slice(0, at) + edit.before + current.slice(at + edit.after.length);
}

/** A change to the cursor's line must not take a good change to the next line down with it. */
function lineByLine(change: TextEdit, text: string): TextEdit[] {
  const [old, fresh] = [splitLines(text.slice(change.start, change.end)), splitLines(change.text)];
  if (old.length !== fresh.length) return [change];
  let end = change.start;
  return old.map((line, index) => {
    end += line.length;
    return { start: end - line.length, end, text: fresh[index] ?? '' };
  });
}

/** Not a change of spacing, nor the user's own edit taken back or said again. */
function isNews(change: TextEdit, { text, edits }: NextEditQuery): boolean {
  const bare = (code: string): string => code.replace(/\s+/g, '');
  const [old, fresh] = [bare(text.slice(change.start, change.end)), bare(change.text)];
  const concerns = ({ before, after }: RecentEdit): boolean =>
    old === bare(after) ? fresh === bare(before) : fresh === bare(after) && old !== bare(before);
  return old !== fresh && !edits.some(concerns);
}

/** Shrinks a change of whole lines to the words that differ. */
function narrowed({ start, end, text: fresh }: TextEdit, text: string): TextEdit {
  const tokens = (code: string): string[] => code.match(/[\p{L}\p{N}_$]+|\r\n|[^]/gu) ?? [];
  const [old, next] = [tokens(text.slice(start, end)), tokens(fresh)];
  const span = { start, end };
  while (old.length > 0 && old[0] === next[0]) {
    span.start += old.shift()?.length ?? 0;
    next.shift();
  }
  while (old.length > 0 && old.at(-1) === next.at(-1)) {
    span.end -= old.pop()?.length ?? 0;
    next.pop();
  }
  return { ...span, text: next.join('') };
}
