import {
  type ApprovalAnswer,
  type ApprovalRequest,
  type Question,
  answerFrom,
} from '../../../core/approval.ts';
import { unlessAborted } from '../../../core/async.ts';
import { UserError } from '../../../core/errors.ts';
import type { Asker, Host } from '../../../core/host.ts';
import { oneLine } from '../../../core/text.ts';
import { approvalText, plainText } from '../transcript.ts';
import type { PageContent } from './page.ts';
import type { PageAction, PageCommand } from './page-kind.ts';

type Waiting =
  | { kind: 'approval'; request: ApprovalRequest & Asker; settle(answer: ApprovalAnswer): void }
  | { kind: 'question'; question: Question; settle(answer: string | null): void };

const DECISIONS = {
  'llma.page.approve': 'once',
  'llma.page.always': 'always',
  'llma.page.deny': 'deny',
} as const;

/** Holds a turn's approval or question until the user settles it on the chat page. */
export class PageQuestions {
  #waiting: Waiting | undefined;

  /** `announce` gets one line about a new question. */
  constructor(private readonly announce: (line: string) => void) {}

  hostOver(host: Host, emit: Host['emit']): Host {
    return {
      ...host,
      emit,
      approve: (request, signal) => this.#wait((settle) => ({ kind: 'approval', request, settle }), signal),
      ask: (question, signal) => this.#wait((settle) => ({ kind: 'question', question, settle }), signal),
    };
  }

  get attention(): PageContent['attention'] {
    const waiting = this.#waiting;
    if (!waiting) return undefined;
    if (waiting.kind === 'approval') {
      const revise = waiting.request.kind === 'plan' ? '; or type a change, then Send' : '';
      return {
        text: approvalText(waiting.request),
        message: `Approve or Deny, in the code actions${revise}`,
      };
    }
    const text = plainText(`**Question:** ${waiting.question.question}`).trimEnd();
    return { text, message: 'Type your answer below, then Send' };
  }

  actions(hasDraft: boolean): PageAction[] {
    const waiting = this.#waiting;
    if (!waiting) return [];
    if (waiting.kind === 'question') {
      const { questionId: id, options = [] } = waiting.question;
      const offered = options.map(
        (option, index): PageAction => ({
          title: `Answer: ${oneLine(option, 60)}`,
          command: 'llma.page.send',
          id: `${id}#${index}`,
        }),
      );
      const typed: PageAction = { title: 'Send the answer', command: 'llma.page.send', id };
      return [typed, ...offered, { title: 'Give no answer', command: 'llma.page.deny', id }];
    }
    const { approvalId: id, title, always, kind } = waiting.request;
    const withDraft =
      kind === 'plan' ? 'Revise the plan as I typed' : 'Deny, with what I typed as the reason';
    return [
      { title: hasDraft ? withDraft : 'Deny', command: 'llma.page.deny', id },
      { title: `Approve: ${oneLine(title, 60)}`, command: 'llma.page.approve', id },
      ...(always
        ? [{ title: `Always allow ${oneLine(always, 60)}`, command: 'llma.page.always' as const, id }]
        : []),
    ];
  }

  /** Says whether `draft` was used. Sending text while an approval waits denies it, with that text as the reason. */
  settle(command: PageCommand, draft: string, about: string | undefined): boolean {
    const waiting = this.#waiting;
    const [id, option] = about?.split('#') ?? [];
    const waitingId =
      waiting?.kind === 'approval' ? waiting.request.approvalId : waiting?.question.questionId;
    if (!waiting || (id ?? waitingId) !== waitingId)
      throw new UserError(
        waiting
          ? 'That is not waiting any more; read the new question.'
          : 'Nothing is waiting for an answer.',
      );
    const sends = command === 'llma.page.send';
    if (sends && !draft && option === undefined) throw new UserError(`${this.attention?.message}.`);
    if (waiting.kind === 'approval') {
      const decision = command in DECISIONS ? DECISIONS[command as keyof typeof DECISIONS] : 'deny';
      const feedback = decision === 'deny' && draft ? draft : undefined;
      this.#waiting = undefined;
      waiting.settle({ decision, feedback });
      return feedback !== undefined;
    }
    if (!sends && command !== 'llma.page.deny') throw new UserError('Type your answer, then Send.');
    const { options } = waiting.question;
    const picked = option === undefined ? answerFrom(draft, options) : options?.[Number(option)];
    this.#waiting = undefined;
    waiting.settle(sends ? (picked ?? draft) : null);
    return sends && option === undefined;
  }

  async #wait<Answer>(
    create: (settle: (answer: Answer) => void) => Waiting,
    signal: AbortSignal,
  ): Promise<Answer> {
    const answered = new Promise<Answer>((resolve) => {
      const waiting = create(resolve);
      this.#waiting = waiting;
      this.announce(
        waiting.kind === 'approval'
          ? `Approve? ${oneLine(waiting.request.title, 60)}`
          : `Question: ${oneLine(waiting.question.question, 60)}`,
      );
    });
    const mine = this.#waiting;
    try {
      return await unlessAborted(answered, signal);
    } finally {
      if (this.#waiting === mine) this.#waiting = undefined;
    }
  }
}
