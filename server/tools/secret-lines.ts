import { basename } from 'node:path';
import { parseEnv } from 'node:util';
import { readUserFile } from '../config/user-file.ts';
import { hideDotenvValues } from '../policy/dotenv-values.ts';
import type { PathPolicy } from '../policy/paths.ts';
import { findSecrets } from './sandbox-spec.ts';

/** A shorter line, such as a closing brace, gives nothing away and is common in other output. */
const SHORTEST_LINE = 4;

/** `hideDotenvValues` for text that comes a few lines at a time: each line of a longer secret is hidden by itself too. */
export async function secretLineHider(
  project: PathPolicy,
  signal: AbortSignal,
): Promise<(lines: string) => string> {
  const hideWhole = (text: string): string => hideDotenvValues(project.root, text);
  const parts = (await findSecrets(project, [], signal)).secrets
    .filter((path) => /\.env/i.test(basename(path)))
    .flatMap(valuesIn)
    .filter((value) => value.includes('\n') && hideWhole(value) !== value)
    .flatMap((value) => value.split('\n').map((line) => line.trim()))
    .filter((line) => line.length >= SHORTEST_LINE)
    .sort((a, b) => b.length - a.length);
  return (lines) => parts.reduce((clean, part) => clean.replaceAll(part, '[secret]'), hideWhole(lines));
}

function valuesIn(path: string): string[] {
  try {
    return Object.values(parseEnv(readUserFile(path) ?? '')).map(String);
  } catch {
    // A folder, or a file that is too large, is passed over for the result as well.
    return [];
  }
}
