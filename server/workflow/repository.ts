// A run's own git repository.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../config/environment.ts';
import { UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { type DiskChange, type FileState, readFileState } from '../workspace/file-state.ts';
import { type GitOptions, NOWHERE, runGit } from '../workspace/git.ts';
import { unsavedAmong } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import {
  currentState,
  gitNames,
  ignoredFolders,
  isUnderGit,
  travellingFiles,
  unlistedFiles,
} from './project-files.ts';

const TIMEOUT_MS = 20 * 60_000;
/** Outranks every `.gitattributes`: files go in and come out byte for byte, and no filter or driver runs. */
const ATTRIBUTES = '* -text -filter -ident !eol !working-tree-encoding !diff !merge\n';
const LITTER = ['node_modules/', '__pycache__/', '.pytest_cache/', '.venv/', '.DS_Store'];
/** Often ignored, yet it decides whose code a Go test runs. */
const LOCAL_BUILD_FILES = ['go.work', 'go.work.sum'];
const OWN_GIT = {
  GIT_CONFIG_GLOBAL: NOWHERE,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'llma',
  GIT_AUTHOR_EMAIL: 'llma@localhost',
  GIT_COMMITTER_NAME: 'llma',
  GIT_COMMITTER_EMAIL: 'llma@localhost',
};

export interface FileStatistic {
  name: string;
  /** Absent for a binary file. */
  lines?: { added: number; removed: number };
}

/** The user's repository is only ever asked for names, so nothing in it can change. */
export class RunRepository {
  readonly gitDir: string;

  constructor(
    readonly folder: string,
    private readonly project: Workspace,
    private readonly environment: Environment,
    private readonly signal: AbortSignal,
  ) {
    this.gitDir = join(folder, 'repository.git');
  }

  /** Commits the project as the user sees it now, with `outputs` even if ignored, and finds the ignored folders named in `wanted`. */
  async snapshot(
    wanted: readonly string[],
    outputs: readonly string[],
  ): Promise<{ base: string; ignored: string[] }> {
    const { root, policy, editor } = this.project;
    const users: GitOptions = {
      cwd: root,
      env: this.environment.variables,
      signal: this.signal,
      timeoutMs: TIMEOUT_MS,
    };
    const own = this.options({ workTree: root, index: 'base' });
    const underGit = await isUnderGit(users);
    await rm(join(this.gitDir, 'base.index'), { force: true });
    const listing = underGit ? users : own;
    const files = await travellingFiles(listing, policy);
    files.push(
      ...unlistedFiles(root, [...outputs, ...LOCAL_BUILD_FILES], files).filter((name) => policy.allows(name)),
    );
    const ignored = await ignoredFolders(listing, wanted);
    await this.#exclude(
      files.includes('Cargo.toml') ? [...ignored, 'target'] : ignored,
      underGit ? users : undefined,
    );
    await this.#index(files, own);
    const listed = new Set(files);
    for (const { path } of await unsavedAmong(
      editor.buffers().filter((open) => listed.has(policy.nameOf(open.path))),
    )) {
      const state = await currentState(this.project, path);
      if (!state || state.mode === 'link') continue;
      const blob = await runGit(['hash-object', '-w', '--stdin'], { ...own, input: state.bytes });
      const mode = state.mode & 0o100 ? '100755' : '100644';
      await runGit(['update-index', '--cacheinfo', mode, blob.trim(), policy.nameOf(path)], own);
    }
    return { base: await this.#commit(own, 'The project, as the run found it'), ignored };
  }

  /**
   * Commits what `workTree` holds, or gives `parent` if that is the same. Ignored files count if they were `edited`,
   * but not a secret one, nor one that would replace a file of the user's that the agent never saw.
   */
  async capture(
    workTree: string,
    name: string,
    parent: string,
    edited: readonly string[],
  ): Promise<{ commit: string; leftOut: string[] }> {
    const { root, policy } = this.project;
    const git = this.options({ workTree, index: `worktree-${name}` });
    await runGit(['read-tree', '--reset', parent], git);
    const files = await travellingFiles(git, policy);
    const leftOut: string[] = [];
    for (const file of unlistedFiles(workTree, edited, files))
      (policy.allows(file) && !existsSync(join(root, file)) ? files : leftOut).push(file);
    const present = new Set(files);
    const gone = (await gitNames(['ls-files', '-z'], git)).filter((file) => !present.has(file));
    if (gone.length > 0)
      await runGit(['update-index', '--force-remove', '-z', '--stdin'], {
        ...git,
        input: nulSeparated(gone),
      });
    await this.#index(files, git);
    return { commit: await this.#commit(git, name, parent), leftOut };
  }

  async statistics(from: string, to: string): Promise<FileStatistic[]> {
    if (from === to) return [];
    const rows = await gitNames(['diff-tree', '-r', '--numstat', '-z', from, to], this.options());
    return rows.map((row) => {
      const [added, removed, ...name] = row.split('\t');
      const lines = added === '-' ? undefined : { added: Number(added), removed: Number(removed) };
      return { name: name.join('\t'), lines };
    });
  }

  async diff(from: string, to: string): Promise<string> {
    if (from === to) return '';
    return runGit(['diff-tree', '--patch', '--find-renames', from, to], this.options());
  }

  /** Writes a patch that `git apply` takes, if anything changed. */
  async writePatch(name: string, from: string, to: string): Promise<void> {
    if (from === to) return;
    const path = join(this.folder, 'patches', `${name}.patch`);
    await mkdir(dirname(path), { recursive: true });
    await runGit(
      ['diff-tree', '--patch', '--binary', '--find-renames', `--output=${path}`, from, to],
      this.options(),
    );
  }

  /** Each changed file's two states, by its path in the project. */
  async changes(from: string, to: string): Promise<DiskChange[]> {
    const [before, after] = [await this.#states(from, to), await this.#states(to, from)];
    return [...new Set([...before.keys(), ...after.keys()])].map((name) => ({
      path: join(this.project.root, name),
      before: before.get(name) ?? null,
      after: after.get(name) ?? null,
    }));
  }

  /** Writes the files of `commit` that are different in `other` into a folder, and gives their names. */
  async checkOutChanged(commit: string, other: string, workTree: string): Promise<string[]> {
    const git = this.options({ workTree, index: 'staging' });
    const names = await gitNames(
      ['diff-tree', '-r', '--name-only', '--diff-filter=d', '-z', other, commit],
      git,
    );
    if (names.length === 0) return names;
    await runGit(['read-tree', commit], git);
    await runGit(['checkout-index', '--force', '-z', '--stdin'], { ...git, input: nulSeparated(names) });
    return names;
  }

  /** With no `workTree`, for objects alone. Each `index` is llma's own, out of any agent's way. */
  options({ workTree, index }: { workTree?: string; index?: string } = {}): GitOptions {
    const indexFile = index && join(this.gitDir, `${index}.index`);
    return {
      ...this.optionsIn(workTree ?? this.folder),
      variables: { ...OWN_GIT, GIT_DIR: this.gitDir, GIT_WORK_TREE: workTree, GIT_INDEX_FILE: indexFile },
    };
  }

  /** For git as a person would run it in a worktree. */
  optionsIn(cwd: string): GitOptions {
    const config = {
      'core.compression': '1',
      'gc.auto': '0',
      'maintenance.auto': 'false',
      'core.longPaths': 'true',
    };
    return {
      cwd,
      env: this.environment.variables,
      signal: this.signal,
      timeoutMs: TIMEOUT_MS,
      config,
      variables: OWN_GIT,
    };
  }

  async initialise(): Promise<void> {
    await rm(this.gitDir, { recursive: true, force: true });
    await runGit(['init', '--bare', '--quiet', '--template=', this.gitDir], this.optionsIn(this.folder));
    await mkdir(join(this.gitDir, 'info'), { recursive: true });
    await writeFile(join(this.gitDir, 'info', 'attributes'), ATTRIBUTES);
    await this.#exclude([]);
  }

  async #exclude(folders: string[], users?: GitOptions): Promise<void> {
    const theirs =
      users && resolve(users.cwd, (await runGit(['rev-parse', '--git-path', 'info/exclude'], users)).trim());
    const rules = [
      theirs && existsSync(theirs) ? await readFile(theirs, 'utf8') : '',
      ...LITTER,
      ...folders.map((folder) => `/${folder.replace(/[\\*?[]/g, '\\$&')}/`),
    ];
    await writeFile(join(this.gitDir, 'info', 'exclude'), `${rules.join('\n')}\n`);
  }

  #index(files: string[], git: GitOptions): Promise<string> {
    return runGit(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
      ...git,
      input: nulSeparated(files),
    });
  }

  async #commit(git: GitOptions, message: string, parent?: string): Promise<string> {
    const tree = (await runGit(['write-tree'], git)).trim();
    if (parent && tree === (await runGit(['rev-parse', `${parent}^{tree}`], git)).trim()) return parent;
    return (
      await runGit(['commit-tree', tree, '-m', message, ...(parent ? ['-p', parent] : [])], git)
    ).trim();
  }

  /** The files of `commit` that are different in `other`. They are checked out, since git's output is read as text. */
  async #states(commit: string, other: string): Promise<Map<string, FileState>> {
    const workTree = join(this.folder, 'staging');
    await rm(workTree, { recursive: true, force: true });
    await mkdir(workTree);
    const names = await this.checkOutChanged(commit, other, workTree);
    let bytes = 0;
    const states = names.map((name): [string, FileState] => {
      const state = readFileState(join(workTree, name));
      if (!state)
        throw new UserError(
          `${name} is larger than ${formatBytes(LIMITS.fileBytes.value)}, so the patch was not applied.`,
        );
      bytes += state.bytes.length;
      if (bytes > LIMITS.patchBytes.value)
        throw new UserError(
          `The patch changes more than ${formatBytes(LIMITS.patchBytes.value)} of files, so it was not applied.`,
        );
      return [name, state];
    });
    await rm(workTree, { recursive: true, force: true });
    return new Map(states);
  }
}

function nulSeparated(names: readonly string[]): string {
  return names.map((name) => `${name}\0`).join('');
}
