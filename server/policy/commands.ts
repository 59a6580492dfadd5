import { resolve } from 'node:path';
import type { Consent } from './consents.ts';
import type { PathPolicy } from './paths.ts';
import { isInside, realPathOf } from './real-path.ts';
import { plainCommands } from './shell-words.ts';

/** "Always" covers these with any arguments. */
const ANY_ARGUMENTS = /^(ls|pwd|echo|wc|pytest|tsc|true)$/;
/** "Always" covers one subcommand or script of these, with any arguments. For other programs it covers the exact command. */
const BY_SUBCOMMAND =
  /^(git|npm|pnpm|yarn|bun|deno|cargo|go|dotnet|mvn|gradle|\.\/gradlew|make|just|pip|uv|poetry|npx|node|python3?|ruby|bash|sh)$/;
const TAKES_A_NAME = ['run', 'exec', 'x', 'dlx', '-m'];

/** Whether the user has approved every part of a command line, by a setting or by an earlier "always". */
export function isPreapproved(
  line: string,
  allowed: readonly string[],
  consents: readonly Consent[],
  paths: PathPolicy,
): boolean {
  if (consents.some(({ kind, value }) => kind === 'command' && value === line)) return true;
  const remembered = consents.filter(({ kind }) => kind === 'prefix').map(({ value }) => value);
  const prefixes = [...allowed, ...remembered]
    .map(plainCommands)
    .flatMap((parsed) => (parsed?.length === 1 ? parsed : []));
  const isCovered = (words: string[]): boolean =>
    prefixes.some(
      (prefix) =>
        prefix.every((word, index) => words[index] === word) &&
        !words.slice(prefix.length).some((word) => reachesTooFar(word, paths)),
    );
  return plainCommands(line)?.every(isCovered) ?? false;
}

/** What the answer "always" would remember. */
export function consentsFor(line: string, paths: PathPolicy): Consent[] {
  const prefixes = plainCommands(line)?.map(prefixOf) ?? [undefined];
  const consents = [...new Set(prefixes)].flatMap((value): Consent[] =>
    value ? [{ kind: 'prefix', value }] : [],
  );
  return isPreapproved(line, [], consents, paths) ? consents : [{ kind: 'command', value: line }];
}

function prefixOf(words: string[]): string | undefined {
  const [program = '', subcommand = ''] = words;
  if (ANY_ARGUMENTS.test(program)) return program;
  const length = TAKES_A_NAME.includes(subcommand) ? 3 : 2;
  const isName = /^[\w.][\w.:/@-]*$/.test(words[length - 1] ?? '');
  return BY_SUBCOMMAND.test(program) && isName ? words.slice(0, length).join(' ') : undefined;
}

/** An approved prefix does not extend to arguments that name a secret, protected or outside file. */
function reachesTooFar(word: string, paths: PathPolicy): boolean {
  return [word, word.replace(/^-\w/, ''), ...word.split(/[=:]/)].some((part) => {
    try {
      const given = resolve(paths.root, part);
      const real = realPathOf(given);
      return (
        !isInside(paths.root, real) ||
        [given, real].some((path) => paths.isSecret(path) || paths.isProtected(path))
      );
    } catch {
      // Too long for a path, so it names no file.
      return false;
    }
  });
}
