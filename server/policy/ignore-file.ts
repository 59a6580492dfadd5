import { readUserFile } from '../config/user-file.ts';
import { UserError } from '../core/errors.ts';

/**
 * The patterns of a `.llmaignore`. To git, lines such as `./private`, `conf\prod.yml` or `*.sql # dumps` match nothing,
 * which here would expose a secret. So each line also counts as what it plainly means. That can only hide more.
 */
export function readIgnoreFile(path: string): string[] {
  const lines = (readUserFile(path) ?? '').normalize().split('\n');
  return lines.flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    if (line.includes('\ufffd'))
      throw new UserError(`${path}:${index + 1}: not UTF-8; save the file as UTF-8.`);
    const meant = meaningOf(line);
    return meant === line || /^\s*!/.test(line) || meant.startsWith('!') ? line : [line, meant];
  });
}

function meaningOf(line: string): string {
  return line
    .replace(/\s#.*/, '')
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/(?<=[^\\])\\{1,2}(?![\\ #!?[\]])/g, '/')
    .replace(/^\.\/|^\\(?=[\p{L}\p{N}._])/u, '/');
}
