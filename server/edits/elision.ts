import { lineEdits } from '../core/line-diff.ts';
import { oneLine, splitLines } from '../core/text.ts';

const COMMENT = /^(?:\/\/+|#+|--|;+|%+|\{?\/\*+|\*|<!--|\(\*|[[(<])\s*(.*?)\s*(?:\*\/\}?|-->|\*\)|[\])>])?$/;
const DOTS = /^(\.{3}|…)|(\.{3}|…)$/;
const THING =
  '(code|file|lines?|functions?|methods?|class(es)?|imports?|content|implementation|logic|tests?|cases|fields|properties|document|sections?)';
const STANDS_FOR_CODE = [
  /^(the )?(rest|remainder)\b.*\b(unchanged|same|as before|as is|omitted|here)$/,
  new RegExp(`^(the )?(rest|remainder) of (the |your )?(\\w+ )?${THING}$`),
  new RegExp(
    `^(keep |your |the |all )?(existing|remaining|previous|original|unchanged|other) (\\w+ )?${THING}( (goes |go )?here| above| below)?$`,
  ),
  new RegExp(
    `\\b(${THING}|everything else)( [\\d–-]+| above| below)? ((is|are|remains?|stays?) )?(unchanged|the same|omitted|as before)$`,
  ),
  /^(unchanged|same as (before|above)|no changes( here| below| above)?)$|\b(omitted|truncated) for brevity\b/,
];

/** The line of `after` that stands in for code of `before`, such as `// rest unchanged`. */
export function elisionIn(before: string, after: string): string | undefined {
  const markers = after.split('\n').filter(isMarker);
  if (markers.length === 0) return undefined;
  const known = new Set(before.split('\n').map((line) => line.trim()));
  const marker = markers.find((line) => !known.has(line.trim()));
  if (marker === undefined) return undefined;
  const lostCode =
    splitLines(after).length < splitLines(before).length ||
    lineEdits(before, after).some(
      ({ start, end, text }) => text.includes(marker) && splitLines(before.slice(start, end)).length > 1,
    );
  return lostCode ? oneLine(marker, 80) : undefined;
}

function isMarker(line: string): boolean {
  const trimmed = line.trim();
  if (trimmed.length > 120) return false;
  const comment = COMMENT.exec(trimmed)?.[1];
  const dotted = DOTS.test(comment ?? trimmed);
  if (comment === undefined && !/^(\.{3}|…)(\s|$)/.test(trimmed)) return false;
  const words = (comment ?? trimmed)
    .toLowerCase()
    .replace(/[.…()[\]]/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  if (dotted && /^$|\b(rest|existing|remaining|unchanged|previous|other|more|same|so on)\b/.test(words))
    return true;
  return STANDS_FOR_CODE.some((pattern) => pattern.test(words));
}
