// Keeps a workspace's symbols current: from the cache, then the disk, then the unsaved buffers. A worker thread parses.
import { lstatSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Environment } from '../config/environment.ts';
import { inParallel, inSlices, Serial, unlessAborted, within } from '../core/async.ts';
import { orNothing } from '../core/errors.ts';
import { hashText, withLineEnding } from '../core/text.ts';
import { isInside } from '../policy/real-path.ts';
import { factsOf } from '../syntax/outline.ts';
import { MOST_THREADS } from '../syntax/run-job.ts';
import { readRegularFile } from '../workspace/disk-file.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { IndexCache } from './index-cache.ts';
import { Manifests } from './manifests.ts';
import { sourceFilesOf } from './source-files.ts';
import { type IndexedFile, SymbolTable } from './symbol-table.ts';
import { WordCounts } from './word-counts.ts';

export interface Freshness {
  /** After this, the table holds what has been indexed so far. */
  waitMs: number;
  /** The file whose neighbours are indexed first. */
  near?: string;
  /**
   * The user types in `near`: a recent look at the disk will do, and that buffer is not parsed.
   * The table may then hold a file that has just become secret.
   */
  whileTyping?: boolean;
  signal?: AbortSignal;
}

/** Reading the next files overlaps with parsing. */
const READERS = 3 * MOST_THREADS;
const SAVE_EVERY_MS = 15_000;
/** While the user types, the disk is looked at no more often than this, and rarer in a large project. */
const REST_MS = { least: 5000, perFile: 5 };

const indexes = new WeakMap<Workspace, SymbolIndex>();

export function symbolIndexOf(workspace: Workspace, environment: Environment): SymbolIndex {
  const index = indexes.get(workspace) ?? new SymbolIndex(workspace, environment);
  indexes.set(workspace, index);
  return index;
}

