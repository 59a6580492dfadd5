import type { Finding } from '../../core/finding.ts';
import { spanMover } from '../../core/rebase.ts';
import { indentOf, lineEndAt, lineNumberAt, type Span, splitLines } from '../../core/text.ts';
import { toLf } from '../line-endings.ts';

export interface PlacedFinding extends Finding {
  id: number;
  /** The line's content in the present text. */
  span: Span;
}

interface TextAt {
  path: string;
  text: string;
}

/** The findings of one review in one file, with the text that they were made on. */
interface Batch {
  text: string;
  findings: (Finding & { id: number })[];
}

/** The findings that stand. Each follows its line, and is hidden while that line is changed; an undo brings it back. */
export class FindingBoard {
  readonly #batches = new Map<string, Batch[]>();
  readonly #listeners: ((path: string, text: string) => void)[] = [];
  #lastId = 0;

  /** `text` is the file as it was last reviewed. */
  onChange(listener: (path: string, text: string) => void): void {
    this.#listeners.push(listener);
  }

  has(path: string): boolean {
    return this.#batches.has(path);
  }

  /** Earlier findings on the reviewed lines give way to the new ones. */
  replace(file: TextAt, reviewedLines: number[], findings: Finding[]): void {
    const reviewed = new Set(reviewedLines);
    const kept = new Set(this.findingsIn(file).flatMap(({ id, line }) => (reviewed.has(line) ? [] : id)));
    const batch = {
      text: file.text,
      findings: findings.map((finding) => ({ ...finding, id: ++this.#lastId })),
    };
    this.#set(file.path, [...this.#filtered(file.path, (id) => kept.has(id)), batch]);
  }

  /** One finding, those of one file, or all. */
  dismiss(path?: string, findingId?: number): void {
    for (const each of path === undefined ? [...this.#batches.keys()] : [path])
      this.#set(
        each,
        this.#filtered(each, (id) => findingId !== undefined && id !== findingId),
      );
  }

  findingsIn({ path, text }: TextAt): PlacedFinding[] {
    const batches = this.#batches.get(path);
    if (!batches) return [];
    const now = comparable(text);
    const starts = lineStarts(text);
    return batches.flatMap((batch) => {
      const then = comparable(batch.text);
      const oldStarts = lineStarts(then);
      const move = spanMover(then, now);
      return batch.findings.flatMap((finding) => {
        const [start, end] = oldStarts.slice(finding.line - 1, finding.line + 1);
        const moved = start !== undefined && end !== undefined && move({ start, end });
        if (!moved) return [];
        const line = lineNumberAt(now, moved.start);
        const lineStart = starts[line - 1] ?? 0;
        const lineEnd = lineEndAt(text, lineStart);
        return {
          ...finding,
          line,
          span: { start: lineStart + indentOf(text.slice(lineStart, lineEnd)).length, end: lineEnd },
        };
      });
    });
  }

  #filtered(path: string, keep: (id: number) => boolean): Batch[] {
    return (this.#batches.get(path) ?? []).map(({ text, findings }) => ({
      text,
      findings: findings.filter(({ id }) => keep(id)),
    }));
  }

  #set(path: string, batches: Batch[]): void {
    const left = batches.filter(({ findings }) => findings.length > 0);
    if (left.length > 0) this.#batches.set(path, left);
    else this.#batches.delete(path);
    for (const listener of this.#listeners) listener(path, batches.at(-1)?.text ?? '');
  }
}

/** Editors change line endings and add a last one, which moves no finding. */
function comparable(text: string): string {
  return text.endsWith('\n') ? toLf(text) : `${toLf(text)}\n`;
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (const line of splitLines(text)) starts.push((starts.at(-1) ?? 0) + line.length);
  return starts;
}
