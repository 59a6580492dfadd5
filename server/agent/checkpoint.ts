import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../config/environment.ts';
import { Serial } from '../core/async.ts';
import { type ChangeSet, changeToText, textAfter } from '../core/change-set.ts';
import { messageOf } from '../core/errors.ts';
import type { Journal } from '../core/events/index.ts';
import type { OpenBuffer } from '../core/host.ts';
import { withLineEnding } from '../core/text.ts';
import type { CheckpointStore } from '../session/checkpoint-store.ts';
import { Baseline, type DiskChange } from '../workspace/baseline.ts';
import { type FileState, readFileState, sameState } from '../workspace/file-state.ts';
import { unsavedAmong } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { applyChangeSet } from '../workspace/write.ts';
import { textOf } from './undo.ts';

/** How an agent's changes reach a workspace. */
export interface ChangeTracker {
  write(changeSet: ChangeSet): Promise<void>;
  /** Runs what may change files behind llma's back: a command, or an MCP tool. */
  watch<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T>;
}

/** An editor that reloads changed files gets this long to do so before llma updates the buffer itself. */
const RELOAD_WAIT_MS = 600;

/** Records one turn's changes for undo. They happen one at a time, so each is credited to the right step. */
export class Checkpoint implements ChangeTracker {
  readonly #oneAtATime = new Serial();
  #baseline: Baseline | 'failed' | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly journal: Journal,
    private readonly store: CheckpointStore,
    private readonly environment: Environment,
  ) {}

  write(changeSet: ChangeSet): Promise<void> {
    const asState = (text: string | null): FileState =>
      text === null ? null : { bytes: Buffer.from(text), mode: 0 };
    return this.#oneAtATime.run(async () => {
      await applyChangeSet(this.workspace, changeSet, {
        recordUndo: async (change) => {
          const { path, text } = change.base;
          this.store.append(this.journal.turnId, {
            by: 'edit',
            path,
            before: asState(text),
            after: asState(textAfter(change)),
          });
        },
      });
      this.journal.record({
        type: 'changes',
        by: 'edit',
        paths: changeSet.files.map(({ base }) => base.path),
      });
    });
  }

  watch<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#oneAtATime.run(async () => {
      await this.#saveAgentEdits(signal);
      const usersSaves = new Map<string, FileState>();
      const stopListening = this.workspace.editor.onSave?.((saved) => {
        const state = stateIfSaved(saved);
        if (state) usersSaves.set(saved.path, state);
      });
      try {
        await this.#withBaseline(signal, (baseline) => baseline.update(signal));
        return await work().finally(() => this.#recordCommandChanges(usersSaves, signal));
      } finally {
        stopListening?.();
      }
    });
  }

  /** For changes that were made on disk, not as text. */
  record(changes: readonly DiskChange[]): void {
    for (const change of changes) this.store.append(this.journal.turnId, { by: 'command', ...change });
    if (changes.length > 0)
      this.journal.record({ type: 'changes', by: 'command', paths: changes.map(({ path }) => path) });
  }

  close(): Promise<void> {
    return this.#oneAtATime.run(async () => this.#dropBaseline());
  }

  /** Only buffers that the agent has edited: the user's other unsaved work is theirs to save. */
  async #saveAgentEdits(signal: AbortSignal): Promise<void> {
    const { editor, policy } = this.workspace;
    const edited = new Set(
      [...this.journal.withdrawnEvents(), ...this.journal.allEvents()].flatMap((event) =>
        event.type === 'changes' && event.by === 'edit' ? event.paths : [],
      ),
    );
    const paths = (await unsavedAmong(editor.buffers().filter(({ path }) => edited.has(path)))).map(
      ({ path }) => path,
    );
    if (paths.length === 0) return;
    this.journal.record({
      type: 'notice',
      level: 'info',
      text: `The next step needs ${paths.map((path) => policy.nameOf(path)).join(', ')} saved.`,
    });
    await editor.save(paths, signal);
  }

  /** What the user saved meanwhile is theirs: only what came after it is the command's. */
  async #recordCommandChanges(
    usersSaves: ReadonlyMap<string, FileState>,
    signal: AbortSignal,
  ): Promise<void> {
    const paths: string[] = [];
    const open: DiskChange[] = [];
    await this.#withBaseline(undefined, (baseline) =>
      baseline.forEachChange((found) => {
        const change = { ...found, before: usersSaves.get(found.path) ?? found.before };
        if (sameState(change.before, change.after)) return;
        this.store.append(this.journal.turnId, { by: 'command', ...change });
        paths.push(change.path);
        if (this.workspace.editor.buffer(change.path)) open.push(change);
      }),
    );
    if (paths.length > 0) this.journal.record({ type: 'changes', by: 'command', paths });
    if (!signal.aborted)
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
  async #withBaseline(
    signal: AbortSignal | undefined,
    use: (baseline: Baseline) => Promise<void>,
  ): Promise<void> {
    if (this.#baseline === 'failed') return;
    try {
      this.#baseline ??= new Baseline(this.workspace, this.environment, this.store.folder);
      await use(this.#baseline);
    } catch (error) {
      signal?.throwIfAborted();
      this.#dropBaseline();
      this.journal.record({
        type: 'notice',
        level: 'warning',
        text: `What commands change in this turn cannot be undone: ${messageOf(error)}.`,
      });
    }
  }

  #dropBaseline(): void {
    if (this.#baseline instanceof Baseline) this.#baseline.close();
    this.#baseline = 'failed';
  }
}

/** Undefined when a command has changed the file again before the news of the save arrived. */
function stateIfSaved({ path, text }: OpenBuffer): FileState | undefined {
  const state = readFileState(path);
  const onDisk = state && textOf(state, 'command');
  // Editors add or drop a final newline as they save.
  const plain = (content: string): string => withLineEnding(content, '\n').trimEnd();
  return typeof onDisk === 'string' && plain(onDisk) === plain(text) ? state : undefined;
}
