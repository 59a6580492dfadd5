import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { readUserFile } from '../config/user-file.ts';

const SECRET_NAME = /key|token|secret|passw|pwd|credential|auth/i;
const URL_WITH_PASSWORD = /:\/\/[^/\s]*:[^/\s]+@/;
const SHORTEST = 8;

/** Hides the secrets of the root's `.env*` files, which an approved command can print. */
export function hideDotenvValues(root: string, text: string): string {
  return secretsIn(root).reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), text);
}

function secretsIn(root: string): string[] {
  const files = attempt(() => readdirSync(root)).filter(
    (name) => /^\.env/i.test(name) && !/example|sample|template/i.test(name),
  );
  const entries = files.flatMap((name) =>
    attempt(() => Object.entries(parseEnv(readUserFile(join(root, name)) ?? ''))),
  );
  return entries.flatMap(([name, value = '']) =>
    value.length >= SHORTEST && (SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(value)) ? value : [],
  );
}

/** `.env` is often a folder, a Python environment. */
function attempt<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
