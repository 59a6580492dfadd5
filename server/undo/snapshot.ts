// Keeps one copy of a project's files current, and tells what changed while a command ran. It blocks, so it runs on a worker.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../config/environment.ts';
import { fileStamp } from '../config/user-file.ts';
import { Serial } from '../core/async.ts';
import { UserError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { hashText } from '../core/text.ts';
import { PathPolicy } from '../policy/paths.ts';
import { acquireLock } from '../process/lock.ts';
import { clockSlackMs, isFresh, readFileState, stampOf, statsOf } from '../workspace/file-state.ts';
import { tryGit } from '../workspace/git.ts';
import { type GitLayout, gitLayoutOf } from '../workspace/git-layout.ts';
import { RunningCommands } from '../workspace/running-commands.ts';
import type { StoredState } from './checkpoint-store.ts';
import { outerRulesStamp } from './ignore-rules.ts';
import { ObjectStore } from './object-store.ts';
import { type Scan, Scanner, shareOf, type Stamps } from './scanner.ts';
import { blobOf, type Entry, isFolder, SnapshotIndex } from './snapshot-index.ts';
import type { StatHelper } from './stat-helper.ts';

const LOCK_WAIT_MS = 5 * 60_000;
/** After a scan this long, the user may have saved what it had passed. */
const SLOW_SCAN_MS = 2000;
/** The rest of the store is left for what commands make. */
const SHARE_BEFORE_A_COMMAND = 0.75;
/** Beyond this many changes in an ignored folder, only the folder is named. */
const NAMED_IN_A_FOLDER = 3;
/** With more new files than this, a kill could leave a great many contents that the cache does not know. */
const MANY_FILES = 100;

export interface FoundChange {
  name: string;
  before: StoredState;
  after: StoredState;
  /** Of the file as it is now. */
  stamp: string;
  ctimeMs?: number;
  /** It is older than the command, and was moved here from where llma has no copy. */
  isMovedIn: boolean;
}

export interface Findings {
  changes: FoundChange[];
  unrestorable: string[];
}

interface Watch {
  startedAt: number;
  /** Each entry that has been replaced since, as it was. */
  replaced: Map<string, Entry | undefined>;
  uncovered?: { stamps: Stamps; share: number };
}

export class Snapshot {
  readonly #policy: PathPolicy;
  readonly #maxBytes: number;
  readonly #index: SnapshotIndex;
  readonly #objects: ObjectStore;
  readonly #scanner: Scanner;
  readonly #watches = new Map<string, Watch>();
  readonly #superseded = new Set<string>();
  readonly #oneAtATime = new Serial();

  constructor(
    private readonly folder: string,
    root: string,
    environment: Environment,
    { maxBytes = LIMITS.checkpointBytes.value, helper }: { maxBytes?: number; helper?: StatHelper } = {},
  ) {
    this.#maxBytes = maxBytes;
    this.#policy = new PathPolicy(root, environment);
    this.#objects = new ObjectStore(folder);
    this.#index = new SnapshotIndex(join(folder, 'index.jsonl'), (name, old) => {
      for (const { replaced } of this.#watches.values()) if (!replaced.has(name)) replaced.set(name, old);
    });
    this.#scanner = new Scanner(this.#policy, this.#index, helper);
  }

  /** Takes in what has changed so far, and starts to watch for the command `id`. */
  begin(id: string): Promise<void> {
    return this.#locked(id, async () => {
      const git = gitLayoutOf(this.#policy.root);
      const [started, isFirst] = [Date.now(), this.#index.entries.size === 0];
      await this.#findTracked(git);
      const update = (review = false): Scan =>
        this.#take(this.#scanner.scan(git, { review }), SHARE_BEFORE_A_COMMAND);
      let scan = update(isFirst);
      const rules = this.#rulesKey(git);
      if (rules !== this.#index.facts.rules) {
        if (!isFirst) {
          await this.#findTracked(git, true);
          scan = update(true);
        }
        this.#index.facts = { ...this.#index.facts, rules };
      }
      if (Date.now() - started > SLOW_SCAN_MS) scan = update();
      const share = shareOf(scan.uncovered);
      const uncovered = { stamps: this.#scanner.stampsOf(scan.uncovered, share), share };
      this.#watches.set(id, { startedAt: Date.now(), replaced: new Map(), uncovered });
    });
  }

  /** What has changed since `begin`. The contents are put into `blobs`. */
  finish(id: string, blobs: string): Promise<Findings> {
    return this.#locked(id, () => this.#compare(id, blobs)).finally(() => this.#watches.delete(id));
  }

  /** The same for a command whose process died: what has changed since the last scan. */
  recover(id: string, blobs: string, startedAt: number): Promise<Findings> {
    return this.#locked(id, () => {
      if (this.#index.entries.size > 0 || this.#index.facts.rules)
        this.#watches.set(id, { startedAt, replaced: new Map() });
      return this.#compare(id, blobs);
    }).finally(() => this.#watches.delete(id));
  }

  /** Drops every content that no file of the project holds any longer. */
  prune(): Promise<void> {
    return this.#locked(undefined, () => {
      this.#objects.sweepLater();
      if (this.#hasOthers(undefined)) return;
      const { changed, gone } = this.#scanner.scan(gitLayoutOf(this.#policy.root));
      for (const name of [...gone, ...changed.map((file) => file.name)])
        if (this.#index.entries.has(name)) this.#index.set(name, undefined);
    });
  }

  /** The lock is held for a scan, never for a command. */
  #locked<T>(id: string | undefined, work: () => T | Promise<T>): Promise<T> {
    return this.#oneAtATime.run(async () => {
      const lock = await acquireLock(`${this.folder}.lock`, LOCK_WAIT_MS);
      if (!lock) throw new UserError('another llma is still copying the project');
      try {
        this.#objects.open();
        this.#index.catchUp();
        const result = await work();
        this.#index.save();
        this.#tidy(id);
        return result;
      } finally {
        lock.release();
      }
    });
  }

  /** Another command may still need a content that has been replaced. */
  #tidy(id: string | undefined): void {
    if (!this.#hasOthers(id)) {
      this.#objects.sweep(this.#superseded, this.#index.entries.values());
      if (this.#index.isBloated) this.#index.rewrite();
    } else if (this.#superseded.size > 0) this.#objects.sweepLater();
    this.#superseded.clear();
  }

  #hasOthers(id: string | undefined): boolean {
    const commands = new RunningCommands(this.#policy.environment.dataDir).list();
    return commands.some((other) => other.root === this.#policy.root && other.id !== id);
  }

  /** Brings the cache up to `scan`. When there is no room for every file, the smallest are copied. */
  #take(scan: Scan, share: number): Scan {
    const { entries } = this.#index;
    const replace = (name: string, entry: Entry | undefined): void => {
      const old = blobOf(entries.get(name));
      if (old) this.#superseded.add(old);
      this.#index.set(name, entry);
    };
    for (const name of scan.gone) replace(name, undefined);
    if (scan.changed.length === 0) return scan;
    if (scan.changed.length > MANY_FILES) this.#objects.sweepLater();
    let room = Math.min(this.#maxBytes * share - this.#index.copiedBytes, this.#objects.open() / 2);
    for (const { name, path, stats } of scan.changed.sort((a, b) => a.stats.size - b.stats.size)) {
      const { ino, size, ctimeMs } = stats;
      const had = blobOf(entries.get(name)) ? (entries.get(name)?.size ?? 0) : undefined;
      const isRacy = isFresh(stats);
      const state = !stats.isDirectory() && (had !== undefined || size <= room) && readFileState(path);
      if (state) room -= size - (had ?? 0);
      const content = stats.isDirectory() ? 'folder' : state ? this.#objects.add(state.bytes) : '';
      const mode = stats.isSymbolicLink() ? 'link' : stats.mode & 0o7777;
      replace(name, { ino, size, ctimeMs, mode, content, isRacy, scan: 0 });
    }
    return scan;
  }

  #compare(id: string, blobs: string): Findings {
    const watch = this.#watches.get(id);
    if (!watch) return { changes: [], unrestorable: [] };
    const { uncovered } = this.#take(this.#scanner.scan(gitLayoutOf(this.#policy.root)), 1);
    const found: Findings = { changes: [], unrestorable: [] };
    const copied = new Set(
      [...watch.replaced.values()].flatMap((entry) => (entry?.content ? entry.ino : [])),
    );
    const stateOf = (entry: Entry | undefined): StoredState | undefined => {
      if (!entry || isFolder(entry)) return entry ? { folder: Number(entry.mode) } : null;
      return entry.content && this.#objects.lend(entry.content, blobs)
        ? { blob: entry.content, mode: entry.mode }
        : undefined;
    };
    for (const [name, old] of watch.replaced) {
      const now = this.#index.entries.get(name);
      const stats = statsOf(join(this.#policy.root, name));
      const isSame = old?.content
        ? old.content === now?.content && old.mode === now.mode
        : old && stampOf(old) === stampOf(now);
      if (isSame || (!old && !now)) continue;
      // Another process has reviewed the rules, and the file came under them or left them.
      if (!old && watch.uncovered?.stamps.has(name)) continue;
      if (!now && stats && stampOf(old) === stampOf(stats)) continue;
      const before = stateOf(old);
      const after = before === undefined ? undefined : stateOf(now);
      if (before === undefined || after === undefined) {
        found.unrestorable.push(name);
        continue;
      }
      const isOlder = stats && stats.birthtimeMs > 0 && madeAt(stats) < watch.startedAt - clockSlackMs(stats);
      const isMovedIn = Boolean(now && isOlder && !copied.has(now.ino));
      const stamp = stampOf(isFolder(now) ? stats : now);
      found.changes.push({
        name,
        before,
        after,
        stamp,
        ctimeMs: isFolder(now) ? undefined : now?.ctimeMs,
        isMovedIn,
      });
    }
    if (watch.uncovered) {
      const { stamps, share } = watch.uncovered;
      const isCovered = (name: string): boolean => this.#index.facts.tracked.includes(name);
      found.unrestorable.push(...differences(stamps, this.#scanner.stampsOf(uncovered, share), isCovered));
    }
    return found;
  }

  #rulesKey(git: GitLayout | undefined): string {
    const inner = [...this.#index.ruleFiles]
      .sort()
      .map((name) => `${name} ${this.#index.entries.get(name)?.content}`);
    return hashText([outerRulesStamp(this.#policy.root, git), ...inner].join());
  }

  async #findTracked(git: GitLayout | undefined, isForced = false): Promise<void> {
    const gitIndex = git ? fileStamp(join(git.gitDir, 'index')) : '';
    if (gitIndex === this.#index.facts.gitIndex && !isForced) return;
    const { root: cwd, environment } = this.#policy;
    const args = ['ls-files', '--cached', '--ignored', '--exclude-standard', '-z'];
    const listed = gitIndex ? await tryGit(args, { cwd, env: environment.variables }) : undefined;
    const tracked = listed?.exitCode === 0 ? listed.stdout.split('\0').filter(Boolean) : [];
    this.#index.facts = { ...this.#index.facts, gitIndex, tracked };
  }
}

/** Windows gives a new file the birth time of one that has just had its name, as when a formatter replaces a file. */
function madeAt({ birthtimeMs, mtimeMs }: Stats): number {
  return process.platform === 'win32' ? Math.max(birthtimeMs, mtimeMs) : birthtimeMs;
}

/** A secret folder is named, but nothing in it. */
function differences(before: Stamps, after: Stamps, isCovered: (name: string) => boolean): string[] {
  const byTop = new Map<string, { isSecret: boolean; names: string[] }>();
  for (const [name, { top }] of new Map([...before, ...after])) {
    if (before.get(name)?.stamp === after.get(name)?.stamp || isCovered(name)) continue;
    const label = top.wasFolder ? `${top.name}/` : top.name;
    const group = byTop.get(label) ?? { isSecret: top.kind === 'secret', names: [] };
    group.names.push(name);
    byTop.set(label, group);
  }
  return [...byTop].flatMap(([label, { isSecret, names }]) =>
    isSecret || names.length > NAMED_IN_A_FOLDER || names.includes(label.slice(0, -1)) ? label : names,
  );
}
