// Chooses the files of a workspace that are indexed, and their order.
import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../config/environment.ts';
import { inSlices } from '../core/async.ts';
import { LIMITS } from '../core/limits.ts';
import { isTestFile } from '../core/test-files.ts';
import { isInside, realPathOf } from '../policy/real-path.ts';
import { familyOf } from '../syntax/grammars.ts';
import { isGitIgnored } from '../workspace/git-ignored.ts';
import { forEachFile } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { MANIFEST } from './manifests.ts';

const INSTALLED = /(^|\/)(node_modules|site-packages|\.venv|\.llma)\/|\.min\.js$/;
/** Package managers fill this folder, but C has none: what it keeps there is included like the project's own code. */
const VENDORED = /(^|\/)vendor\//;

export interface SourceFiles {
  sources: string[];
  manifests: string[];
  /** How many sources are past the limit. */
  leftOut: number;
}

/** Those that a model may see and git does not ignore. The nearest to `near` come first. */
export async function sourceFilesOf(
  workspace: Workspace,
  environment: Environment,
  near: string | undefined,
): Promise<SourceFiles> {
  const listed = isNoProject(workspace.root, environment)
    ? await besideOpenFiles(workspace, near)
    : await allFiles(workspace, environment);
  const pause = inSlices();
  const byRank: string[][] = [];
  const manifests: string[] = [];
  const nearFamily = near && familyOf(near);
  for (const name of listed) {
    await pause();
    const family = familyOf(name);
    if (INSTALLED.test(name) || (family !== 'cpp' && VENDORED.test(name))) continue;
    if (MANIFEST.test(name)) manifests.push(name);
    if (!family) continue;
    const rank =
      distanceBetween(near ?? '', name) + (isTestFile(name) ? 4 : 0) + (family === nearFamily ? 0 : 8);
    byRank[rank] ??= [];
    byRank[rank].push(name);
  }
  const sources = byRank.flat();
  const most = LIMITS.indexedFiles.value;
  return { sources: sources.slice(0, most), manifests, leftOut: Math.max(0, sources.length - most) };
}

async function allFiles(workspace: Workspace, environment: Environment): Promise<string[]> {
  const names: string[] = [];
  const visit = (name: string): void => {
    if (familyOf(name) || MANIFEST.test(name)) names.push(name);
  };
  await forEachFile(workspace, environment, { signal: new AbortController().signal }, visit, ['--sort=path']);
  return names;
}

/** The folders that lie between two files. */
export function distanceBetween(a: string, b: string): number {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  let steps = 0;
  for (const name of [a, b])
    for (let at = name.indexOf('/', same); at !== -1; at = name.indexOf('/', at + 1)) steps++;
  return steps;
}

/** Such a folder becomes a workspace when a loose file is opened there. What lies below it is unrelated. */
function isNoProject(root: string, { home }: Environment): boolean {
  const general = [tmpdir(), ...['Desktop', 'Documents', 'Downloads'].map((name) => join(home, name))];
  return isInside(root, realPathOf(home)) || general.some((folder) => realPathOf(folder) === root);
}

async function besideOpenFiles(
  { root, editor, policy }: Workspace,
  near: string | undefined,
): Promise<string[]> {
  const paths = [...editor.buffers().map(({ path }) => path), ...(near ? [join(root, near)] : [])];
  const folders = new Set(paths.filter((path) => isAbsolute(path) && isInside(root, path)).map(dirname));
  const names: string[] = [];
  const pause = inSlices();
  for (const folder of folders) {
    for (const entry of await readdir(folder).catch(() => [])) {
      await pause();
      const name = policy.nameOf(join(folder, entry));
      if (familyOf(name) && policy.allows(name) && !isGitIgnored(root, name)) names.push(name);
    }
  }
  return names;
}
