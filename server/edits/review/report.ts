import { CATEGORIES, SEVERITIES } from '../../core/finding.ts';
import { fenced } from '../../core/text.ts';
import type { ReviewOutcome } from './reviewer.ts';

/** Says "No findings" only when every reply was read in full. */
export function summaryOf({ findings, unread }: ReviewOutcome): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0 ? [] : severity === 'info' ? `${count} info` : counted(count, severity);
  });
  const found = `${counted(findings.length, 'finding')}: ${counts.join(', ')}.`;
  if (unread.length === 0) return findings.length > 0 ? found : 'No findings.';
  return findings.length > 0
    ? `${found} There may be more: a reply could not be read in full, and is shown as it came.`
    : "The model's reply could not be read as findings, and is shown as it came.";
}

export function reportOf(title: string, outcome: ReviewOutcome): string {
  const sections = CATEGORIES.flatMap((category) => {
    const items = outcome.findings.filter((finding) => finding.category === category).map(itemOf);
    return items.length > 0
      ? `## ${category.replace(/^./, (letter) => letter.toUpperCase())}\n\n${items.join('\n')}`
      : [];
  });
  const unread = outcome.unread.map(({ file, reply }) => `## The reply on ${file}\n\n${fenced(reply)}`);
  return `${[`# ${title}`, summaryOf(outcome), ...outcome.remarks, ...sections, ...unread].join('\n\n')}\n`;
}

function itemOf({ file, line, severity, message, suggestion }: ReviewOutcome['findings'][number]): string {
  const fix = suggestion && `\nFix:${suggestion.includes('\n') ? '\n' : ' '}${suggestion}`;
  return `- \`${file}:${line}\` **${severity}**: ${message}${fix ?? ''}`.replaceAll('\n', '\n  ');
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
