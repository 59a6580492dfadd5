// Gives a worktree its own copy of the project's installed packages, with every path into the project turned to the worktree.
import { constants, existsSync, lstatSync, type Stats, statSync } from 'node:fs';
import { cp, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { orNothing } from '../core/errors.ts';
import type { PathPolicy } from '../policy/paths.ts';
import { isInside, isLinkFree } from '../policy/real-path.ts';
import { rename } from '../process/rename.ts';

/** They need their certificates, and their folders that a rule such as `dist/` happens to match. */
const INSTALLED_PACKAGES = ['node_modules', 'site-packages'];
/** Installers write absolute paths into these: launchers, and the pointers of an editable Python install. */
const LAUNCHER_FOLDERS = ['bin', '.bin', 'Scripts'];
const POINTER_FILE = /\.(?:pth|egg-link)$|^__editable__.*\.py$|^_.*editable.*\.py$|^pyvenv\.cfg$/;
const LARGEST_SCRIPT_BYTES = 256 * 1024;

/** Copies, since an install through a link would change the project. A file system that can clone does so. */
export async function copyDependencies(
  project: PathPolicy,
  folders: readonly string[],
  worktree: string,
): Promise<void> {
  const isSecretFile = project.secretTest();
  const isSecret = (path: string): boolean => isSecretFile(path, lstatSync(path).isDirectory());
  const isInstalled = (path: string): boolean =>
    relative(project.root, path)
      .split(sep)
      .some((part) => INSTALLED_PACKAGES.includes(part));
  for (const name of folders) {
    const [from, to] = [join(project.root, name), join(worktree, name)];
    const hasPlace = existsSync(dirname(to)) && isLinkFree(dirname(to)) && !existsSync(to);
    if (!hasPlace || !existsSync(from) || isSecret(from)) continue;
    const part = `${worktree}.part`;
    const [links, scripts]: [string[], string[]] = [[], []];
    await rm(part, { recursive: true, force: true });
    await cp(from, part, {
      recursive: true,
      filter(path) {
        if (!isInstalled(path) && isSecret(path)) return false;
        const stats = lstatSync(path);
        if (stats.isSymbolicLink()) links.push(path);
        else if (mayNameTheProject(path, stats)) scripts.push(path);
        return !stats.isSymbolicLink();
      },
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
    });
    const copyOf = (path: string): string => join(part, relative(from, path));
    for (const path of links) await copyLink(path, copyOf(path), project.root, worktree);
    for (const path of scripts) await relocate(copyOf(path), project.root, worktree);
    await rename(part, to);
  }
}

function mayNameTheProject(path: string, stats: Stats): boolean {
  const isScript = LAUNCHER_FOLDERS.includes(basename(dirname(path))) || POINTER_FILE.test(basename(path));
  return isScript && stats.isFile() && stats.size <= LARGEST_SCRIPT_BYTES;
}

/** On Windows, only a junction can be made without special rights. It leads to a folder, by its absolute path. */
async function copyLink(original: string, copy: string, root: string, worktree: string): Promise<void> {
  const written = await readlink(original);
  const target = resolve(dirname(original), written);
  const moved = isInside(root, target) ? join(worktree, relative(root, target)) : target;
  if (process.platform === 'win32' && !orNothing(() => statSync(original).isFile()))
    return symlink(moved, copy, 'junction');
  // A relative link within the project is right as it is, and so is an absolute one that leaves it.
  return symlink(isInside(root, target) !== isAbsolute(written) ? written : moved, copy, 'file');
}

async function relocate(copy: string, root: string, worktree: string): Promise<void> {
  const text = await readFile(copy, 'latin1');
  const [before, after] = [root, worktree].map((path) => Buffer.from(path).toString('latin1')) as [
    string,
    string,
  ];
  if (text.includes('\0') || !text.includes(before)) return;
  // A sibling such as `project-old` begins with the root's name too.
  const pieces = text
    .split(before)
    .map((piece, at) => (at === 0 ? '' : /^[\w.-]/.test(piece) ? before : after) + piece);
  await writeFile(copy, pieces.join(''), 'latin1');
}
