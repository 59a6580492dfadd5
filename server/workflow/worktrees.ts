// Makes, merges and removes a run's worktrees.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { cp, mkdir, readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Worktree } from '../agent/turn-context.ts';
import type { Environment } from '../config/environment.ts';
import { lazy, Serial } from '../core/async.ts';
import { UserError } from '../core/errors.ts';
import { NO_EDITOR } from '../core/host.ts';
import { PathPolicy } from '../policy/paths.ts';
import { isInside } from '../policy/real-path.ts';
import { rename } from '../process/rename.ts';
import { runGit, tryGit } from '../workspace/git.ts';
import { gitLayoutAt } from '../workspace/git-layout.ts';
import { removeFolder } from '../workspace/remove-folder.ts';
import { Workspace } from '../workspace/workspace.ts';
import { copyDependencies } from './dependencies.ts';
import { gitNames } from './project-files.ts';
import type { RunRepository } from './repository.ts';
import { variablesFor, writePythonHook } from './worktree-environment.ts';

/** The worktrees of one run, by name. */
export class Worktrees {
  /** Git's own list of worktrees is not safe to change from two processes at once. */
  readonly #oneAtATime = new Serial();

  /** `ignored` are the project's folders of dependencies, which git does not carry. */
  constructor(
    private readonly repository: RunRepository,
    private readonly project: PathPolicy,
    private readonly ignored: () => readonly string[],
    private readonly environment: Environment,
  ) {}

  pathOf(name: string): string {
    return join(this.repository.folder, 'worktrees', name);
  }

  has(name: string): boolean {
    return existsSync(this.pathOf(name));
  }

  async names(): Promise<string[]> {
    return existsSync(this.pathOf('')) ? readdir(this.pathOf('')) : [];
  }

  /** Replaces any worktree of this name. */
  async create(name: string, commit: string): Promise<void> {
    await this.remove(name);
    const path = this.pathOf(name);
    const args = ['worktree', 'add', '--force', '--force', '--detach', '--no-checkout', path, commit];
    await this.#oneAtATime.run(() => runGit(args, this.repository.options()));
    await runGit(['reset', '--hard', '--quiet'], this.repository.optionsIn(path));
    // With the sizes and times that git has just noted, a capture reads only the files that changed.
    const { gitDir } = gitLayoutAt(path) ?? {};
    if (!gitDir) throw new UserError(`git made no worktree in ${path}.`);
    await cp(join(gitDir, 'index'), join(this.repository.gitDir, `worktree-${name}.index`), {
      preserveTimestamps: true,
    });
  }

  /** Leaves only the files that differ between the two commits, as `left` has them. */
  async reduce(name: string, begun: string, left: string): Promise<void> {
    await removeFolder(this.pathOf(name));
    await mkdir(this.pathOf(name));
    await this.repository.checkOutChanged(left, begun, this.pathOf(name));
  }

  /** Makes a reduced worktree whole again. The user may have edited its files meanwhile. */
  async restore(name: string, begun: string, left: string): Promise<void> {
    const [path, aside] = [this.pathOf(name), `${this.pathOf(name)}.reduced`];
    if (!existsSync(aside)) await rename(path, aside);
    const edits = this.#edited(name);
    await this.create(name, begun);
    await runGit(['read-tree', '--reset', '-u', left], this.repository.optionsIn(path));
    await runGit(['reset', '--quiet'], this.repository.optionsIn(path));
    const changed = ['diff-tree', '-r', '--name-only', '--diff-filter=d', '-z', begun, left];
    for (const file of await gitNames(changed, this.repository.options()))
      await rm(join(path, file), { force: true });
    await cp(aside, path, { recursive: true, verbatimSymlinks: true });
    appendFileSync(this.#editList(name), edits.map((file) => `${file}\0`).join(''));
    await removeFolder(aside);
  }

  open(name: string): Worktree & { leave(): Promise<unknown> } {
    const leavers: (() => Promise<void>)[] = [];
    const path = this.pathOf(name);
    const { gitDir } = this.repository;
    const policy = new PathPolicy(path, this.environment);
    return {
      workspace: new Workspace(policy, NO_EDITOR),
      gitDir,
      onLeave: (leave) => void leavers.push(leave),
      leave: () => Promise.all(leavers.splice(0).map((leave) => leave())),
      variables: variablesFor(this.environment.variables, this.project.root, path, gitDir),
      prepareForCommands: lazy(async () => {
        await writePythonHook(gitDir);
        await copyDependencies(this.project, this.ignored(), path);
      }),
      noteEdit: (given) => {
        const file = resolve(path, given);
        if (isInside(path, file)) appendFileSync(this.#editList(name), `${policy.nameOf(file)}\0`);
      },
    };
  }

  capture(name: string, parent: string): ReturnType<RunRepository['capture']> {
    return this.repository.capture(this.pathOf(name), name, parent, this.#edited(name));
  }

  async remove(name: string): Promise<void> {
    await removeFolder(this.pathOf(name));
    await rm(this.#editList(name), { force: true });
  }

  /** Merges in the given order. A conflict stays in a worktree, and the next call takes up what the user made of it. */
  async merge(node: string, inputs: readonly { id: string; commit: string }[]): Promise<string> {
    const commits = [...new Set(inputs.map(({ commit }) => commit))];
    const tips =
      commits.length > 1
        ? await runGit(['merge-base', '--independent', ...commits], this.repository.options())
        : commits;
    const [first = '', ...others] = commits.filter((commit) => tips.includes(commit));
    if (others.length === 0) return first;
    const name = `${node}.merge`;
    const git = this.repository.optionsIn(this.pathOf(name));
    const conflicts = (): Promise<string[]> =>
      gitNames(['diff', '--name-only', '--diff-filter=U', '-z'], git);
    const isResuming =
      this.has(name) && (await tryGit(['merge-base', '--is-ancestor', first, 'HEAD'], git)).exitCode === 0;
    if (!isResuming) await this.create(name, first);
    else if ((await conflicts()).length === 0) await tryGit(['commit', '--no-edit', '--quiet'], git);
    for (const commit of others) {
      const { exitCode, output } = await tryGit(['merge', '--no-edit', '--quiet', commit], git);
      if (exitCode === 0) continue;
      const files = (await conflicts()).join(', ') || output.trim();
      const names = inputs.map(({ id }) => `"${id}"`).join(' and ');
      throw new UserError(
        `The changes of ${names} conflict in ${files}. To go on, resolve that in ${git.cwd} and "git add" the files.`,
      );
    }
    const merged = (await runGit(['rev-parse', 'HEAD'], git)).trim();
    await this.remove(name);
    return merged;
  }

  /** On disk, since an interrupted agent keeps its edits. */
  #editList(name: string): string {
    return join(this.repository.gitDir, `${name}.edited`);
  }

  #edited(name: string): string[] {
    const list = this.#editList(name);
    return existsSync(list) ? readFileSync(list, 'utf8').split('\0').filter(Boolean) : [];
  }
}
