export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'gap';
  text: string;
}

export interface DiffFile {
  name: string;
  lines: DiffLine[];
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed' };

/** Follows each hunk's counts, so that a removed `-- comment` is not taken for a header. A cut-off diff gives what it has. */
export function diffFiles(diff: string): DiffFile[] {
  const files: DiffFile[] = [];
  let [oldLeft, newLeft, awaitsName] = [0, 0, false];
  for (const line of diff.replace(/\n$/, '').split(/\r?\n/)) {
    const file = files.at(-1);
    const hunk = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (line.startsWith('\\') || line.startsWith('index ')) continue;
    if (file && oldLeft + newLeft > 0 && !hunk) {
      const kind = KINDS[line.charAt(0)] ?? 'context';
      if (kind !== 'added') oldLeft--;
      if (kind !== 'removed') newLeft--;
      file.lines.push({ kind, text: line.slice(1) });
    } else if (file && hunk) {
      [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[3] ?? 1)];
      if (Number(hunk[2]) > 1) file.lines.push({ kind: 'gap', text: `Line ${hunk[2]}` });
    } else if (line.startsWith('diff --git ')) {
      files.push({ name: line.split(' b/').at(-1) ?? line, lines: [] });
      awaitsName = true;
    } else if (line.startsWith('--- ')) {
      if (!awaitsName) files.push({ name: nameIn(line), lines: [] });
      awaitsName = false;
    } else if (file && line.startsWith('+++ ')) {
      if (line !== '+++ /dev/null') file.name = nameIn(line);
    } else if (line) {
      // A mode, a rename or a binary file: part of what is approved.
      if (!file) files.push({ name: '', lines: [] });
      files.at(-1)?.lines.push({ kind: 'gap', text: line });
    }
  }
  return files;
}

export function diffCounts(lines: readonly DiffLine[]): { added: number; removed: number } {
  const count = (kind: DiffLine['kind']): number => lines.filter((line) => line.kind === kind).length;
  return { added: count('added'), removed: count('removed') };
}

function nameIn(header: string): string {
  return header
    .slice(4)
    .replace(/^[ab]\//, '')
    .trimEnd();
}
