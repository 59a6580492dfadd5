import { messageOf, UserError } from '../core/errors.ts';
import type { TurnStatus } from '../core/events/chat.ts';
import type { Host } from '../core/host.ts';
import { LIMITS } from '../core/limits.ts';
import { totalUsage, type Usage } from '../core/usage.ts';
import { openJournal } from '../session/journal.ts';
import { runMode } from './modes.ts';
import type { Projects } from './project.ts';
import type { Sessions } from './sessions.ts';
import type { Turn, TurnRequest } from './turn.ts';

export interface TurnResult {
  status: TurnStatus;
  text: string;
  /** A message for the user. */
  error?: string;
  usage: Usage;
}

/** Starts and stops turns. */
export class Chat {
  readonly #running = new Map<string, AbortController>();

  constructor(
    private readonly projects: Projects,
    private readonly sessions: Sessions,
  ) {}

  /** Throws only when the turn cannot start. `host` lets a front end show this turn in a place of its own. */
  async send(
    request: TurnRequest,
    cancelled: AbortSignal,
    host: Host = this.projects.host,
  ): Promise<TurnResult> {
    const { sessionId, text } = request;
    if (!text.trim()) throw new UserError('The message is empty.');
    if (text.length > LIMITS.messageChars.value)
      throw new UserError(`The message is longer than ${LIMITS.messageChars.value} characters.`);
    if (this.#running.has(sessionId))
      throw new UserError('This session is busy with another turn; wait for it, or stop it.');
    const stop = new AbortController();
    this.#running.set(sessionId, stop);
    try {
      return await this.#inSession(request, host, AbortSignal.any([cancelled, stop.signal]));
    } finally {
      this.#running.delete(sessionId);
    }
  }

  stop(sessionId: string): void {
    this.#running.get(sessionId)?.abort();
  }

  async #inSession(request: TurnRequest, host: Host, signal: AbortSignal): Promise<TurnResult> {
    const { sessionId, text, mode } = request;
    const { log, lock } = await this.sessions.store.open(sessionId);
    try {
      const journal = openJournal(log, (event) => host.emit(sessionId, event));
      const project = this.sessions.projectOf(log.header);
      journal.record({ type: 'user', text, mode });
      return await finish({
        request,
        project,
        host,
        journal,
        signal,
        sessionFolder: this.sessions.store.filesFolder(sessionId),
      });
    } finally {
      lock.release();
    }
  }
}

async function finish(turn: Turn): Promise<TurnResult> {
  const { journal, signal } = turn;
  const own = <Event extends { turnId: string }>(events: readonly Event[]): Event[] =>
    events.filter(({ turnId }) => turnId === journal.turnId);
  const outcome = await runMode(turn).catch((error: unknown): Omit<TurnResult, 'usage'> => {
    const text = own(journal.events())
      .map((event) => (event.type === 'text' ? event.text : ''))
      .join('');
    return signal.aborted
      ? { status: 'cancelled', text }
      : { status: 'error', text, error: messageOf(error) };
  });
  const usage = totalUsage(
    own(journal.allEvents()).flatMap((event) => (event.type === 'reply' ? event.usage : [])),
  );
  const { text: _, ...end } = outcome;
  journal.record({ type: 'turn-end', ...end, usage });
  return { ...outcome, usage };
}
