import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { readUserFile } from '../config/user-file.ts';
import { orNothing } from '../core/errors.ts';

const SECRET_NAME = /key|token|secret|passw|pwd|credential|auth/i;
const URL_WITH_PASSWORD = /:\/\/[^/\s]*:[^/\s]+@/;
const SHORTEST = 8;
/** Reaches `apps/api/.env`, without a walk of the whole project after each command. */
const DEPTH = 2;

/** Hides the secrets of the project's `.env` files, which an approved command or an MCP tool can print. */
export function hideDotenvValues(root: string, text: string): string {
  // Output is shown and cut by lines, so each line of a longer secret counts too. One secret may hold another.
  return secretsIn(root)
    .flatMap((secret) => [secret, ...secret.split('\n').map((line) => line.trim())])
    .filter((part) => part.length >= SHORTEST)
    .sort((a, b) => b.length - a.length)
    .reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), text);
}

/** What cannot be read here, a command could not have printed. */
function secretsIn(root: string): string[] {
  const entries = dotenvFiles(root, DEPTH).flatMap(
    (path) => orNothing(() => Object.entries(parseEnv(readUserFile(path) ?? ''))) ?? [],
  );
  return entries.flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(value) ? value : [],
  );
}

function dotenvFiles(folder: string, depth: number): string[] {
  return (orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const { name } = entry;
    if (!entry.isDirectory())
      return /^\.env|\.env$/i.test(name) && !/example|sample|template/i.test(name) ? join(folder, name) : [];
    return depth > 0 && !['.git', 'node_modules'].includes(name)
      ? dotenvFiles(join(folder, name), depth - 1)
      : [];
  });
}
