import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** Finds a program on `PATH`. Relative entries are skipped: they would let a repository supply the program. */
export function which(name: string, variables: NodeJS.ProcessEnv): string | undefined {
  const extensions = process.platform === 'win32' ? (variables.PATHEXT ?? '.EXE;.CMD').split(';') : [''];
  return (variables.PATH ?? variables.Path ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => extensions.map((extension) => join(folder, name + extension)))
    .find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
