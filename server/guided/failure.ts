// Reads a failed check's output: the places in the project that it names, and the tests that fail.
import { posix } from 'node:path';
import { type Draft, declarationAt, isTestCode, linesOf, type SourceFile } from './draft.ts';
import { complaintsIn, isPassing, summaryOf } from './failure-summary.ts';

/** A file that some output names. */
export interface Frame {
  name: string;
  line?: number;
}

export interface Failure {
  /** In the order of the output. */
  frames: Frame[];
  /** The first failure, in a few lines. */
  summary: string;
  /** One entry for each test that fails, as far as the output tells. */
  tests: string[];
  /** What the output complains of, without the times and line numbers that differ between two runs. */
  complaints: string[];
  /** The lines of the first failing test that lead up to its failure. */
  testCode?: string;
  /** The run broke off, so a test that it does not name may not have run. */
  wasCutShort?: boolean;
}

const PLACE = /((?:[A-Za-z]:)?[\w@~+./\\-]*\.[A-Za-z]\w{0,5})(?:(?:", line |:|\(|:\[)(\d+))?/g;
const CUT_SHORT =
  /^panic: |^Timed out after|^Killed by|Segmentation fault|errors? during collection|\[(build|setup) failed\]|stopping after \d|Bail/m;
const TEST_LINES = 8;
const MOST_FRAMES = 40;
const STATEMENT_LINES = 6;

/** The files of the project that `text` names. A test runner may give a whole path, a relative one, or only the file's name. */
export function framesIn(text: string, names: readonly string[], root: string): Frame[] {
  const byBaseName = new Map<string, string[]>();
  // Node names a file by its URL, and on Windows many tools write the root with forward slashes.
  const slashed = root.replaceAll('\\', '/');
  const roots = [...new Set([root, slashed, encodeURI(slashed.toWellFormed())])];
  const fromRoot = (line: string): string =>
    roots.reduce((rest, each) => rest.replaceAll(each, '.'), line.replaceAll('file://', ''));
  const written = text
    .split('\n')
    .filter((line) => !isPassing(line))
    .flatMap((line) => [...fromRoot(line.slice(0, 1000)).matchAll(PLACE)])
    .map(([, path = '', line]) => ({ path: path.replaceAll('\\', '/').replace(/^\/*(\.\/)+/, ''), line }));
  for (const { path } of written) byBaseName.set(posix.basename(path), []);
  for (const name of names) byBaseName.get(posix.basename(name))?.push(name);
  const frames = new Map<string, Frame>();
  for (const { path, line } of written) {
    const sameName = byBaseName.get(posix.basename(path)) ?? [];
    const ending = sameName.filter((name) => name.endsWith(`/${path}`));
    const name = sameName.includes(path) ? path : ending.length === 1 ? ending[0] : undefined;
    if (name) frames.set(`${name}:${line}`, { name, ...(line && { line: Number(line) }) });
  }
  return [...frames.values()].slice(0, MOST_FRAMES);
}

export async function readFailure(
  output: string,
  draft: Draft,
  project: { names: readonly string[]; root: string },
): Promise<Failure> {
  const { root } = project;
  const frames = framesIn(output, [...new Set([...project.names, ...draft.names])], root);
  const tests = new Set<string>();
  let testCode: string | undefined;
  const sources = new Map<string, string>();
  for (const { name, line } of frames) {
    const file = line && (await draft.read(name).catch(() => undefined));
    if (!file) continue;
    if (isTestCode(file, line)) {
      tests.add(`${name}:${declarationAt(file, line)?.name ?? line}`);
      testCode ??= linesOf(file.text, testUpTo(file, line));
    }
    sources.set(`${name}:${line}`, statementAt(file.text, line));
  }
  const names = [...new Set(frames.map(({ name }) => name))];
  const sourceOf = (line: string): string | undefined => {
    const [frame] = framesIn(line, names, root);
    return frame && sources.get(`${frame.name}:${frame.line}`);
  };
  const text = output.replaceAll(`${root}/`, '');
  return {
    frames,
    tests: [...tests],
    testCode,
    wasCutShort: CUT_SHORT.test(text),
    complaints: complaintsIn(text),
    summary: summaryOf(text, sourceOf),
  };
}

export function testUpTo(file: SourceFile, line: number): { startLine: number; endLine: number } {
  return { startLine: Math.max(declarationAt(file, line)?.startLine ?? 1, line - TEST_LINES), endLine: line };
}

/** A line, with those that close the brackets which it opens. */
export function statementAt(text: string, line: number): string {
  let statement = '';
  for (const next of text.split('\n').slice(line - 1, line - 1 + STATEMENT_LINES)) {
    statement += ` ${next.trim()}`;
    if (statement.split(/[([]/).length <= statement.split(/[)\]]/).length) break;
  }
  return statement.trim();
}

/** Whether some of the tests that failed now pass, and no other has begun to fail. */
export function isProgress(before: Failure, after: Failure): boolean {
  return (
    !after.wasCutShort &&
    after.tests.length > 0 &&
    after.tests.length < before.tests.length &&
    after.tests.every((test) => before.tests.includes(test))
  );
}

/** Whether a change brought no failure of its own. */
export function isNoWorse(before: Failure, after: Failure): boolean {
  if (after.complaints.length === 0) return after.summary === before.summary;
  return (
    after.complaints.length <= before.complaints.length &&
    after.complaints.every((complaint) => before.complaints.includes(complaint))
  );
}
