// Records one turn's changes, so that they can be shown and undone.
import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { delayed, Serial, unlessAborted } from '../core/async.ts';
import { type ChangeSet, changeToText, type FileChange, textAfter } from '../core/change-set.ts';
import { UserError } from '../core/errors.ts';
import type { Journal } from '../core/events/index.ts';
import type { OpenBuffer } from '../core/host.ts';
import { withLineEnding } from '../core/text.ts';
import { isCache } from '../undo/caches.ts';
import { type CheckpointStore, isFolderStep, type UndoStep } from '../undo/checkpoint-store.ts';
import { CommandWatch, recoverKilledCommands } from '../undo/command-watch.ts';
import { innermost } from '../undo/history.ts';
import { ProjectStore, type Scans } from '../undo/project-store.ts';
import { restore } from '../undo/restore.ts';
import { enrol, expireUndoData } from '../undo/retention.ts';
import { textOf, textState } from '../undo/take-back.ts';
import {
  causeOf,
  type DiskChange,
  type FileState,
  folderState,
  missingFolders,
  readFileState,
  sameState,
} from '../workspace/file-state.ts';
import { unsavedAmong } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { applyChangeSet } from '../workspace/write.ts';
import { NetChanges } from './net-changes.ts';

export interface Watched {
  /** The command line, from which llma tells what is the command's own work. */
  line?: string;
  /** It cannot change the project, so nothing is watched. */
  isReadOnly?: boolean;
}

/** How an agent's changes reach a workspace. */
export interface ChangeTracker {
  write(changeSet: ChangeSet, signal: AbortSignal): Promise<void>;
  /** Runs what may change files behind llma's back: a command, or an MCP tool. */
  watch<T>(work: () => Promise<T>, signal: AbortSignal, watched?: Watched): Promise<T>;
}

/** A turn's commands that run at the same time share one watch, since their changes are undone together. */
interface SharedWatch {
  watch: CommandWatch;
  /** False when the project could not be scanned. */
  begun: Promise<boolean>;
  users: number;
  usersSaves: Map<string, FileState>;
  stopListening?: () => void;
}

/** An editor that reloads changed files gets this long to do so before llma updates the buffer itself. */
const RELOAD_WAIT_MS = 600;
/** An editor with no plugin asks its user to save, and a revert must not wait for ever. */
const SAVE_WAIT_MS = 30_000;
/** After a stop, a write that is under way gets this long to finish, so that the turn still reports it. */
const STOPPED_WRITE_WAIT_MS = 2000;

