// Asks Python itself for a file's first syntax error, since the grammar accepts wrong indentation and more.
import { readlinkSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../config/environment.ts';
import { orNothing } from '../core/errors.ts';
import { isInside, realPathOf } from '../policy/real-path.ts';
import { withOwnPrograms } from '../process/own-programs.ts';
import { runProgram } from '../process/run.ts';
import { which } from '../process/which.ts';
import type { LocatedFault } from './jobs.ts';

const TIMEOUT_MS = 10_000;
const COMPILE = `
import sys
text = sys.stdin.buffer.read().decode("utf-8-sig")
fault = None
try:
    compile(text, "<text>", "exec", dont_inherit=True)
except SyntaxError as error:
    fault = {"line": error.lineno or 1, "message": error.msg}
import json
print(json.dumps({"minor": sys.version_info[1], "fault": fault}))
`;
const Verdict = z.object({
  minor: z.number(),
  fault: z.object({ line: z.number(), message: z.string() }).nullable(),
});

/** Lines that need Python 3.N. The project may run on a later Python than the one that is found here. */
const NEWER_SYNTAX: [minor: number, line: RegExp][] = [
  [10, /^\s*(match\b.*:|with \()/],
  [11, /^\s*except\s*\*|\[.*\*\w|: \*\w/],
  [
    12,
    /^\s*(type|class|(async )?def) \w+\[|^\s*type \w+ =|\b(r?f|fr)("[^"]*\{[^}]*["\\]|'[^']*\{[^}]*['\\])/i,
  ],
  [14, /\b(r?t|tr)["']|^\s*except\*? [\w.]+(, [\w.]+)+:/],
];

/** The errors of Python code, given what the grammar found. Without a Python, the grammar's are all there is. */
export async function pythonFaults(
  text: string,
  fromGrammar: LocatedFault[],
  environment: Environment,
  roots: readonly string[],
): Promise<LocatedFault[]> {
  const verdict = await compile(text, variablesOutside(roots, environment));
  if (!verdict) return fromGrammar;
  if (!verdict.fault) return [];
  const { line, message } = verdict.fault;
  const source = text.split('\n')[line - 1] ?? '';
  if (NEWER_SYNTAX.some(([minor, pattern]) => verdict.minor < minor && pattern.test(source.slice(0, 500))))
    return fromGrammar;
  // Python stops at its first error.
  const later = fromGrammar.filter((fault) => fault.firstLine > line + 1);
  return [{ line, message, firstLine: line - 1, lastLine: line }, ...later];
}

async function compile(text: string, env: NodeJS.ProcessEnv): Promise<z.infer<typeof Verdict> | undefined> {
  const command = which('python3', env) ?? which('python', env);
  if (!command) return undefined;
  try {
    // With -I and -S, Python imports nothing from the working folder, PYTHONPATH or site-packages.
    const { stdout } = await runProgram(
      { command, args: ['-I', '-S', '-W', 'ignore', '-c', COMPILE] },
      { cwd: dirname(command), env, input: text, timeoutMs: TIMEOUT_MS },
    );
    return Verdict.parse(JSON.parse(stdout));
  } catch {
    return undefined;
  }
}

/**
 * Python runs unconfined, so `PATH` loses whatever an agent could have written: the project, and an active virtual
 * environment. A version manager's shim searches `PATH` too.
 */
function variablesOutside(roots: readonly string[], environment: Environment): NodeJS.ProcessEnv {
  const { Path, ...variables } = withOwnPrograms(environment).variables;
  const writable = [...roots, variables.VIRTUAL_ENV || []]
    .flat()
    .flatMap((root) => [root, orNothing(() => realPathOf(root)) ?? root]);
  const isOutside = (path: string): boolean =>
    orNothing(() => wayTo(path))?.every((step) => !writable.some((root) => isInside(root, step))) === true;
  const folders = (variables.PATH ?? Path ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .filter((folder) => ['.', 'python3', 'python'].every((name) => isOutside(join(folder, name))));
  return { ...variables, PATH: folders.join(delimiter) };
}

/** Every place that `path` leads through. Throws on a loop of links. */
function wayTo(path: string): string[] {
  const [real, folder] = [realPathOf(path), realPathOf(dirname(path))];
  const target = orNothing(() => readlinkSync(path));
  return [path, real, folder, ...(target === undefined ? [] : wayTo(resolve(folder, target)))];
}
