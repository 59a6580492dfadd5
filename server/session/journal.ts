import { randomUUID } from 'node:crypto';
import type { Journal, SessionEvent } from '../core/events/index.ts';
import type { SessionLog } from './log.ts';

/** The main agent's journal for a new turn. An event is in the log before `emit` hears of it. */
export function openJournal(log: SessionLog, emit: (event: SessionEvent) => void): Journal {
  const turnId = randomUUID().slice(0, 8);
  const journalOf = (workerId: string | undefined): Journal => ({
    sessionId: log.header.sessionId,
    turnId,
    workerId,
    events: () => log.events.filter((event) => event.workerId === workerId),
    allEvents: () => log.events,
    record(body) {
      const event = { seq: log.nextSeq, turnId, time: Date.now(), ...(workerId && { workerId }), ...body };
      log.append(event);
      emit(event);
    },
    forWorker: journalOf,
  });
  return journalOf(undefined);
}
