import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { parse, TomlError } from 'smol-toml';
import { UserError } from '../../../core/errors.ts';
import { isRecord } from '../../../core/json.ts';
import { runProgram } from '../../../process/run.ts';

/** A name, or a name with the features that it is kept to. */
export type ServerEntry = string | Record<string, string | string[]>;
export type DefaultServers = ReadonlyMap<string, ServerEntry[]>;

const TIMEOUT_MS = 30_000;
const EMBEDDED_BYTES = 1024 * 1024;
/** Before this, the health report gave a server's program in place of its name. */
const NAMES_SERVERS_SINCE = 25.07;

/** What the health report leaves out. */
const EXCEPT_FEATURES: Record<string, Record<string, string[]>> = {
  pkgbuild: { 'bash-language-server': ['diagnostics'] },
  gjs: { 'typescript-language-server': ['format', 'diagnostics'] },
  gts: { 'typescript-language-server': ['format', 'diagnostics'] },
};

/** Each language's servers in an unconfigured Helix. A list in the user's file replaces these, so llma must repeat them. */
export async function defaultServers(
  program: string,
  variables: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<DefaultServers> {
  const embedded = await embeddedServers(program);
  if (embedded) return embedded;
  const empty = await mkdtemp(join(tmpdir(), 'llma-helix-'));
  try {
    const env = { ...variables, XDG_CONFIG_HOME: empty, APPDATA: empty, COLUMNS: '600', NO_COLOR: '1' };
    const run = async (...args: string[]): Promise<string> =>
      (
        await runProgram(
          { command: program, args },
          { cwd: empty, env, timeoutMs: TIMEOUT_MS, maxChars: EMBEDDED_BYTES, signal },
        )
      ).stdout;
    const version = Number(/\d+\.\d+/.exec(await run('--version'))?.[0]);
    const report = version >= NAMES_SERVERS_SINCE ? await run('--health', 'languages') : '';
    const reported = reportedServers(report);
    if (reported.has('markdown') && !report.includes('…')) return reported;
    throw new UserError(
      `${program} did not list its language servers; llma needs Helix ${NAMES_SERVERS_SINCE} or later.`,
    );
  } finally {
    await rm(empty, { recursive: true, force: true });
  }
}

/** Helix's program holds its own `languages.toml`, which is exact for any version. A wrapper script does not. */
async function embeddedServers(program: string): Promise<DefaultServers | undefined> {
  const bytes = await readFile(program).catch(() => undefined);
  const start = bytes?.indexOf('\nuse-grammars = ') ?? -1;
  if (!bytes || start === -1) return undefined;
  const lines = bytes.toString('utf8', start, start + EMBEDDED_BYTES).split('\n');
  // Nothing marks its end but the first line that is not TOML.
  const end = firstFault(lines.join('\n')) ?? lines.length;
  const text = lines.slice(0, end).join('\n');
  if (firstFault(text) !== undefined || lines.slice(end).includes('[[language]]')) return undefined;
  const { language } = parse(text);
  const entries = (Array.isArray(language) ? language : []).filter((entry) => isRecord(entry));
  const servers = new Map(
    entries.map((entry) => [entry.name as string, (entry['language-servers'] ?? []) as ServerEntry[]]),
  );
  return servers.has('markdown') ? servers : undefined;
}

function firstFault(text: string): number | undefined {
  try {
    parse(text);
    return undefined;
  } catch (error) {
    return error instanceof TomlError ? error.line - 1 : 0;
  }
}

function reportedServers(report: string): DefaultServers {
  const servers = new Map<string, ServerEntry[]>();
  const lines = stripVTControlCharacters(report).split(/\r?\n/);
  let language = '';
  for (const line of lines.slice(lines.findIndex((heading) => /^Language\s/.test(heading)) + 1)) {
    const [, name, server] = /^([\w.+-]+)?\s+(?:[✓✘] (\S+)|None)/.exec(line) ?? [];
    if (name) servers.set((language = name), []);
    const except = server && EXCEPT_FEATURES[language]?.[server];
    if (server) servers.get(language)?.push(except ? { name: server, 'except-features': except } : server);
  }
  return servers;
}
