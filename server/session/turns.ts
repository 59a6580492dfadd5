import type { EventOf, SessionEvent } from '../core/events/index.ts';
import { totalUsage, type Usage } from '../core/usage.ts';

/** A message that the user typed, as opposed to a worker's task or a note from llma. */
export function isTyped(event: SessionEvent): event is EventOf<'user'> & { origin: undefined } {
  return event.type === 'user' && !event.workerId && !event.origin;
}

export function usageOf(events: readonly SessionEvent[]): Usage {
  return totalUsage(
    events.flatMap((event) => (event.type === 'reply' || event.type === 'usage' ? event.usage : [])),
  );
}

/** What is known to have been paid for these events, and for those that a retry withdrew. */
export function spentUsd(events: readonly SessionEvent[]): number {
  return events.reduce((total, event) => {
    if (event.type === 'rewind') return total + event.withdrawnUsd;
    return event.type === 'reply' || event.type === 'usage' ? total + (event.usage.costUsd ?? 0) : total;
  }, 0);
}

/** The events of the last turn, if its process died before the turn ended. */
export function unfinishedTurn(events: readonly SessionEvent[]): SessionEvent[] {
  const turnId = events.findLast(isTyped)?.turnId;
  const turn = events.filter((event) => event.turnId === turnId);
  return turn.some((event) => event.type === 'turn-end' && !event.workerId) ? [] : turn;
}