export class Checkpoint implements ChangeTracker {
  /** Orders the records. No command runs inside it. */
  readonly #oneAtATime = new Serial();
  readonly #net = new NetChanges((path) => this.workspace.policy.nameOf(path));
  /** The edited files whose buffers have had to be on disk for a command. */
  readonly #saved = new Set<string>();
  /** The folders that each edit had to make. */
  readonly #folders = new WeakMap<FileChange, UndoStep[]>();
  /** What the editor made of each edit as it saved it. */
  readonly #formatted = new WeakMap<FileChange, FileState>();
  #shared: SharedWatch | undefined;
  #hasWarned = false;
  #isEnrolled = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly journal: Journal,
    private readonly store: CheckpointStore,
    private readonly keepDays: number,
    private readonly scans: Scans = ProjectStore.of(workspace.policy.environment, workspace.root),
  ) {}

  write(changeSet: ChangeSet, signal?: AbortSignal, fromPatch?: true): Promise<void> {
    return this.#oneAtATime.run(async () => {
      await this.#enrol();
      const written = applyChangeSet(this.workspace, changeSet, {
        recordUndo: async (change) => {
          const folders = change.base.text === null ? foldersFor(change.base.path) : [];
          this.#folders.set(change, folders);
          for (const step of [...folders, stepOf(change)]) this.store.append(this.journal.turnId, step);
        },
      });
      await (signal ? unlessAborted(written, delayed(signal, STOPPED_WRITE_WAIT_MS)) : written);
      for (const change of changeSet.files) {
        this.#net.add(stepOf(change));
        this.#keepFormatting(change);
      }
      this.#announce(
        'edit',
        changeSet.files.map(({ base }) => base.path),
        fromPatch,
      );
    });
  }

  /**
   * Takes back a change set that `write` applied in this turn, as undo would. Throws when it had to keep a file.
   * `signal` ends only the wait for the editor to save.
   */
  revert({ files }: ChangeSet, signal?: AbortSignal): Promise<void> {
    return this.#oneAtATime.run(async () => {
      const asSaved = (change: FileChange): UndoStep => {
        const step = stepOf(change);
        return { ...step, after: this.#formatted.get(change) ?? step.after };
      };
      const steps = files.flatMap((change) => [...(this.#folders.get(change) ?? []), asSaved(change)]);
      const { restored, failed } = await restore(this.workspace, steps, 'Take the edit back', (step) =>
        this.store.append(this.journal.turnId, step),
      );
      const reverted = files.filter(({ base }) => restored.includes(base.path));
      // What others have changed meanwhile is no change of this turn's.
      for (const step of reverted.map(asSaved))
        this.#net.add({ ...step, before: step.after, after: step.before });
      this.#announce(
        'edit',
        reverted.map(({ base }) => base.path),
      );
      await this.#saveReverted(reverted, signal);
      const kept = files.filter((change) => !reverted.includes(change)).map(({ base }) => base.name);
      const cause = failed[0]?.cause ?? 'of later changes';
      if (kept.length > 0)
        throw new UserError(`The edit to ${kept.join(', ')} could not be taken back, because ${cause}.`);
    });
  }

  async watch<T>(
    work: () => Promise<T>,
    signal: AbortSignal,
    { line, isReadOnly }: Watched = {},
  ): Promise<T> {
    const shared = await this.#oneAtATime.run(async () => {
      await this.#saveAgentEdits(signal);
      return isReadOnly ? undefined : this.#join(line);
    });
    if (!shared) return work();
    let hasRun = false;
    try {
      await unlessAborted(shared.begun, signal);
      hasRun = true;
      return await work();
    } finally {
      if (--shared.users === 0) {
        this.#shared = undefined;
        // A stop does not wait for a first copy of the project.
        if (hasRun) await this.#oneAtATime.run(() => this.#recordChanges(shared, signal));
        else void this.#abandon(shared);
      }
    }
  }

  /** For a workflow's patch: records changes that are about to be made on disk, so that undo finds them after a kill. */
  async record(changes: readonly DiskChange[]): Promise<void> {
    await this.#enrol();
    for (const change of changes) this.#keep({ by: 'command', ...change });
    this.#announce(
      'command',
      changes.flatMap((change) => (isFolderStep(change) ? [] : change.path)),
      true,
    );
  }

  close(): Promise<void> {
    return this.#oneAtATime.run(async () => {
      const { root, policy } = this.workspace;
      await expireUndoData(policy.environment, { root, keepDays: this.keepDays }).catch(() => undefined);
    });
  }

  async #enrol(): Promise<void> {
    if (this.#isEnrolled) return;
    const { root, policy } = this.workspace;
    await enrol(policy.environment, root, this.store.sessionFolder, this.keepDays);
    this.#isEnrolled = true;
    // Before anything else changes, or this turn's work would be laid to the killed command.
    await recoverKilledCommands(policy, this.scans).catch(() => undefined);
  }

  #keep(step: UndoStep): void {
    this.store.append(this.journal.turnId, step);
    if (!isFolderStep(step)) this.#net.add(step);
  }

  /** An editor that saves each edit at once may format it. Undo would take that for the user's work, and keep the file. */
  #keepFormatting(change: FileChange): void {
    const { editor } = this.workspace;
    const { path, after: before } = stepOf(change);
    const text = editor.refresh && editor.buffer(path)?.text;
    if (text === undefined || text === textAfter(change)) return;
    this.#formatted.set(change, textState(text));
    this.#keep({ by: 'edit', path, before, after: textState(text) });
  }

  #announce(by: UndoStep['by'], paths: string[], fromPatch?: true): void {
    if (paths.length > 0)
      this.journal.record({
        type: 'changes',
        by,
        paths,
        net: this.#net.report(),
        ...(fromPatch && { fromPatch }),
      });
  }

  /** A buffer that was saved for a command has left the edit on disk, where reverting the buffer does not reach. */
  async #saveReverted(reverted: FileChange[], signal: AbortSignal | undefined): Promise<void> {
    const { editor } = this.workspace;
    const unsaved = await unsavedAmong(
      reverted.flatMap(({ base }) => (base.text !== null && editor.buffer(base.path)) || []),
    );
    const paths = unsaved.map(({ path }) => path).filter((path) => this.#saved.has(path));
    if (paths.length === 0) return;
    const patience = AbortSignal.any([AbortSignal.timeout(SAVE_WAIT_MS), ...(signal ? [signal] : [])]);
    await editor.save(paths, patience).catch(() =>
      this.journal.record({
        type: 'notice',
        level: 'warning',
        text: `Save ${this.#names(paths)}: the disk still holds an edit that was taken back in the editor.`,
      }),
    );
  }

  #names(paths: readonly string[]): string {
    return paths.map((path) => this.workspace.policy.nameOf(path)).join(', ');
  }

  /** Only buffers that the agent has edited: the user's other unsaved work is theirs to save. */
  async #saveAgentEdits(signal: AbortSignal): Promise<void> {
    const { editor } = this.workspace;
    const edited = new Set(
      [...this.journal.withdrawnEvents(), ...this.journal.allEvents()].flatMap((event) =>
        event.type === 'changes' && event.by === 'edit' ? event.paths : [],
      ),
    );
    for (const path of edited) this.#saved.add(path);
    const paths = (await unsavedAmong(editor.buffers().filter(({ path }) => edited.has(path)))).map(
      ({ path }) => path,
    );
    if (paths.length === 0) return;
    this.journal.record({
      type: 'notice',
      level: 'info',
      text: editor.canSave
        ? `Saving ${this.#names(paths)} for the next step.`
        : `The next step needs ${this.#names(paths)} saved.`,
    });
    await editor.save(paths, signal);
  }

  #join(line: string | undefined): SharedWatch {
    const { policy, editor } = this.workspace;
    if (!this.#shared) {
      const watch = new CommandWatch({
        policy,
        scans: this.scans,
        store: this.store,
        turnId: this.journal.turnId,
      });
      const usersSaves = new Map<string, FileState>();
      const stopListening = editor.onSave?.((saved) => {
        const state = stateIfSaved(saved);
        if (state) usersSaves.set(saved.path, state);
      });
      const begun = this.#orWarn(async () => {
        if (policy.holdsHome) throw new UserError('the project holds your whole home folder');
        await this.#enrol();
        await watch.begin();
      });
      this.#shared = { watch, begun, users: 0, usersSaves, stopListening };
    }
    this.#shared.users++;
    this.#shared.watch.lines.push(line);
    return this.#shared;
  }

  async #abandon({ watch, begun, stopListening }: SharedWatch): Promise<void> {
    stopListening?.();
    if (await begun.catch(() => false)) await watch.finish().catch(() => undefined);
  }

  /** What the user saved meanwhile is theirs: only what came after it is the command's. */
  async #recordChanges(
    { watch, begun, usersSaves, stopListening }: SharedWatch,
    signal: AbortSignal,
  ): Promise<void> {
    const own: UndoStep[] = [];
    if (await begun)
      await this.#orWarn(() =>
        watch.finish(({ isForeign, ...found }) => {
          const saved = usersSaves.get(found.path);
          if (saved && sameState(saved, found.after)) return;
          const step = { ...found, before: saved ?? found.before };
          if (isForeign) return this.store.append(this.journal.turnId, step);
          this.#keep(step);
          own.push(step);
        }),
      );
    stopListening?.();
    const alone = new Set(innermost(own.map(({ path }) => path)));
    this.#announce(
      'command',
      own.flatMap((step) =>
        !isFolderStep(step) || (alone.has(step.path) && !isCache(step.path)) ? step.path : [],
      ),
    );
    const open = signal.aborted ? [] : own.filter(({ path }) => this.workspace.editor.buffer(path));
    await Promise.all(open.map((change) => this.#refreshBuffer(change).catch(() => undefined)));
  }

  /** A stale buffer would feed the agent old text, and the next save would undo the command. */
  async #refreshBuffer({ path, ...states }: DiskChange): Promise<void> {
    const [before, after] = [states.before, states.after].map((state) => textOf(state, 'command'));
    const isStale = (): boolean => this.workspace.editor.buffer(path)?.text === before;
    if (before === undefined || after === undefined || before === after) return;
    for (const deadline = Date.now() + RELOAD_WAIT_MS; isStale() && Date.now() < deadline; ) await sleep(20);
    if (isStale())
      await applyChangeSet(this.workspace, {
        label: 'Reload',
        files: [changeToText(await this.workspace.read(path), after)],
      });
  }

  /** A checkpoint that cannot be made is announced, and does not stop the work. */
  async #orWarn(work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      const text = `What commands change in this turn cannot be undone: ${causeOf(error)}.`;
      if (!this.#hasWarned) this.journal.record({ type: 'notice', level: 'warning', text, untracked: true });
      this.#hasWarned = true;
      return false;
    }
  }
}

function stepOf(change: FileChange): UndoStep {
  const { path, text } = change.base;
  return { by: 'edit', path, before: textState(text), after: textState(textAfter(change)) };
}

function foldersFor(file: string): UndoStep[] {
  const missing = isAbsolute(file) ? missingFolders(file) : [];
  return missing.map((path) => ({ by: 'command', path, before: null, after: folderState(0o755) }));
}

/** Undefined when a command has changed the file again before the news of the save arrived. */
function stateIfSaved({ path, text }: OpenBuffer): FileState | undefined {
  const state = readFileState(path);
  const onDisk = state && textOf(state, 'command');
  // Editors add or drop a final newline as they save.
  const plain = (content: string): string => withLineEnding(content, '\n').trimEnd();
  return typeof onDisk === 'string' && plain(onDisk) === plain(text) ? state : undefined;
}
