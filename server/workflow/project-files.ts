import { existsSync, lstatSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import { UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { lineEndingOf, withLineEnding } from '../core/text.ts';
import type { PathPolicy } from '../policy/paths.ts';
import { isLinkFree } from '../policy/real-path.ts';
import { decodeFile } from '../workspace/disk-file.ts';
import { type FileState, readFileState } from '../workspace/file-state.ts';
import { type GitOptions, runGit, tryGit } from '../workspace/git.ts';
import { unsavedAmong } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';

const LISTING_CHARS = LIMITS.listedFiles.value * 200;

/** Whether git keeps track of this folder: it is in a repository, which does not ignore it. */
export async function isUnderGit(git: GitOptions): Promise<boolean> {
  const inside = await tryGit(['rev-parse', '--is-inside-work-tree', '--show-prefix'], git);
  const [isInside, prefix] = inside.stdout.split('\n');
  return isInside === 'true' && (!prefix || (await tryGit(['check-ignore', '-q', '.'], git)).exitCode === 1);
}

export async function gitNames(args: string[], git: GitOptions): Promise<string[]> {
  const listing = await runGit(args, { ...git, maxChars: LISTING_CHARS });
  if (listing.length >= LISTING_CHARS) throw tooManyFiles();
  return [...new Set(listing.split('\0'))].filter(Boolean);
}

/**
 * The files in `git.cwd` that a run takes: tracked or not ignored, and not secret by the project's `policy`.
 * Those of submodules count as plain files.
 */
export async function travellingFiles(git: GitOptions, policy: PathPolicy): Promise<string[]> {
  const isSecret = policy.secretTest();
  const isRealFolder = new Map<string, boolean>();
  const pending = await namesIn('', git);
  const files: string[] = [];
  let bytes = 0;
  for (let name = pending.pop(), count = 1; name !== undefined; name = pending.pop(), count++) {
    // Ghost text must not wait for a large project.
    if (count % 500 === 0) await nextTick();
    const path = join(git.cwd, name);
    const folder = dirname(path);
    if (!isRealFolder.has(folder)) isRealFolder.set(folder, isLinkFree(folder));
    const stats = isRealFolder.get(folder) && !isSecret(join(policy.root, name)) ? statsOf(path) : undefined;
    if (stats?.isDirectory() && existsSync(join(path, '.git'))) {
      const inner = await namesIn(`${name.replace(/\/$/, '')}/`, {
        cwd: path,
        env: git.env,
        signal: git.signal,
      });
      for (const innerName of inner) pending.push(innerName);
    } else if (stats?.isFile() || stats?.isSymbolicLink()) {
      bytes += stats.size;
      if (files.push(name) > LIMITS.listedFiles.value) throw tooManyFiles();
    }
  }
  if (bytes <= LIMITS.snapshotBytes.value) return files.reverse();
  throw new UserError(
    `The project's files come to ${formatBytes(bytes)}, and a workflow takes at most ${formatBytes(LIMITS.snapshotBytes.value)}; name the large ones in .llmaignore.`,
  );
}

/** Those of `names` that are plain files in `folder` and not among `listed`. */
export function unlistedFiles(folder: string, names: readonly string[], listed: readonly string[]): string[] {
  const known = new Set(listed);
  return [...new Set(names)].filter((name) => {
    const path = join(folder, name);
    const isPlainName = name.split('/').every((part) => !['', '.', '..', '.git'].includes(part));
    return !known.has(name) && isPlainName && statsOf(path)?.isFile() && isLinkFree(path);
  });
}

/** Ignored folders with one of these names, such as `node_modules`. */
export async function ignoredFolders(git: GitOptions, names: readonly string[]): Promise<string[]> {
  const ignored = await gitNames(
    ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'],
    git,
  );
  return ignored
    .filter((name) => name.endsWith('/') && names.includes(basename(name)))
    .map((name) => name.slice(0, -1));
}

/** A file as the user sees it: with their unsaved typing, in its own encoding and line endings. */
export async function currentState(workspace: Workspace, path: string): Promise<FileState | undefined> {
  const onDisk = readFileState(path);
  const open = workspace.editor.buffer(path);
  const [unsaved] = open ? await unsavedAmong([open]) : [];
  if (!unsaved || onDisk === undefined || onDisk?.mode === 'link') return onDisk;
  if (!onDisk) return unsaved.text.trim() ? { bytes: Buffer.from(unsaved.text), mode: 0o644 } : null;
  const file = decodeFile(onDisk.bytes, workspace.policy.nameOf(path));
  const text = withLineEnding(unsaved.text, lineEndingOf(file.text));
  return { ...onDisk, bytes: file.encode([{ start: 0, end: file.text.length, text }]) };
}

async function namesIn(prefix: string, git: GitOptions): Promise<string[]> {
  const names = await gitNames(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], git);
  return names.filter((name) => name !== './').map((name) => prefix + name);
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    // It is tracked, and has been deleted.
    return undefined;
  }
}

function tooManyFiles(): UserError {
  return new UserError(`The project has more than ${LIMITS.listedFiles.value} files; ignore some of them.`);
}
