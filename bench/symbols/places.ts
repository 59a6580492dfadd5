// Chooses places in a real project where the code goes on with a name from another file. Universal Ctags finds the
// definitions, so the choice owes nothing to llma's own index.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { scratchFolder } from '../completion/driver.ts';
import type { Task } from '../completion/tasks.ts';

export interface NamePlace extends Task {
  wanted: string;
}

const SOURCE = /\.(tsx?|py|go|rs|java|cs|c|cc|h|rb|php)$/;
const ASIDE =
  /(^|\/)(_*(tests?|examples?|docs?|bench\w*|perf\w*|website|scripts|misc|third_party)_*)\/|[._](test|spec|d)\.|(^|\/)test\./i;
const KINDS =
  /^(class|struct|interface|enum|enumerator|enumConstant|type|typedef|alias|func|function|method|singletonMethod|methodSpec|member|field|property|const|constant|macro|accessor)$/;
/** Comments and strings. */
export const NOT_CODE =
  /\/\*[^]*?\*\/|\/\/.*|"""[^]*?"""|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<!\S)#(?![a-z[]).*/g;
const IMPORT =
  /^[ \t]*(?:(?:import|export)\s+(?:type )?\{[^}]*\}.*|from \S+ import (?:\([^)]*\)|.*)|(?:pub )?use [^;]*;|(?:import|package|using|namespace|#\s*include)\b.*)/gm;
const SHORTEST_NAME = 5;
const CTAGS = ['--output-format=json', '--kinds-c=+p', '--kinds-c++=+p', '-L', '-'];
/** Ctags misreads some TypeScript, and then takes a use of one of these for its definition. */
const BUILT_IN = new Set(
  [globalThis, Object, JSON, Array.prototype, String.prototype, Promise.prototype].flatMap(
    Object.getOwnPropertyNames,
  ),
);

/**
 * Each name is defined in exactly one other file, and this is its only use in the file, apart from imports. The rest
 * of its line is cut, so nothing but an import or the other file can supply it.
 */
export function namePlaces(root: string): NamePlace[] {
  const run = (program: string, args: string[], input?: string): string[] =>
    execFileSync(program, args, { cwd: root, input, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' })
      .trim()
      .split('\n');
  const names = run('git', ['ls-files']).filter((name) => SOURCE.test(name) && !ASIDE.test(name));
  const definers = new Map<string, Set<string>>();
  const prototypes = new Set<string>();
  for (const line of run('ctags', CTAGS, names.join('\n'))) {
    const { name, path, kind } = JSON.parse(line);
    // A prototype declares a name again, and does not use it.
    if (kind === 'prototype' && prototypes.add(`${path} ${name}`)) continue;
    // A name that is also some file's local cannot be told from it without a compiler.
    definers.set(name, (definers.get(name) ?? new Set()).add(KINDS.test(kind) ? path : '').add(path));
  }
  return names.flatMap((name) => {
    const text = readFileSync(join(root, name), 'utf8').replace(/^\uFEFF|\r/g, '');
    const blank = (found: string): string => ' '.repeat(found.length);
    const code = text.replace(NOT_CODE, blank).replace(IMPORT, blank);
    const uses = new Map<string, number[]>();
    for (const { 0: word, index } of code.matchAll(/(?<![\w$@])[A-Za-z_]\w*/g))
      uses.set(word, [...(uses.get(word) ?? []), index]);
    return [...uses].flatMap(([wanted, [at = 0, again]]) => {
      const files = definers.get(wanted);
      if (again || wanted.length < SHORTEST_NAME || files?.size !== 1 || files.has(name)) return [];
      if (prototypes.has(`${name} ${wanted}`) || (/\.tsx?$/.test(name) && BUILT_IN.has(wanted))) return [];
      const isMember = /(\.|->|::)$/.test(code.slice(at - 2, at));
      // A bare word in lower case that is not called is nearly always a local or a label.
      if (!isMember && /^[a-z_]+$/.test(wanted) && code[at + wanted.length] !== '(') return [];
      const end = text.indexOf('\n', at);
      const [prefix, answer, suffix] = [text.slice(0, at), text.slice(at, end), text.slice(end)];
      return { source: name, name, languageId: extname(name).slice(1), prefix, answer, suffix, wanted };
    });
  });
}

/** A copy of the project in which no place has its name yet. On disk, the answers would give themselves away to an index. */
export function copyWithoutAnswers(root: string, places: readonly NamePlace[]): string {
  const copy = scratchFolder();
  execFileSync('git', ['clone', '--quiet', '--shared', root, copy], { stdio: 'pipe' });
  const texts = new Map<string, string>();
  for (const { name, prefix, answer, suffix, wanted } of places) {
    const text = texts.get(name) ?? prefix + answer + suffix;
    texts.set(
      name,
      text.slice(0, prefix.length) + 'x'.repeat(wanted.length) + text.slice(prefix.length + wanted.length),
    );
  }
  for (const [name, text] of texts) writeFileSync(join(copy, name), text);
  return copy;
}
