// Makes a planner's reply readable as it streams. In a code block, a plan would be neither formatted nor wrapped.
import { splitLines } from '../../core/text.ts';

const FENCE = /^[ \t]*(?:`{3,}|~{3,})[ \t]*([^\s`]*)/;
/** An unfinished line that is a fence, or may become one. */
const FENCE_SO_FAR = /^[ \t]*(?:`{0,2}|~{0,2}|(?:`{3,}|~{3,}).*\r?)$/;

/** Without the plan's fence, and without the questions, which are asked one by one. For a longer reply, it only grows. */
export function unfencedPlan(reply: string): string {
  const open: string[] = [];
  let shown = '';
  for (const line of splitLines(reply)) {
    const isInCode = open.length > 0 && !/^plan(-questions)?$/.test(open.at(-1) ?? '');
    if (!isInCode && FENCE_SO_FAR.test(line)) break;
    const [before, language] = [open[0], FENCE.exec(line)?.[1]?.toLowerCase()];
    if (language === '' && open.length > 0) open.pop();
    else if (language !== undefined && !isInCode) open.push(language);
    const outer = before ?? open[0];
    if (outer === 'plan' && before !== open[0]) shown += '\n';
    else if (outer !== 'plan-questions') shown += line;
  }
  return shown;
}
