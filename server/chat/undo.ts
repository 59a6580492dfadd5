// Shows, undoes and redoes a turn's changes, and tells the session and the model.
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { Journal, SessionEvent } from '../core/events/index.ts';
import type { Host } from '../core/host.ts';
import { hashText, listOf } from '../core/text.ts';
import { isInside, realPathOf } from '../policy/real-path.ts';
import type { Project } from '../project/project.ts';
import { opensTurn, tell } from '../session/turns.ts';
import { CheckpointStore } from '../undo/checkpoint-store.ts';
import { recoverKilledCommands } from '../undo/command-watch.ts';
import { isAmong, UndoHistory, type UndoReport } from '../undo/history.ts';
import { ProjectStore } from '../undo/project-store.ts';
import { type FileDiff, turnDiff } from '../undo/turn-diff.ts';
import type { Chat } from './chat.ts';

const UNWATCHED = "llma could not watch that turn's commands, so it cannot restore what they changed.";

export interface TurnSelection {
  sessionId: string;
  /** A turn's id, or else its number in the session, from 1. */
  turnId?: string;
  /** Files or folders: absolute, or relative to the project. */
  paths?: readonly string[];
}

export type UndoResult = Pick<UndoReport, 'restored' | 'kept' | 'doubtful' | 'unrestorable' | 'unsaved'> & {
  message: string;
};

/** By default, the latest turn that changed files and has not been undone. */
export function undoTurn(chat: Chat, selection: TurnSelection, host: Host): Promise<UndoResult> {
  return withHistory(
    chat,
    selection,
    host,
    async ({ journal, history, store, events, wanted, paths, project }) => {
      const { createdAt } = chat.sessions.get(selection.sessionId).log.header;
      const spent = undoneByRelease(events);
      const changing = new Set(
        events.flatMap(({ type, turnId, time }) => (type === 'changes' && time >= createdAt ? turnId : [])),
      );
      const unwatched = new Set(
        events.flatMap((event) => (event.type === 'notice' && event.untracked ? event.turnId : [])),
      );
      const lacksData = (id: string): boolean => (changing.has(id) || unwatched.has(id)) && !store.has(id);
      const turnId = turnsIn(events, wanted).findLast(
        (id) => !spent.has(id) && (lacksData(id) || history.isOpen(id, paths)),
      );
      if (!turnId) return nothing(`There is nothing to undo ${placeOf(selection)}.`);
      if (lacksData(turnId) && changing.has(turnId))
        return nothing(
          `That turn can no longer be undone: its data is kept for ${project.settings().history.keepDays} days (history.keepDays).`,
        );
      if (lacksData(turnId)) {
        journal.record({ type: 'undo', undoneTurnId: turnId, restored: [], kept: [], remark: UNWATCHED });
        return nothing(UNWATCHED);
      }
      const report = await history.undo(turnId, paths);
      const { undoId, isOpen } = report;
      const result = resultOf(report, 'undo', unwatched.has(turnId));
      const { restored, kept, remark } = result;
      journal.record({
        type: 'undo',
        undoneTurnId: turnId,
        undoId,
        restored,
        kept,
        remark,
        ...(isOpen && { isPartial: true }),
      });
      const what = wanted || paths ? 'some of your changes' : 'your last changes';
      return finish(journal, report, result, `The user undid ${what}.`);
    },
  );
}

/** By default, the latest undo. */
export function redoTurn(chat: Chat, selection: TurnSelection, host: Host): Promise<UndoResult> {
  return withHistory(chat, selection, host, async ({ journal, history, wanted, paths }) => {
    const report = await history.redo(wanted, paths);
    if (!report) return nothing(`There is nothing to redo ${placeOf(selection)}.`);
    const result = resultOf(report, 'redo');
    const { restored, kept, remark } = result;
    journal.record({ type: 'redo', redoneTurnId: report.turnId, restored, kept, remark });
    return finish(
      journal,
      report,
      result,
      'The user took an undo back, so those changes of yours stand again.',
    );
  });
}

