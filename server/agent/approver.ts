import { randomUUID } from 'node:crypto';
import type { ApprovalAnswer, ApprovalRequest } from '../core/approval.ts';
import { Serial, unlessAborted } from '../core/async.ts';
import type { Journal } from '../core/events/index.ts';
import type { Host } from '../core/host.ts';

/** Puts a turn's questions to the user, one at a time, and logs each with its answer. */
export class Approver {
  readonly #oneAtATime = new Serial();

  constructor(private readonly host: Host) {}

  /** `isSettled` is looked at when this question's turn comes: an "always" before it may have answered it. */
  approve(
    journal: Journal,
    request: Omit<ApprovalRequest, 'approvalId'>,
    signal: AbortSignal,
    isSettled?: () => boolean,
  ): Promise<ApprovalAnswer> {
    return this.#inTurn(signal, async () => {
      if (isSettled?.()) return { decision: 'once' };
      const { sessionId, workerId } = journal;
      const approvalId = randomUUID();
      journal.record({ type: 'approval', approvalId, ...request });
      const answer = await this.host.approve({ sessionId, workerId, approvalId, ...request }, signal);
      signal.throwIfAborted();
      journal.record({ type: 'approval-result', approvalId, ...answer });
      return answer;
    });
  }

  ask(
    journal: Journal,
    question: { question: string; options?: string[] },
    signal: AbortSignal,
  ): Promise<string | null> {
    return this.#inTurn(signal, async () => {
      const { sessionId, workerId } = journal;
      const questionId = randomUUID();
      journal.record({ type: 'question', questionId, ...question });
      const answer = await this.host.ask({ sessionId, workerId, questionId, ...question }, signal);
      signal.throwIfAborted();
      journal.record({ type: 'answer', questionId, answer });
      return answer;
    });
  }

  #inTurn<T>(signal: AbortSignal, ask: () => Promise<T>): Promise<T> {
    const asked = this.#oneAtATime.run(() => {
      signal.throwIfAborted();
      return unlessAborted(ask(), signal);
    });
    return unlessAborted(asked, signal);
  }
}
