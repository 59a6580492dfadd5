import { UserError } from '../core/errors.ts';

export interface PatchLine {
  mark: ' ' | '-' | '+';
  text: string;
  /** It was followed by "\ No newline at end of file". */
  unterminated?: boolean;
}

export interface PatchHunk {
  /** The old line number in the header, which may be wrong. */
  line: number | undefined;
  lines: PatchLine[];
}

export interface FilePatch {
  /** As the headers give them, with any `a/` and `b/`; undefined where there are none. */
  from?: string;
  to?: string;
  hunks: PatchHunk[];
}

export const NO_FILE = '/dev/null';
const GIT_HEADER = /^(diff --git |\*\*\* (Begin|End) Patch|\*\*\* End of File)/;

/** Reads a unified diff as models write it: counts are ignored, and headers, numbers and context marks may be missing. */
export function parsePatch(patch: string): FilePatch[] {
  const lines = withoutWrapping(patch);
  const files: FilePatch[] = [];
  let hunk: PatchHunk | undefined;
  const startHunk = (line?: number): PatchHunk => {
    if (files.length === 0) files.push({ hunks: [] });
    const started = { line, lines: [] };
    files.at(-1)?.hunks.push(started);
    return started;
  };
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const header = fileHeader(lines, index, hunk !== undefined);
    if (header || GIT_HEADER.test(line)) {
      if (header) files.push(header);
      if (line.startsWith('--- ')) index++;
      hunk = undefined;
    } else if (line.startsWith('@@')) {
      const number = /^@@+ *-(\d+)/.exec(line)?.[1];
      hunk = startHunk(number === undefined ? undefined : Number(number));
    } else if (!hunk && /^(rename from|deleted file mode|GIT binary patch|Binary files) ?/.test(line)) {
      throw new UserError(
        'A patch cannot rename or delete a file, nor change a binary one; use a command for that.',
      );
    } else if (line.startsWith('\\ ')) {
      const last = hunk?.lines.at(-1);
      if (last) last.unterminated = true;
    } else if (hunk || /^[ +-]/.test(line)) {
      hunk ??= startHunk();
      hunk.lines.push(patchLine(line));
    }
  }
  return files.map((file) => ({ ...file, hunks: file.hunks.map(trimmed).filter(changesSomething) }));
}

function withoutWrapping(patch: string): string[] {
  const lines = patch.split(/\r?\n/);
  const opening = lines.findIndex((line) => /^(```|@@|--- |diff |[+-])/.test(line));
  if (!lines[opening]?.startsWith('```')) return lines;
  const closing = lines.findLastIndex((line) => /^```+\s*$/.test(line));
  return lines.slice(opening + 1, closing > opening ? closing : undefined);
}

function fileHeader(lines: string[], index: number, inHunk: boolean): FilePatch | undefined {
  const [line = '', next = '', third = ''] = lines.slice(index, index + 3);
  const [, verb, name] = /^\*\*\* (Update|Add|Delete) File: (.+)$/.exec(line) ?? [];
  if (name)
    return { from: verb === 'Add' ? NO_FILE : name, to: verb === 'Delete' ? NO_FILE : name, hunks: [] };
  // Inside a hunk, these two could be the removal of `-- a` and the addition of `++ b`.
  if (!line.startsWith('--- ') || !next.startsWith('+++ ') || (inHunk && !third.startsWith('@@')))
    return undefined;
  return { from: headerName(line), to: headerName(next), hunks: [] };
}

function headerName(line: string): string {
  return (line.slice(4).split('\t')[0] ?? '').trim().replace(/^"(.*)"$/, '$1');
}

function patchLine(line: string): PatchLine {
  const mark = line[0];
  return mark === '+' || mark === '-' || mark === ' '
    ? { mark, text: line.slice(1) }
    : { mark: ' ', text: line };
}

/** Blank lines after a hunk are more often a gap than context. */
function trimmed({ line, lines }: PatchHunk): PatchHunk {
  return {
    line,
    lines: lines.slice(0, lines.findLastIndex(({ mark, text }) => mark !== ' ' || text !== '') + 1),
  };
}

function changesSomething({ lines }: PatchHunk): boolean {
  return lines.some(({ mark }) => mark !== ' ');
}