/**
 * For an editor that lets the user reject edits, and does not say so. Records those as undone, tells the model, and gives
 * the files' names. `told` remembers which other changes to edited files the model has heard of.
 */
export function noteRejections(
  chat: Chat,
  sessionId: string,
  host: Host,
  told: Set<string>,
): Promise<string[]> {
  return withHistory(chat, { sessionId }, host, async ({ journal, history, events, project }) => {
    const spent = undoneByRelease(events);
    for (const { turnId: redoneTurnId, restored } of await history.dropReturnedRejections()) {
      journal.record({ type: 'redo', redoneTurnId, restored, kept: [] });
      tell(journal, `Your edits to ${listOf(restored)} are there again.`);
    }
    const { reports, altered } = await history.adoptRejections(
      turnsIn(events, undefined).filter((id) => !spent.has(id)),
    );
    for (const { turnId: undoneTurnId, undoId, restored } of reports)
      journal.record({ type: 'undo', undoneTurnId, undoId, restored, kept: [], isPartial: true });
    const rejected = [...new Set(reports.flatMap(({ restored }) => restored))].sort();
    if (rejected.length > 0)
      tell(journal, `The user rejected your edits to ${listOf(rejected)}, so they are no longer there.`);
    const changed = [...altered].flatMap(([path, text]) => {
      const news = hashText(`${path}\0${text}`);
      if (told.has(news)) return [];
      told.add(news);
      return project.workspace.policy.nameOf(path);
    });
    if (changed.length > 0)
      tell(
        journal,
        `The user has changed ${listOf(changed)} since, and may have rejected some of your edits. Read before you rely on them.`,
      );
    return rejected;
  });
}

/** By default, of the latest turn that changed any of the files. It needs no lock, so it works during a turn. */
export async function turnChanges(
  chat: Chat,
  selection: TurnSelection,
): Promise<{ turnId?: string; files: FileDiff[] }> {
  const { sessionId } = selection;
  const { log } = await chat.sessions.open(sessionId);
  const project = chat.sessions.projectOf(sessionId);
  const events = inOrder([...log.withdrawn, ...log.joined]);
  const store = new CheckpointStore(chat.sessions.store.filesFolder(sessionId), project.root);
  const paths = pathsIn(project, selection);
  for (const turnId of turnsIn(events, turnNamed(selection, events, log.joined)).reverse()) {
    const steps = store.read(turnId).steps.filter(({ path }) => isAmong(path, paths));
    const files = await turnDiff(project.workspace.policy, steps);
    if (files.length > 0) return { turnId, files };
  }
  return { files: [] };
}

interface Opened {
  journal: Journal;
  project: Project;
  store: CheckpointStore;
  history: UndoHistory;
  events: SessionEvent[];
  wanted?: string;
  paths?: string[];
}

function withHistory<T>(
  chat: Chat,
  selection: TurnSelection,
  host: Host,
  work: (opened: Opened) => Promise<T>,
): Promise<T> {
  return chat.amend(selection.sessionId, host, async (journal, project) => {
    const { workspace, root, shared } = project;
    const events = inOrder([...journal.withdrawnEvents(), ...journal.allEvents()]);
    const store = new CheckpointStore(chat.sessions.store.filesFolder(selection.sessionId), root);
    const [wanted, paths] = [turnNamed(selection, events, journal.allEvents()), pathsIn(project, selection)];
    await recoverKilledCommands(workspace.policy, ProjectStore.of(shared.environment, root)).catch(
      () => undefined,
    );
    return work({
      journal,
      project,
      store,
      history: new UndoHistory(workspace, store),
      events,
      wanted,
      paths,
    });
  });
}

/** The model hears only of files that it may know of. A failure is thrown last, once what was done is in the log. */
function finish(
  journal: Journal,
  report: UndoReport,
  result: UndoResult & { remark?: string },
  news: string,
): UndoResult {
  const { remark: _, ...shown } = result;
  const left = report.kept.length > 0 ? ` Left ${listOf(report.kept)} alone.` : '';
  if (report.restored.length > 0) tell(journal, `${news} Restored ${listOf(report.restored)}.${left}`);
  if (report.failed.length > 0) throw new UserError(shown.message);
  return shown;
}

