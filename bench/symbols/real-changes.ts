// Finds commits that rename a declaration or change its parameters. The commit's other lines say where the work was.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { scratchFolder } from '../completion/driver.ts';
import { NOT_CODE } from './places.ts';

interface Line {
  file: string;
  /** In the parent commit, from 1. */
  line: number;
  old: string;
  /** Set where the hunk replaces line for line. */
  now?: string;
}

export interface RealChange {
  commit: string;
  kind: 'rename' | 'parameters';
  name: string;
  declaration: Required<Line>;
  /** The other lines of code in which the commit followed it. */
  places: Line[];
  /** Every line that the commit changed, or inserted at. */
  touched: Set<string>;
}

const SOURCE = /\.(tsx?|py|go|rs|java|cs|c|cc|h|rb|php)$/;
const COMMENT = /^\s*(\/\/|\/?\*|# )/;
const COMMITS = 700;
const MOST_LINES = 250;

export function git(root: string, ...args: string[]): string {
  return execFileSync('git', args, { cwd: root, encoding: 'utf8', maxBuffer: 2 ** 30, stdio: 'pipe' });
}

/** Newest first, and one for each commit. */
export function* realChanges(root: string): Generator<RealChange> {
  const globs = 'ts tsx py go rs java cs c cc h rb php'.split(' ').map((extension) => `*.${extension}`);
  const log = git(
    root,
    'log',
    `-${COMMITS}`,
    '--no-merges',
    '--no-renames',
    '-U0',
    '--format=%x00%h',
    '--',
    ...globs,
  );
  for (const entry of log.split('\0').slice(1)) {
    const commit = entry.split('\n', 1)[0] ?? '';
    const { lines, touched } = linesOf(entry);
    if (lines.length > MOST_LINES || entry.includes('\n+++ /dev/null')) continue;
    const tags = new Map<string, string[]>();
    const declares = ({ file, line }: Line, name: string): boolean => {
      const known = tags.get(file) ?? declarationsIn(root, commit, file);
      tags.set(file, known);
      return known.includes(`${name} ${line}`);
    };
    for (const line of lines) {
      const change = line.now === undefined ? undefined : changeIn({ ...line, now: line.now }, lines);
      if (!change || !declares(line, change.name)) continue;
      // With several declarations of the name changed at once, the commit does not say whose places are whose.
      const others = lines.filter((other) => other !== line && other.old.includes(change.name));
      if (others.some((other) => declares(other, change.name))) continue;
      yield { ...change, commit, touched };
      break;
    }
  }
}

function linesOf(entry: string): { lines: Line[]; touched: Set<string> } {
  const [lines, touched] = [[] as Line[], new Set<string>()];
  for (const part of entry.split('\ndiff --git ').slice(1)) {
    const file = /^--- a\/(.*)/m.exec(part)?.[1] ?? '';
    for (const hunk of SOURCE.test(file) ? part.split('\n@@ -').slice(1) : []) {
      const start = Number.parseInt(hunk, 10);
      const [old = [], now = []] = ['-', '+'].map((sign) =>
        hunk
          .split('\n')
          .slice(1)
          .flatMap((text) => (text[0] === sign ? text.slice(1) : [])),
      );
      touched.add(`${file}:${start}`);
      for (const [index, text] of old.entries()) {
        touched.add(`${file}:${start + index}`);
        if (!COMMENT.test(text))
          lines.push({
            file,
            line: start + index,
            old: text,
            now: old.length === now.length ? now[index] : undefined,
          });
      }
    }
  }
  return { lines, touched };
}

function changeIn(
  declaration: Required<Line>,
  lines: Line[],
): Omit<RealChange, 'commit' | 'touched'> | undefined {
  const codeOf = (text = ''): string => text.replace(NOT_CODE, '""');
  const tokens = (text = ''): string[] => codeOf(text).match(/\w+|\S/g) ?? [];
  const [old, now] = [tokens(declaration.old), tokens(declaration.now)];
  const others = lines.filter(({ file, line }) => file !== declaration.file || line !== declaration.line);
  const [name = '', ...more] = old.filter((token, index) => token !== now[index]);
  const fresh = now[old.indexOf(name)] ?? '';
  let change: Omit<RealChange, 'commit' | 'touched'> | undefined;
  if (old.length === now.length && more.length === 0 && /^[A-Za-z_]\w{2}/.test(name)) {
    const places = others.filter((one) =>
      tokens(one.old).some((token, index) => token === name && tokens(one.now)[index] === fresh),
    );
    change = { kind: 'rename', name, declaration, places };
  } else {
    const [before, after] = [declaration.old, declaration.now].map((text) =>
      /(\w+)\(([^()]*)\)[^()]*$/.exec(text),
    );
    const countOf = (list = ''): number =>
      /\S/.test(list.replace(/^void$/, '')) ? list.replace(/\[.*?\]|<.*?>/g, '').split(',').length : 0;
    const [, called = ''] = before ?? [];
    const callIn = (text = ''): string | undefined => new RegExp(`\\b${called}\\(.*`).exec(codeOf(text))?.[0];
    const places = others.filter(
      (one) => callIn(one.old) && callIn(one.now) && callIn(one.old) !== callIn(one.now),
    );
    if (before && after?.[1] === called && countOf(before[2]) !== countOf(after[2]))
      change = { kind: 'parameters', name: called, declaration, places };
  }
  return change?.places.some(({ file }) => file !== declaration.file) ? change : undefined;
}

/** Each as its name and its line, before the commit. */
function declarationsIn(root: string, commit: string, file: string): string[] {
  const copy = join(FOLDER, `source${extname(file)}`);
  writeFileSync(copy, git(root, 'show', `${commit}^:${file}`));
  const tags = execFileSync('ctags', ['-x', copy], { encoding: 'utf8', stdio: 'pipe' });
  return [
    ...tags.matchAll(/^(\w+) +(?!implementation|variable|local|constant|package|namespace)\w+ +(\d+) /gm),
  ].map(([, name, line]) => `${name} ${line}`);
}

const FOLDER = scratchFolder();
