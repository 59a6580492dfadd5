// Finds the command that tells whether the work is right: in the request, in the settings, or from the project's own files.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRecord, tryParseJson } from '../core/json.ts';
import { checkKindOf } from '../policy/check-commands.ts';
import { which } from '../process/which.ts';
import type { GuidedAgent } from './steps.ts';
import { isNegated } from './wording.ts';

type Project = Pick<GuidedAgent, 'workspace' | 'environment' | 'checkCommand'>;

const RUNNER = String.raw`(?:(?:npm|pnpm|yarn|bun)(?: run)? [\w:-]+|(?:go|cargo|dotnet|mvn|gradle|\./gradlew|deno) (?:test|vet)|(?:uv run |poetry run |npx )?(?:pytest|vitest|jest)(?= -| \S*[/.]\w)|python3? -m \w+|node --test|(?:python3?|node|bash|sh) [\w./-]+\.\w+)`;
/** Outside backticks, only what cannot be the sentence going on is an argument: an option, or a path. */
const ARGUMENTS = String.raw`(?: (?:--?\w[\w=-]*|\./\.\.\.|[\w.-]*[/.][\w./:-]*\w))*`;
const COMMAND = new RegExp(String.raw`\x60([^\x60\n]+)\x60|(?<![\w-])${RUNNER}(?![\w-])${ARGUMENTS}`, 'g');
/** A request can also name a command as the thing to change. */
const MEANS_A_CHECK = /\b(run(s|ning)?|fail\w*|pass\w*|red|green|broken?|errors?|check(ed)? with|verify)\b/i;
const CLAUSE_END = /[.!?;,]\s|\n|\bbut\b/;
const PACKAGE_MANAGERS = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun run' };
const BY_MARKER: [marker: string, program: string, command: string][] = [
  ['go.mod', 'go', 'go test ./...'],
  ['Cargo.toml', 'cargo', 'cargo test'],
  ['pom.xml', 'mvn', 'mvn -q test'],
  ['gradlew', 'java', process.platform === 'win32' ? '.\\gradlew test' : './gradlew test'],
];
const BRIEF_PYTEST = '-q --tb=short';
const PYTEST_SETTINGS = ['pytest.ini', 'pyproject.toml', 'setup.cfg', 'tox.ini', 'conftest.py'];
const SAMPLED_TESTS = 30;

export async function findCheckCommand(
  project: Project,
  request: string,
  names: readonly string[],
): Promise<string | undefined> {
  return (
    commandIn(request, project.workspace.root) ??
    (project.checkCommand || (await commandOfProject(project, names)))
  );
}

export function commandIn(request: string, root?: string): string | undefined {
  if (!MEANS_A_CHECK.test(request.replace(COMMAND, ''))) return undefined;
  for (const { 0: whole, 1: quoted, index } of request.matchAll(COMMAND)) {
    const clause =
      request
        .slice(Math.max(0, index - 100), index)
        .split(CLAUSE_END)
        .at(-1) ?? '';
    const isForbidden = isNegated(clause) && /\b(run|use|call|start|execute)/i.test(clause);
    if (!isForbidden && checkKindOf(quoted ?? whole, undefined, root) === 'check') return quoted ?? whole;
  }
  return undefined;
}

/** The words of a command name no code. */
export function withoutCommand(request: string): string {
  return request.replaceAll(commandIn(request) ?? '', '');
}

async function commandOfProject(project: Project, names: readonly string[]): Promise<string | undefined> {
  const isInstalled = (program: string): boolean =>
    which(program, project.environment.variables) !== undefined;
  const manifest = tryParseJson(await textOf(project, 'package.json'));
  const script = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts.test : undefined;
  if (typeof script === 'string' && !script.includes('no test specified')) {
    const [, manager = 'npm'] = Object.entries(PACKAGE_MANAGERS).find(([lock]) => names.includes(lock)) ?? [];
    if (isInstalled(manager.replace(/ .*/, ''))) return `${manager} test`;
  }
  if (/^test *:(?!=)/m.test(await textOf(project, 'Makefile')) && isInstalled('make')) return 'make test';
  const marked = BY_MARKER.find(([marker, program]) => names.includes(marker) && isInstalled(program));
  return marked?.[2] ?? pythonCommand(project, names);
}

async function pythonCommand(project: Project, names: readonly string[]): Promise<string | undefined> {
  const { workspace, environment } = project;
  const tests = names.filter((name) => /(^|\/)(test\w*|\w+_test)\.py$/.test(name));
  const [first] = tests;
  const inEnvironment = (program: string): string | undefined =>
    ['.venv', 'venv']
      .map((folder) =>
        process.platform === 'win32' ? `${folder}\\Scripts\\${program}.exe` : `${folder}/bin/${program}`,
      )
      .find((path) => existsSync(join(workspace.root, path)));
  const ownPython = inEnvironment('python');
  const python = ownPython ?? ['python3', 'python'].find((name) => which(name, environment.variables));
  if (!first || !python) return undefined;
  if (await needsOnlyUnittest(project, tests)) {
    const folder = /^(tests?)\//.exec(first)?.[1];
    const isPackage = !folder || names.includes(`${folder}/__init__.py`);
    return `${python} -m unittest${isPackage ? '' : ` discover -s ${folder}`}`;
  }
  // As a module, pytest finds the project's own packages without an install. One from pipx is no module of this Python.
  if (ownPython) return inEnvironment('pytest') && `${ownPython} -m pytest ${BRIEF_PYTEST}`;
  const [pytestFolder, pythonFolder] = ['pytest', python].map((name) =>
    dirname(which(name, environment.variables) ?? ''),
  );
  if (pytestFolder === '.') return undefined;
  return `${pytestFolder === pythonFolder ? `${python} -m ` : ''}pytest ${BRIEF_PYTEST}`;
}

/** unittest passes when it finds no test, so it is used only where it can find and run them all. */
async function needsOnlyUnittest(project: Project, tests: readonly string[]): Promise<boolean> {
  if (!tests.every((name) => /^(tests?\/(.*\/)?)?test\w*\.py$/.test(name))) return false;
  const sources = await Promise.all(tests.slice(0, SAMPLED_TESTS).map((name) => textOf(project, name)));
  const settings = await Promise.all(PYTEST_SETTINGS.map((name) => textOf(project, name)));
  return (
    sources.every((text) => /^\s*(import|from) unittest\b/m.test(text) && !/^def test/m.test(text)) &&
    ![...sources, ...settings].some((text) => /^(import pytest|\[(tool[.:])?pytest)/m.test(text))
  );
}

async function textOf({ workspace }: Project, name: string): Promise<string> {
  return (await workspace.read(name).catch(() => undefined))?.text ?? '';
}