function resultOf(
  report: UndoReport,
  action: 'undo' | 'redo',
  wasUnwatched = false,
): UndoResult & { remark?: string } {
  const { restored, kept, doubtful, unrestorable, unsaved, failed, copies } = report;
  const causes = [...new Set(failed.map(({ cause }) => cause))].slice(0, 3);
  const remarks = [
    ...causes.map((cause) => {
      const names = failed.flatMap((file) => (file.cause === cause ? file.name : []));
      return `Could not restore ${listOf(names)}, because ${cause}.`;
    }),
    failed.length > 0 && `Mend that, and ${action} again to finish.`,
    kept.length > 0 && `Left ${listOf(kept)} alone, because of later changes to the same lines.`,
    copies.length > 0 && `What the undo replaced is in ${listOf(copies)}.`,
    doubtful.length > 0 &&
      `Kept what changed in ${listOf(doubtful)} while a command ran, since it may be someone else's work; name a file or a folder to undo it anyway.`,
    unrestorable.length > 0 &&
      `Cannot restore ${listOf(unrestorable)}: llma keeps no copy of ignored, secret or very large files.`,
    wasUnwatched && UNWATCHED,
    unsaved.length > 0 &&
      `Save ${listOf(unsaved)}: the editor has the restored text, but the disk does not yet.`,
  ];
  const remark = remarks.filter(Boolean).join(' ') || undefined;
  const done =
    restored.length > 0
      ? `Restored ${listOf(restored)}.`
      : remark
        ? ''
        : 'The files were already as they had been.';
  const message = [done, remark].filter(Boolean).join(' ');
  return {
    restored,
    kept: [...new Set([...kept, ...doubtful])].sort(),
    doubtful,
    unrestorable,
    unsaved,
    message,
    remark,
  };
}

function nothing(message: string): UndoResult {
  return { restored: [], kept: [], doubtful: [], unrestorable: [], unsaved: [], message };
}

function placeOf({ turnId, paths }: TurnSelection): string {
  return `${paths?.length ? `for ${listOf(paths)} ` : ''}in ${turnId ? 'that turn' : 'this session'}`;
}

/** Version 0.1.0 undid only whole turns, and kept no record but the event. */
function undoneByRelease(events: readonly SessionEvent[]): Set<string> {
  return new Set(
    events.flatMap((event) => (event.type === 'undo' && !event.undoId ? event.undoneTurnId : [])),
  );
}

function inOrder(events: SessionEvent[]): SessionEvent[] {
  return events.sort((a, b) => a.seq - b.seq);
}

function turnsIn(events: readonly SessionEvent[], wanted: string | undefined): string[] {
  return [...new Set(events.map(({ turnId }) => turnId))].filter((id) => id === (wanted ?? id));
}

function turnNamed(
  { turnId }: TurnSelection,
  all: readonly SessionEvent[],
  shown: readonly SessionEvent[],
): string | undefined {
  if (turnId === undefined || !/^\d{1,6}$/.test(turnId) || all.some((event) => event.turnId === turnId))
    return turnId;
  const turns = turnsIn(shown.filter(opensTurn), undefined);
  const found = turns[Number(turnId) - 1];
  if (found) return found;
  throw new UserError(`There is no turn ${turnId}; this session has ${turns.length}.`);
}

/** A link is meant itself, not its target. An empty list chooses nothing, so that it cannot undo everything. */
function pathsIn({ root }: Project, { paths }: TurnSelection): string[] | undefined {
  return paths?.map((given) => {
    const path = resolve(root, given);
    const real = realPathOf(path) === root ? root : join(realPathOf(dirname(path)), basename(path));
    if (given.trim() && isInside(root, real)) return real;
    throw new UserError(`"${given}" is not a file or a folder in ${root}.`);
  });
}
