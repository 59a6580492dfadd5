import { indentOf } from '../core/text.ts';

/** The place where a suggestion goes, as the clean-up sees it. Texts have LF endings. */
export interface Site {
  prefix: string;
  suffix: string;
  /** The cursor's line, before and after the cursor. */
  before: string;
  after: string;
  /** The nearest line above that is not blank. */
  above: string;
  /** The lines below that are not blank. */
  below: string[];
  markdown: boolean;
  /** The suggestion may not even start with a line break. */
  singleLine: boolean;
  /**
   * - `line`: to the end of the line
   * - `statement`: one line, or the whole block if that line opens one
   * - `block`: the rest of the block that starts here
   */
  extent: 'line' | 'statement' | 'block';
}

export function siteOf(
  { prefix, suffix }: { prefix: string; suffix: string },
  { markdown = false, singleLine = false } = {},
): Site {
  const lineStart = prefix.lastIndexOf('\n') + 1;
  const before = prefix.slice(lineStart);
  const earlier = prefix.slice(0, lineStart).trimEnd();
  const above = earlier.slice(earlier.lastIndexOf('\n') + 1);
  const [after = '', ...lines] = suffix.split('\n');
  const below = lines.filter((line) => line.trim());
  let extent: Site['extent'] = 'statement';
  if (singleLine || after.trim()) extent = 'line';
  else if (before.trim()) extent = opensBlock(before) ? 'block' : 'line';
  else if (opensBlock(above) || /("""|''')$/.test(above) || (markdown && !below.length)) extent = 'block';
  return { prefix, suffix, before, after, above, below, markdown, singleLine, extent };
}

/** For a cursor between braces that the editor paired: the same place with the closing one on a line of its own. */
export function openedUp(site: Site): Site | undefined {
  const { before, after, below, singleLine } = site;
  if (singleLine || !before.endsWith('{') || !after.startsWith('}')) return undefined;
  return { ...site, after: '', below: [indentOf(before) + after, ...below], extent: 'block' };
}

export function opensBlock(line: string): boolean {
  const code = line.slice(-200).trimEnd();
  return /([{:]|=>|\b(do|then|else|begin))$|\bdo \|[^|]*\|$|^\s*(local )?function\b.*\)$|^\s*def [^:]*\)$/.test(
    code,
  );
}

export function depthOf(line: string): number {
  return indentOf(line).replaceAll('\t', '    ').length;
}