export class SymbolIndex {
  readonly #onDisk = new Map<string, IndexedFile>();
  #unsaved = new Map<string, IndexedFile>();
  #listed = new Set<string>();
  /** Their stamps, so that they are tried again only after a change. */
  readonly #unreadable = new Map<string, string>();
  #leftOut = 0;
  readonly #counts = new WordCounts();
  readonly #manifests: Manifests;
  readonly #cache: IndexCache | undefined;
  readonly #scans = new Serial();
  #scan: { done: Promise<void>; hasBegun: boolean; endedAt?: number } | undefined;
  #hasScanned = false;
  #table: SymbolTable | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly environment: Environment,
  ) {
    this.#manifests = new Manifests(workspace.root);
    // A worktree or a scratch folder is not opened again.
    const isTemporary = isInside(environment.dataDir, workspace.root);
    this.#cache = isTemporary ? undefined : new IndexCache(environment.dataDir, workspace.root);
  }

  /** Throws when the files cannot be listed. */
  async table({ waitMs, near, whileTyping = false, signal }: Freshness): Promise<SymbolTable> {
    // The look at the disk may not end in time.
    if (!whileTyping) await this.#dropSecrets();
    const scanned = within(waitMs, this.#scanned(near, whileTyping));
    await (signal ? unlessAborted(scanned, signal) : scanned);
    await this.#followBuffers(whileTyping ? near : undefined);
    this.#table ??= new SymbolTable(this.#filesInOrder(), {
      manifests: this.#manifests,
      counts: this.#counts,
      isComplete: this.#hasScanned,
      leftOut: this.#leftOut,
    });
    return this.#table;
  }

  /** Resolves once the look at the disk that is under way has ended, however it ends. */
  async settled(): Promise<void> {
    await this.#scan?.done.catch(() => undefined);
  }

  /** The entry for any text, which is parsed only if the index does not hold it. */
  async entryOf(name: string, text: string, { inBackground = false } = {}): Promise<IndexedFile | undefined> {
    const hash = Number.parseInt(hashText(withLineEnding(text, '\n')).slice(0, 12), 16);
    const known = [this.#onDisk, this.#unsaved]
      .map((files) => files.get(name))
      .find((file) => file?.hash === hash);
    if (known) return known;
    const facts = await factsOf(name, text, { inBackground });
    return facts && { ...facts, name, hash, stamp: '' };
  }

  /** As they were listed. They are parsed in no fixed order, which would change answers from run to run. */
  #filesInOrder(): Map<string, IndexedFile> {
    const files = new Map<string, IndexedFile>();
    for (const name of this.#listed) {
      const file = this.#unsaved.get(name) ?? this.#onDisk.get(name);
      if (file) files.set(name, file);
    }
    return files;
  }

  #scanned(near: string | undefined, mayBeOld: boolean): Promise<void> {
    const last = this.#scan;
    const restMs = Math.max(REST_MS.least, this.#listed.size * REST_MS.perFile);
    if (last && (!last.hasBegun || (mayBeOld && Date.now() - (last.endedAt ?? Infinity) < restMs)))
      return last.done;
    const scan = {
      hasBegun: false,
      endedAt: undefined as number | undefined,
      done: this.#scans.run(async () => {
        scan.hasBegun = true;
        await this.#followDisk(near).finally(() => {
          scan.endedAt = Date.now();
        });
      }),
    };
    this.#scan = scan;
    return scan.done;
  }

  async #followDisk(near: string | undefined): Promise<void> {
    const { sources, manifests, leftOut } = await sourceFilesOf(this.workspace, this.environment, near);
    [this.#listed, this.#leftOut] = [new Set(sources), leftOut];
    const pause = inSlices();
    for await (const file of (!this.#hasScanned && this.#cache?.load()) || []) {
      if (this.#listed.has(file.name)) this.#put(file.name, file);
      else this.#cache?.noteChange(file.name);
      await pause();
    }
    for (const name of this.#onDisk.keys()) if (!this.#listed.has(name)) this.#replace(name, undefined);
    if (await this.#manifests.follow(manifests)) this.#table = undefined;
    let savedAt = Date.now();
    await inParallel(sources, READERS, async (name) => {
      await (this.#followFile(name) ?? pause());
      if (Date.now() - savedAt < SAVE_EVERY_MS) return;
      savedAt = Date.now();
      await this.#cache?.save(this.#onDisk);
    });
    if (!this.#hasScanned) [this.#hasScanned, this.#table] = [true, undefined];
    await this.#cache?.save(this.#onDisk);
  }

  /** Undefined when there is nothing to read. A file that is binary, too large or unreadable is left out. */
  #followFile(name: string): Promise<void> | undefined {
    const path = join(this.workspace.root, name);
    const stats = orNothing(() => lstatSync(path));
    if (!stats?.isFile()) {
      this.#replace(name, undefined);
      return undefined;
    }
    const stamp = `${stats.mtimeMs} ${stats.ctimeMs} ${stats.size}`;
    if ((this.#onDisk.get(name)?.stamp ?? this.#unreadable.get(name)) === stamp) return undefined;
    return readRegularFile(path, name, stats.size)
      .then((file) => this.entryOf(name, file.text, { inBackground: true }))
      .catch(() => undefined)
      .then((entry) => {
        if (!entry) this.#unreadable.set(name, stamp);
        this.#replace(name, entry && this.#listed.has(name) ? { ...entry, stamp } : undefined);
      });
  }

  async #followBuffers(skipped: string | undefined): Promise<void> {
    const { editor, policy } = this.workspace;
    const unsaved = new Map<string, IndexedFile>();
    const pause = inSlices();
    for (const { path, text } of editor.buffers()) {
      await pause();
      const name = isAbsolute(path) ? policy.nameOf(path) : '';
      if (!this.#listed.has(name)) continue;
      const entry = name === skipped ? this.#unsaved.get(name) : await this.entryOf(name, text);
      if (entry && entry !== this.#onDisk.get(name)) unsaved.set(name, entry);
    }
    const isSame = [...unsaved].every(([name, entry]) => this.#unsaved.get(name) === entry);
    if (!isSame || unsaved.size !== this.#unsaved.size) [this.#unsaved, this.#table] = [unsaved, undefined];
  }

  async #dropSecrets(): Promise<void> {
    const { policy, root } = this.workspace;
    const [isSecret, pause] = [policy.secretTest(), inSlices()];
    for (const name of this.#listed) {
      if (isSecret(join(root, name)) && this.#listed.delete(name)) this.#replace(name, undefined);
      await pause();
    }
  }

  #replace(name: string, file: IndexedFile | undefined): void {
    if (!file && !this.#onDisk.has(name)) return;
    this.#put(name, file);
    this.#cache?.noteChange(name);
  }

  #put(name: string, file: IndexedFile | undefined): void {
    this.#counts.add(this.#onDisk.get(name)?.words, -1);
    this.#counts.add(file?.words, 1);
    if (file) this.#onDisk.set(name, file);
    else this.#onDisk.delete(name);
    this.#table = undefined;
  }
}
