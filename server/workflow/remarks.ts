import type { Journal } from '../core/events/index.ts';
import { Graph } from './graph.ts';
import { resultOf } from './run-context.ts';
import type { StoredRun } from './run-store.ts';

/** Keeps what the user wrote on resuming a run for the nodes that have yet to work, and says who gets it. */
export async function addRemark(journal: Journal, run: StoredRun, text: string | undefined): Promise<void> {
  const withdrawn = new Set(journal.withdrawnEvents().map(({ turnId }) => turnId));
  const remarks = (run.record.remarks ?? []).filter(({ turnId }) => !withdrawn.has(turnId));
  const readers = text === undefined ? [] : readersOf(run);
  if (text !== undefined && readers.length > 0)
    remarks.push({ turnId: journal.turnId, time: Date.now(), text });
  await run.update({ remarks });
  if (text === undefined) return;
  journal.record(
    readers.length > 0
      ? {
          type: 'notice',
          level: 'info',
          text: `The run goes on, and your message goes to ${readers.join(', ')}.`,
        }
      : {
          type: 'notice',
          level: 'warning',
          text: 'Your message was not used, because every agent of this run has finished. Answer the patch, then send it again.',
        },
  );
}

function readersOf(run: StoredRun): string[] {
  const graph = new Graph(run.record.workflow);
  const unfinished = graph.nodes.filter((node) => !resultOf({ run }, node));
  const sure = unfinished
    .filter(({ kind }) => ['planner', 'agent', 'reviewer'].includes(kind))
    .map(({ id }) => id);
  const repairers = new Set(unfinished.flatMap(({ onFailure }) => onFailure?.backTo ?? []));
  return [
    ...sure.map((id) => `"${id}"`),
    ...[...repairers].filter((id) => !sure.includes(id)).map((id) => `"${id}" if work is sent back to it`),
  ];
}
