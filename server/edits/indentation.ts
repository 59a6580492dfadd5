import { indentOf, indentUnit } from '../core/text.ts';

/** A line as the model wrote it, and as it stands in the file. */
export interface LinePair {
  written: string;
  real: string;
}

/** Moves lines from the model's indentation into the file's, going by lines that are known in both. */
export function reindent(lines: readonly string[], pairs: readonly LinePair[]): string[] {
  const known = pairs.filter(({ written, real }) => written.trim() && real.trim());
  const realIndents = new Map<string, string>();
  let isFlattened = false;
  for (const { written, real } of known) {
    const seen = realIndents.get(indentOf(written));
    if (seen === undefined) realIndents.set(indentOf(written), indentOf(real));
    else isFlattened ||= seen !== indentOf(real);
  }
  const writtenUnit = indentUnit([...known.map(({ written }) => written), ...lines]);
  const realUnit = indentUnit(known.map(({ real }) => real));
  const converts = writtenUnit && realUnit && (realIndents.size > 1 || writtenUnit[0] !== realUnit[0]);
  const inRealUnits = (indent: string): string =>
    converts ? indent.replaceAll(writtenUnit, realUnit) : indent;
  let next = 0;
  return lines.map((line) => {
    if (!line.trim()) return line;
    const indent = indentOf(line);
    // A line that the model only repeated stays exactly as it is.
    const repeated = known.slice(next, next + 50).findIndex(({ written }) => written === line);
    if (repeated !== -1) {
      next += repeated + 1;
      return known[next - 1]?.real ?? line;
    }
    const replaced = known[Math.min(next, known.length - 1)];
    if (isFlattened && replaced && indentOf(replaced.written) === indent)
      return indentOf(replaced.real) + line.slice(indent.length);
    return mapped(indent, realIndents, inRealUnits) + line.slice(indent.length);
  });
}

function mapped(
  indent: string,
  realIndents: Map<string, string>,
  inRealUnits: (indent: string) => string,
): string {
  const levels = [...realIndents].sort(([a], [b]) => b.length - a.length);
  const outer = levels.find(([written]) => indent.startsWith(written));
  if (outer) return outer[1] + inRealUnits(indent.slice(outer[0].length));
  const [written = '', real = ''] = levels.at(-1) ?? [];
  return real.slice(0, Math.max(0, real.length - inRealUnits(written.slice(indent.length)).length));
}

/** The indentation that all lines with content share. */
export function commonIndent(lines: readonly string[]): string {
  let common: string | undefined;
  for (const line of lines) {
    if (!line.trim()) continue;
    common ??= indentOf(line);
    while (!line.startsWith(common)) common = common.slice(0, -1);
  }
  return common ?? '';
}
