import { messageOf } from '../core/errors.ts';
import type { TurnStatus } from '../core/events/chat.ts';
import type { Run } from '../core/runs.ts';
import type { ContextUse, Usage } from '../core/usage.ts';
import type { SessionLog } from '../session/log.ts';
import { unfinishedTurn, usageOf } from '../session/turns.ts';
import type { History } from './history.ts';
import type { Turn, TurnRequest } from './turn.ts';

export interface TurnOutcome {
  status: TurnStatus;
  text: string;
  /** A message for the user. */
  error?: string;
}

export interface TurnResult extends TurnOutcome {
  usage: Usage;
  context?: ContextUse;
}

/** Records the end of a turn in its session and in the history. */
export function endTurn(turn: Turn, outcome: TurnOutcome, history: History): TurnResult {
  const { request, project, journal, host } = turn;
  const { sessionId, turnId } = journal;
  const { models } = project.shared;
  const events = journal.allEvents().filter((event) => event.turnId === turnId);
  const replies = events.filter((event) => event.type === 'reply');
  const last = replies.findLast((reply) => !reply.workerId);
  const error = outcome.error && models.redact(outcome.error);
  let end = { status: outcome.status, error, usage: usageOf(events), context: last?.context };
  try {
    journal.record({ type: 'turn-end', ...end });
  } catch (failure) {
    // The log cannot take it, but the front end must still hear that the turn is over.
    end = { ...end, status: 'error', error: messageOf(failure) };
    host.emit(sessionId, {
      seq: (events.at(-1)?.seq ?? 0) + 1,
      turnId,
      time: Date.now(),
      type: 'turn-end',
      ...end,
    });
  }
  const { context: _, ...figures } = end;
  const time = events[0]?.time ?? Date.now();
  history.record({
    ...figures,
    time,
    durationMs: Date.now() - time,
    mode: runModeOf(request),
    task: request.text,
    model: (last ?? replies[0] ?? events.find((event) => event.type === 'usage'))?.model ?? request.model,
    steps: events.filter(({ type }) => type === 'tool-result').length,
    sessionId,
    folder: project.root,
  });
  return { ...end, text: models.redact(outcome.text) };
}

/** Gives an end to a turn whose process died, so that no front end shows it as running for ever. */
export function closeUnfinishedTurn(log: SessionLog): void {
  const events = unfinishedTurn(log.events);
  const last = events.at(-1);
  if (!last) return;
  log.append({
    seq: log.nextSeq,
    turnId: last.turnId,
    time: last.time,
    type: 'turn-end',
    status: 'error',
    error: 'This turn was interrupted before it ended.',
    usage: usageOf(events),
  });
}

function runModeOf({ workflow, mode, orchestrate }: TurnRequest): Run['mode'] {
  if (workflow !== undefined) return 'workflow';
  return mode === 'ask' && !orchestrate ? 'chat' : 'agent';
}
