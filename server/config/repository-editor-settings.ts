import { dirname, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { isRecord } from '../core/json.ts';
import type { Entry } from './layer.ts';
import { parseJsonc, readUserFile } from './user-file.ts';

const FILES = ['.vscode/settings.json', '.zed/settings.json', '.helix/languages.toml'];

/** Helix looks for its folder upwards, so the folders above the root count too. `home` holds the user's own. */
export function repositoryEditorFiles(root: string, home: string): string[] {
  const folders = [root];
  for (let folder = root; dirname(folder) !== folder; folder = dirname(folder)) folders.push(dirname(folder));
  return folders
    .filter((folder) => folder !== home)
    .flatMap((folder) => FILES.map((file) => join(folder, file)));
}

/**
 * An editor does not say where a setting came from. One that the repository's editor files
 * mention, under whatever server name, is therefore taken to be the repository's.
 */
export function repositorySetter(files: string[]): (entry: Pick<Entry, 'path'>) => string | undefined {
  const mentions = files.map((file) => ({ file, keys: keysIn(file) }));
  return ({ path }) => {
    const key = `.${path.join('.')}.`;
    return mentions.find(({ keys }) => keys === 'unreadable' || keys.some((found) => found.includes(key)))
      ?.file;
  };
}

function keysIn(file: string): string[] | 'unreadable' {
  try {
    const text = readUserFile(file);
    if (text === undefined) return [];
    return dottedKeys(file.endsWith('.toml') ? parseToml(text) : parseJsonc(text, file).value, '.');
  } catch {
    return 'unreadable';
  }
}

function dottedKeys(value: unknown, prefix: string): string[] {
  if (!isRecord(value)) return [prefix];
  return [prefix, ...Object.entries(value).flatMap(([key, child]) => dottedKeys(child, `${prefix}${key}.`))];
}
