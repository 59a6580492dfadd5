import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Environment } from '../config/environment.ts';
import { UserError } from '../core/errors.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { type FileState, readFileState, sameState } from './file-state.ts';
import { listFiles } from './search.ts';
import type { Workspace } from './workspace.ts';

export interface DiskChange {
  path: string;
  before: FileState;
  after: FileState;
}

interface Copy {
  stamp: string;
  inode: number;
  /** Absent for a file that cannot be kept. */
  kept?: { offset: number; length: number; mode: number | 'link' };
}

/** File times are coarse, so a file this fresh may change again and keep its times. */
const RECENT_MS = 2000;
const SLICE_MS = 4;

/**
 * A copy of the workspace's files, so that what a command changed can be told and taken back. It needs no git.
 * The copies share one file with no name, which is gone however llma ends.
 */
export class Baseline {
  readonly #pack: number;
  readonly #copies = new Map<string, Copy>();
  #size = 0;
  #takenAt = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly environment: Environment,
    folder: string,
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const path = join(folder, `${randomUUID()}.pack`);
    this.#pack = openSync(path, 'w+', 0o600);
    rmSync(path);
  }

  /** Takes in whatever has changed so far. */
  async update(signal: AbortSignal): Promise<void> {
    await this.#forEachChanged(signal, (path, stats) => {
      const state = readFileState(path);
      if (!stats) this.#copies.delete(path);
      else
        this.#copies.set(path, {
          stamp: Date.now() - stats.ctimeMs < RECENT_MS ? '' : stampOf(stats),
          inode: stats.ino,
          kept: state ? this.#keep(state) : undefined,
        });
    });
    // By the file system's clock, which is the one that stamps the files.
    this.#keep({ bytes: Buffer.alloc(1), mode: 0 });
    this.#takenAt = fstatSync(this.#pack).mtimeMs;
  }

  /** Reports each change since `update`, one at a time, so that memory stays bounded. */
  async forEachChange(report: (change: DiskChange) => void): Promise<void> {
    const inodes = new Set([...this.#copies.values()].map(({ inode }) => inode));
    await this.#forEachChanged(new AbortController().signal, (path, stats) => {
      const copy = this.#copies.get(path);
      // A file that was there all along shows up when the ignore rules change. Undo must not delete it.
      const isOld =
        stats &&
        (stats.ctimeMs < this.#takenAt ||
          (stats.birthtimeMs > 0 && stats.birthtimeMs < this.#takenAt && !inodes.has(stats.ino)));
      if (copy ? !copy.kept : isOld) return;
      const before = copy?.kept ? this.#stateOf(copy.kept) : null;
      const after = stats?.isDirectory() ? null : readFileState(path);
      if (after !== undefined && !sameState(before, after)) report({ path, before, after });
    });
  }

  close(): void {
    closeSync(this.#pack);
  }

  async #forEachChanged(
    signal: AbortSignal,
    visit: (path: string, stats: Stats | undefined) => void,
  ): Promise<void> {
    const files = (await listFiles(this.workspace, this.environment, { signal })).map((name) =>
      join(this.workspace.root, name),
    );
    let sliceEnd = 0;
    for (const path of this.#candidates(files)) {
      if (performance.now() > sliceEnd) {
        await yieldToEvents(undefined, { signal });
        sliceEnd = performance.now() + SLICE_MS;
      }
      const stats = path === undefined ? undefined : statsOf(path);
      if (path !== undefined && this.#copies.get(path)?.stamp !== (stats && stampOf(stats)))
        visit(path, stats);
    }
  }

  /** Also yields undefined after reading a folder, to let the caller pause. ripgrep lists no links, so they are added. */
  *#candidates(files: string[]): Generator<string | undefined> {
    const paths = new Set([...this.#copies.keys(), ...files]);
    for (const folder of new Set([this.workspace.root, ...files.map((file) => dirname(file))])) {
      for (const link of linksIn(folder)) paths.add(link);
      yield undefined;
    }
    yield* paths;
  }

  #keep({ bytes, mode }: NonNullable<FileState>): Copy['kept'] {
    if (this.#size + bytes.length > LIMITS.checkpointBytes.value) {
      throw new UserError(
        `the workspace holds more than ${formatBytes(LIMITS.checkpointBytes.value)} of files that are not ignored`,
      );
    }
    writeFileSync(this.#pack, bytes);
    this.#size += bytes.length;
    return { offset: this.#size - bytes.length, length: bytes.length, mode };
  }

  #stateOf({ offset, length, mode }: NonNullable<Copy['kept']>): FileState {
    const bytes = Buffer.alloc(length);
    readSync(this.#pack, bytes, 0, length, offset);
    return { bytes, mode };
  }
}

function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function linksIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
      entry.isSymbolicLink() ? join(folder, entry.name) : [],
    );
  } catch {
    return [];
  }
}
