import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readUserFile } from '../config/user-file.ts';
import { orNothing } from '../core/errors.ts';
import type { Import } from './imports.ts';

const FILES_PER_PACKAGE = 12;

/** Go imports folders, and a file sees its own folder without any import, so this takes a look at the disk. */
export function goImportsOf(root: string, name: string, head: string): Import[] {
  const own = posix.dirname(name);
  const module = moduleAround(root, own);
  const clauses = head.match(/^import\s*(\([^)]*\)|.*)/gm)?.join('\n') ?? '';
  const imported = [...clauses.matchAll(/"([^"\n]+)"/g)].flatMap(([, path = '']) =>
    module && `${path}/`.startsWith(`${module.path}/`)
      ? posix.join(module.folder, path.slice(module.path.length))
      : [],
  );
  return [...new Set([own, ...imported])].flatMap((folder) =>
    sourcesIn(root, folder)
      .filter((file) => file !== name)
      .slice(0, FILES_PER_PACKAGE)
      .map((file) => ({ candidates: [file], names: [], hidden: folder === own ? undefined : /^[a-z]/ })),
  );
}

function moduleAround(root: string, folder: string): { path: string; folder: string } | undefined {
  const text = orNothing(() => readUserFile(join(root, folder, 'go.mod')));
  const path = /^module\s+"?([^\s"]+)/m.exec(text ?? '')?.[1];
  if (path) return { path, folder };
  const parent = posix.dirname(folder);
  return parent === folder ? undefined : moduleAround(root, parent);
}

function sourcesIn(root: string, folder: string): string[] {
  return (orNothing(() => readdirSync(join(root, folder))) ?? [])
    .filter((file) => file.endsWith('.go') && !file.endsWith('_test.go'))
    .sort()
    .map((file) => posix.join(folder, file));
}
