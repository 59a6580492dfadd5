// Undo and redo for one session. Each undo records what it replaces, and redo takes that record back.
import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { StoredFile } from '../config/stored-file.ts';
import { orNothing, UserError } from '../core/errors.ts';
import { isInside } from '../policy/real-path.ts';
import { causeOf, readEntryState, sameState } from '../workspace/file-state.ts';
import { unsavedAmong } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type CheckpointStore, hashOf, isFolderStep, type UndoStep } from './checkpoint-store.ts';
import { emptiedAmong, findRejections, isBack, type Rejections, reversalOf } from './rejections.ts';
import { byPath, type Restoration, restore } from './restore.ts';

const SAVE_WAIT_MS = 5000;
const UNTOUCHED: Restoration = { restored: [], kept: [], failed: [], inEditorOnly: [] };

const undoRecord = z.object({
  /** Names the file of steps that this undo made. */
  id: z.string(),
  turnId: z.string(),
  /** Any other state than `done` was cut short, or still runs. */
  state: z.enum(['undoing', 'done', 'redoing']),
  /** The indexes of the turn's steps that it has taken back. */
  steps: z.array(z.number()),
  /** The paths that a redo of some files has brought back. */
  redone: z.array(z.string()).optional(),
  /** For an undo of a whole turn, how many steps the turn had. */
  through: z.number().optional(),
  /** The user did it in the editor. */
  isRejection: z.literal(true).optional(),
});
type UndoRecord = z.infer<typeof undoRecord>;

/** The lists hold names in the project. */
export interface UndoReport {
  undoId: string;
  turnId: string;
  restored: string[];
  /** Left as they are, because of later changes to the same lines. */
  kept: string[];
  /** Left as they are, because someone else may have changed them. */
  doubtful: string[];
  unrestorable: string[];
  /** Restored in the editor, and not yet on disk. */
  unsaved: string[];
  failed: { name: string; cause: string }[];
  /** Where the content is that a redo could not bring back. */
  copies: string[];
  /** Whether the turn still has steps that undo would take back. */
  isOpen: boolean;
}

export class UndoHistory {
  readonly #file: StoredFile<{ undos: UndoRecord[] }>;
  #undos: UndoRecord[];

