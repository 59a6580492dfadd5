import { indentOf, indentUnit } from '../core/text.ts';
import { balanceOf } from './brackets.ts';
import { depthOf, opensBlock, type Site } from './site.ts';

/** Two lines that are one statement, whose second may have any indent. */
const RUNS_ON = /[-+*/%&|^,=<>?.\\]\s*\n|\n\s*([-+*/%&|^?:.]|(and|or|where)\b)/;
/** An assignment, a call, a comment or the like: no deeper line belongs to it. */
const STATEMENT =
  /^[\w$][^=(]* [-+*/|&:]?= |^[\w$][\w$.: ]*\(.*\)$|;$|^(return|raise|import|from|assert)\b|^(#|\/\/) |^""".+"""$/;
/** These may open a block with no mark at the line's end. */
const CONTROL =
  /(^|= |return )(if|else|else?if|unless|for|foreach|while|until|case|match|using|lock|function)\b/;

/** Fits a reply to a cursor that stands in a line's indentation. */
export function indentedOnce(text: string, site: Site, fromChat: boolean): string {
  const { before, above, below } = site;
  const indent = indentOf(text);
  const isTooShallow = opensBlock(above) && depthOf(before) <= depthOf(above);
  if (isTooShallow && depthOf(indent) <= depthOf(before)) return text;
  if (indent.startsWith(before)) return withoutExcess(text, before, site);
  if (!fromChat || indent !== '') return withoutExcess(text, indent, site);
  // A chat model often writes the block as if it stood at the left margin.
  const [first = '', ...others] = text.split('\n');
  const second = others.find((line) => line.trim()) ?? '';
  const leavesBlock = !opensBlock(first) && (second === below[0] || /^\s*return\b/.test(first));
  const closesOuter = balanceOf(`${first}\n${second}`).stray > 0;
  const atMargin =
    !leavesBlock && !closesOuter && depthOf(second) < depthOf(before) + Number(opensBlock(first));
  return atMargin ? text.replace(/\n(?=.)/g, `\n${before}`) : text;
}

/**
 * Drops `excess` from the first line. A model that repeated the cursor's indent has the other lines right; one
 * that added to it has them all too deep. The second line tells which.
 */
function withoutExcess(text: string, excess: string, site: Site): string {
  const kept = text.slice(excess.length);
  const [first = '', ...others] = kept.split('\n');
  const second = others.find((line) => line.trim());
  if (excess === '' || second === undefined || RUNS_ON.test(`${first}\n${second}`)) return kept;
  const unit = depthOf(indentUnit(`${site.prefix}${first}`.split('\n')));
  const step = stepAfter(first.trim(), unit, depthOf(excess));
  const isShifted =
    step !== undefined && depthOf(second) === depthOf(site.before + first) + step + depthOf(excess);
  return isShifted ? kept.replaceAll(`\n${excess}`, '\n') : kept;
}

/** How much deeper than `line` the next one must be. Undefined when it may just as well be `excess` deeper still. */
function stepAfter(line: string, unit: number, excess: number): number | undefined {
  const { open, inString } = balanceOf(line);
  if (inString || /^([-*+]|\d+\.) /.test(line)) return undefined;
  if (opensBlock(line)) return unit;
  // Many styles indent what is inside brackets twice.
  if (open > 0) return excess === unit ? undefined : unit;
  const code = line.slice(0, 500);
  return STATEMENT.test(code) && !CONTROL.test(code) ? 0 : undefined;
}
