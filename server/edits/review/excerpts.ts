import { lineNumberAt, type Span } from '../../core/text.ts';

/** Lines of one file, as they are shown to the reviewer. */
export interface Excerpt {
  name: string;
  lines: ExcerptLine[];
}

export interface ExcerptLine {
  /** 1-based. A removed line has the number of the line that follows it. */
  number: number;
  text: string;
  /** In a diff. */
  mark?: '+' | '-' | ' ';
}

export function excerptOfSpan(name: string, text: string, { start, end }: Span): Excerpt {
  const first = lineNumberAt(text, start);
  const last = lineNumberAt(text, Math.max(start, end - 1));
  const lines = text.split(/\r?\n/, last).slice(first - 1);
  return { name, lines: lines.map((line, index) => ({ number: first + index, text: line })) };
}

/** One excerpt for each text file that the git diff adds or changes. */
export function excerptsOfDiff(diff: string): Excerpt[] {
  return diff.split(/^diff --git .*\n/m).flatMap((section) => {
    const name = /^\+\+\+ "?b\/(.*?)"?\t?$/m.exec(section.split(/^@@/m, 1)[0] ?? '')?.[1];
    const lines: ExcerptLine[] = [];
    let number: number | undefined;
    for (const line of section.split(/\r?\n/)) {
      const mark = line[0];
      if (mark === '@') number = Number(/\+(\d+)/.exec(line)?.[1]) || 1;
      else if (number !== undefined && (mark === '+' || mark === '-' || mark === ' '))
        lines.push({ number: mark === '-' ? number : number++, text: line.slice(1), mark });
    }
    return name && lines.length > 0 ? { name: name.replace(/\\(["\\])/g, '$1'), lines } : [];
  });
}

export function sizeOf({ lines }: Excerpt): number {
  return lines.reduce((sum, { text }) => sum + text.length + 1, 0);
}

/** Parts of about `maxChars` at most, cut at a blank line where there is one near the end. */
export function splitExcerpt({ name, lines }: Excerpt, maxChars: number): Excerpt[] {
  const parts: Excerpt[] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const line of lines) {
    if (size + line.text.length > maxChars || (size > maxChars * 0.8 && !line.text.trim())) {
      parts.push({ name, lines: [] });
      size = 0;
    }
    parts.at(-1)?.lines.push(line);
    size += line.text.length + 8;
  }
  return parts.filter((part) => part.lines.some(({ text }) => text.trim()));
}

export function numbered({ lines }: Excerpt): string {
  return lines
    .map(({ number, mark = '', text }) => `${mark === '-' ? '' : number}${mark}| ${text}`)
    .join('\n');
}