  /** The caller holds the session's lock. */
  constructor(
    private readonly workspace: Workspace,
    private readonly store: CheckpointStore,
  ) {
    this.#file = new StoredFile(
      join(store.folder, 'undos.json'),
      1,
      z.object({ undos: z.array(undoRecord) }),
    );
    this.#undos = this.#file.read()?.undos ?? [];
  }

  /** Whether undo has anything to do or to say for this turn. `paths` are files or folders. */
  isOpen(turnId: string, paths?: readonly string[]): boolean {
    if (!this.store.has(turnId)) return false;
    const { steps, unrestorable } = this.store.read(turnId);
    const own = this.#undos.filter((undo) => undo.turnId === turnId);
    if (own.some(({ state }) => state !== 'done') && !paths) return true;
    const left = this.#left(turnId, steps).filter((step) => isAmong(step.path, paths));
    if (paths) return left.length > 0 || this.#among(unrestorable, paths).length > 0;
    if (own.some(({ through }) => through === steps.length)) return false;
    // An undo that follows a rejection means the same turn, and must not reach the one before.
    return own.every(({ isRejection }) => isRejection) || left.some((step) => !isFolderStep(step));
  }

  /** Naming `paths` is the user's word that doubtful changes to them are the turn's. */
  async undo(turnId: string, paths?: readonly string[]): Promise<UndoReport> {
    const { steps, unrestorable } = this.store.read(turnId);
    const left = this.#left(turnId, steps);
    const named = left.filter((step) => isAmong(step.path, paths) && (paths || !step.isDoubtful));
    const isAround = (step: UndoStep): boolean =>
      isFolderStep(step) &&
      !(step.before && step.after) &&
      named.some(({ path }) => isInside(step.path, path));
    const chosen = paths
      ? left.filter((step) => isAmong(step.path, paths) || isAround(step))
      : [...named, ...emptiedAmong(steps, left)];
    const cutShort = this.#undos.find((undo) => undo.turnId === turnId && undo.state !== 'done');
    const record: UndoRecord = {
      id: cutShort?.id ?? newUndoId(),
      turnId,
      state: 'undoing',
      steps: cutShort?.state === 'undoing' ? cutShort.steps : [],
    };
    await this.#save([...this.#undos.filter((undo) => undo !== cutShort), record]);

    const result = await this.#restoreOnce(chosen, 'Undo the turn', record.id, cutShort !== undefined);
    const [taken, restored] = [new Set(chosen), new Set(result.restored)];
    for (const [index, step] of steps.entries())
      if (taken.has(step) && restored.has(step.path)) record.steps.push(index);
    if (result.failed.length === 0) {
      record.state = 'done';
      if (!paths) record.through = steps.length;
    }
    await this.#save(this.#undos);
    const doubtful = paths ? [] : left.filter((step) => step.isDoubtful).map(({ path }) => path);
    const earlier = cutShort?.state === 'undoing' ? record.steps.flatMap((at) => steps[at]?.path ?? []) : [];
    return {
      ...(await this.#report(record, { ...result, restored: [...result.restored, ...earlier] })),
      doubtful: this.#names(doubtful),
      unrestorable: this.#among(unrestorable, paths),
    };
  }

  /** Takes back the last undo, or the last one of this turn or of these paths. Undefined when there is none. */
  async redo(turnId?: string, paths?: readonly string[]): Promise<UndoReport | undefined> {
    const record = this.#undos.findLast(
      (undo) => undo.turnId === (turnId ?? undo.turnId) && this.#madeBy(undo, paths).length > 0,
    );
    if (!record) return undefined;
    const made = this.#madeBy(record, paths);
    const { state } = record;
    record.state = 'redoing';
    await this.#save(this.#undos);

    const attempts = `${record.id}-redo`;
    const result = await this.#restoreOnce(made, 'Redo the turn', attempts, state === 'redoing');
    if (result.failed.length === 0) {
      record.state = state === 'undoing' ? state : 'done';
      await this.#release(record, paths);
    }
    const copies = made.flatMap(({ path, before }) =>
      result.kept.includes(path) && before && !before.isFolder ? join(this.store.blobs, hashOf(before)) : [],
    );
    return { ...(await this.#report(record, result)), copies };
  }

  /** Records as undone what the user has taken back in the editor. `turnIds` come oldest first, and the reports newest first. */
  async adoptRejections(
    turnIds: readonly string[],
  ): Promise<{ reports: UndoReport[]; altered: Rejections['altered'] }> {
    const turns = turnIds.map((turnId) => ({ turnId, steps: this.store.read(turnId).steps }));
    const { gone, altered } = findRejections(
      turns.map(({ turnId, steps }) => this.#left(turnId, steps).filter((step) => !step.isDoubtful)),
    );
    const reports: UndoReport[] = [];
    for (const { turnId, steps } of turns.reverse()) {
      const files = byPath(steps.filter((step) => gone.has(step)));
      if (files.size === 0) continue;
      const record: UndoRecord = { id: newUndoId(), turnId, state: 'done', steps: [], isRejection: true };
      for (const [path, own] of files) this.store.append(record.id, reversalOf(path, own));
      record.steps = steps.flatMap((step, index) => (gone.has(step) ? index : []));
      await this.#save([...this.#undos, record]);
      reports.push(await this.#report(record, { ...UNTOUCHED, restored: [...files.keys()] }));
    }
    return { reports, altered };
  }

  /** Forgets the rejections whose files have the edits again, as after `git stash pop`. It writes no file. */
  async dropReturnedRejections(): Promise<UndoReport[]> {
    const reports: UndoReport[] = [];
    for (const record of this.#undos.filter(({ isRejection }) => isRejection)) {
      const restored = this.#madeBy(record).flatMap((step) => (isBack(step) ? step.path : []));
      if (restored.length === 0) continue;
      await this.#release(record, restored);
      reports.push(await this.#report(record, { ...UNTOUCHED, restored }));
    }
    return reports;
  }

  /** The turn's steps at these paths stand again. */
  async #release(record: UndoRecord, paths: readonly string[] | undefined): Promise<void> {
    const { steps } = this.store.read(record.turnId);
    record.steps = record.steps.filter((at) => !isAmong(steps[at]?.path ?? '', paths));
    for (const undo of this.#undos) if (undo.turnId === record.turnId) undo.through = undefined;
    record.redone = [...(record.redone ?? []), ...this.#madeBy(record, paths).map(({ path }) => path)];
    const isSpent = !paths || (record.state === 'done' && this.#madeBy(record).every(isFolderStep));
    await this.#save(this.#undos.filter((undo) => undo !== record || !isSpent));
  }

  /** Each write is noted under `attempts` first, since a file that was merged with the user's edits would not merge a second time. */
  async #restoreOnce(
    steps: UndoStep[],
    label: string,
    attempts: string,
    wasCutShort: boolean,
  ): Promise<Restoration> {
    const earlier = wasCutShort && this.store.has(attempts) ? this.store.read(attempts).steps : [];
    const written = new Set(earlier.filter(isOnDisk).map(({ path }) => path));
    const toDo = steps.filter(({ path }) => !written.has(path));
    const result = await restore(this.workspace, toDo, label, (step) => this.store.append(attempts, step));
    result.restored.push(...steps.flatMap(({ path }) => (written.has(path) ? path : [])));
    return result;
  }

  #left(turnId: string, steps: readonly UndoStep[]): UndoStep[] {
    const own = this.#undos.filter((undo) => undo.turnId === turnId && undo.state !== 'redoing');
    const taken = new Set(own.flatMap((undo) => undo.steps));
    return steps.filter((_, index) => !taken.has(index));
  }

  /** What an undo wrote, and no redo has taken back. Of its attempts at one file, the last one counts. */
  #madeBy(undo: UndoRecord, paths?: readonly string[]): UndoStep[] {
    const attempts = this.store.read(undo.id).steps.filter(({ path }) => isAmong(path, paths));
    const made = [...new Map(attempts.map((step) => [`${step.by} ${step.path}`, step])).values()];
    return made.filter(({ path }) => !undo.redone?.includes(path));
  }

  async #report({ id, turnId }: UndoRecord, result: Restoration): Promise<UndoReport> {
    const { editor, policy } = this.workspace;
    const clean = result.inEditorOnly.flatMap(({ path, wasSaved }) => (wasSaved ? path : []));
    if (editor.canSave && clean.length > 0)
      await editor.save(clean, AbortSignal.timeout(SAVE_WAIT_MS)).catch(() => undefined);
    const unsaved = await unsavedAmong(result.inEditorOnly.flatMap(({ path }) => editor.buffer(path) ?? []));
    return {
      undoId: id,
      turnId,
      restored: this.#names(result.restored),
      kept: this.#names(result.kept),
      doubtful: [],
      unrestorable: [],
      unsaved: this.#names(unsaved.map(({ path }) => path)),
      failed: result.failed.map(({ path, cause }) => ({ name: policy.nameOf(path), cause })),
      copies: [],
      isOpen: this.isOpen(turnId),
    };
  }

  #names(paths: readonly string[]): string[] {
    return innermost(paths)
      .map((path) => this.workspace.policy.nameOf(path))
      .sort();
  }

  #among(names: string[], paths: readonly string[] | undefined): string[] {
    return names.filter((name) => isAmong(join(this.workspace.root, name), paths));
  }

  async #save(undos: UndoRecord[]): Promise<void> {
    this.#undos = undos;
    await this.#file.write({ undos }).catch((error: unknown) => {
      throw new UserError(
        `llma cannot write in ${this.store.folder}, because ${causeOf(error)}. Mend that, and run it again.`,
      );
    });
  }
}

/** Each once, and without a folder that holds another of them. */
export function innermost(paths: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const path of paths)
    for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  return [...new Set(paths)].filter((path) => !folders.has(path));
}

export function isAmong(path: string, paths: readonly string[] | undefined): boolean {
  return paths?.some((given) => isInside(given, path)) ?? true;
}

function newUndoId(): string {
  return `undo-${randomUUID().slice(0, 8)}`;
}

function isOnDisk({ by, path, after }: UndoStep): boolean {
  return by === 'command' && orNothing(() => sameState(readEntryState(path), after)) === true;
}
