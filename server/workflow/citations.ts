import { posix } from 'node:path';
import { LIMITS } from '../core/limits.ts';
import { runGit, tryGit } from '../workspace/git.ts';
import { gitNames } from './project-files.ts';
import type { RunRepository } from './repository.ts';

export interface Citation {
  path: string;
  symbol?: string;
}

const MOST_CITATIONS = LIMITS.citations.value;
const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|php|exs?|dart|lua|sh|vue|svelte|html|s?css|sql|prisma|graphql|proto|json|ya?ml|toml|xml|md)$/;
const WORD = /[^\s`"'<>*|,;]+/g;

/** Paths in Markdown, with the symbol of `path#symbol`. URLs, routes and names such as `order.total` are none. */
export function citationsIn(markdown: string): Citation[] {
  const found = [...markdown.matchAll(/`([^`\n]+)`|[^`\n]+/g)].flatMap(([text, code]) => {
    const isOnePath = code !== undefined && /^[^\s/]+\/[^#]*\.\w+(?:[#:].*)?$/.test(code);
    return (isOnePath ? [code] : (text.replace(/\[[^[\]]*\]\(/g, ' (').match(WORD) ?? [])).flatMap((word) => {
      const [, path = '', symbol] =
        /^[([]?([^#:]*?)[).\]]*(?:#([\p{L}_$][\p{L}\p{N}_$.]*)?.*|:.*)?$/u.exec(word.slice(0, 500)) ?? [];
      const isPath =
        SOURCE_FILE.test(path) &&
        !/^\/|[{}]|^\.\w+$/.test(path) &&
        (code !== undefined || path.includes('/'));
      const name = /^L\d+$/.test(symbol ?? '') ? undefined : symbol?.replace(/\.+$/, '').split('.').at(-1);
      return isPath ? { path, symbol: path.endsWith('.md') ? undefined : name } : [];
    });
  });
  return [...new Map(found.map((citation) => [`${citation.path}#${citation.symbol}`, citation])).values()];
}

/** A line for each citation that leads nowhere, in the Markdown that changed between two commits. */
export async function brokenCitations(
  repository: RunRepository,
  from: string,
  to: string,
): Promise<string[]> {
  const git = repository.options();
  const files = await gitNames(['ls-tree', '-r', '--name-only', '-z', to], git);
  const documents = (await repository.statistics(from, to))
    .map(({ name }) => name)
    .filter((name) => name.endsWith('.md') && files.includes(name));
  const broken: string[] = [];
  for (const document of documents) {
    const text = await runGit(['cat-file', 'blob', `${to}:${document}`], git);
    for (const { path, symbol } of citationsIn(text).slice(0, MOST_CITATIONS)) {
      const meant = [posix.normalize(path), posix.join(posix.dirname(document), path)];
      const matches = files.filter((file) => meant.includes(file) || file.endsWith(`/${path}`)).slice(0, 50);
      const search = [
        'grep',
        '-qF',
        '-e',
        symbol ?? '',
        to,
        '--',
        ...matches.map((file) => `:(literal)${file}`),
      ];
      if (matches.length === 0) broken.push(`${path} does not exist`);
      else if (symbol && (await tryGit(search, git)).exitCode === 1)
        broken.push(`${path} has no "${symbol}"`);
    }
  }
  return [...new Set(broken)];
}
