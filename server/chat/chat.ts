// Starts, continues, steers and stops turns.
import { type ApprovalAnswer, answerFrom } from '../core/approval.ts';
import { DIRECTIVE_WORD, RESUMPTION } from '../core/directive.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { Mode, SteerWhen } from '../core/events/chat.ts';
import type { EventOf, Journal, SessionEvent } from '../core/events/index.ts';
import type { Host } from '../core/host.ts';
import { LIMITS } from '../core/limits.ts';
import { promptIdOf } from '../core/view-items.ts';
import { ModelError } from '../model/model-error.ts';
import { History } from '../project/history.ts';
import type { Project, Projects } from '../project/project.ts';
import type { Session } from '../session/session.ts';
import { currentMessage, opensTurn, spentUsd } from '../session/turns.ts';
import { commandNameIn } from './commands/registry.ts';
import { runMode, type Task } from './modes.ts';
import { composeMessage, recomposeMessage, recordMessage } from './record-message.ts';
import type { Sessions } from './sessions.ts';
import { Turn } from './turn.ts';
import { closeUnfinishedTurn, endTurn, type TurnOutcome, type TurnResult } from './turn-end.ts';
import type { TurnRequest } from './turn-request.ts';

export type { TurnResult };

/** Sends an earlier message again. What is left out stays as it was, but for the model. */
export interface RetryRequest extends Partial<Pick<TurnRequest, 'text' | 'mode' | 'model' | 'orchestrate'>> {
  sessionId: string;
  /** A `user` event; by default the last. */
  seq?: number;
}

export interface TurnOptions {
  signal: AbortSignal;
  /** For a front end that shows the turn in a place of its own. */
  host?: Host;
  /** By default the host is asked the agent's questions. Otherwise they wait for `answer`, or for a watcher. */
  asksHost?: boolean;
  /** Throws for a mode that may not run. */
  checkMode?: (mode: Mode) => void;
  /** The editor does not trust the folder, so no hook runs in it. */
  isRestricted?: boolean;
  /** Called once the turn's first event is saved. */
  onBegin?: () => void;
}

/** Records the first event of a turn, and gives what the turn is to do, or why it cannot. */
type Opening = (turn: Turn, session: Session) => Promise<{ task: Task; refusal?: Error }>;

/** Each method that runs a turn throws only when the turn cannot start. */
export class Chat {
  readonly history: History;

  constructor(
    readonly projects: Projects,
    readonly sessions: Sessions,
  ) {
    this.history = new History(projects);
  }

  async send(request: TurnRequest, options: TurnOptions): Promise<TurnResult> {
    checkText(request.text);
    return this.#run(request, options, async (turn) => {
      const message = await composeMessage(turn, request);
      recordMessage(turn.journal, message);
      return { task: message.event, refusal: message.refusal };
    });
  }

  retry({ seq, ...changes }: RetryRequest, options: TurnOptions): Promise<TurnResult> {
    return this.#run(changes, options, async (turn) => {
      const { journal } = turn;
      const earlier = retryPoint(journal.allEvents(), seq);
      checkText(changes.text ?? earlier.text);
      const message = await recomposeMessage(turn, earlier, changes);
      const withdrawnUsd = spentUsd(journal.allEvents().filter((event) => event.seq >= earlier.seq));
      journal.record({ type: 'rewind', from: earlier.seq, withdrawnUsd });
      recordMessage(journal, message);
      return { task: message.event, refusal: message.refusal };
    });
  }

  /** Goes on with the last turn, under its own id, so that its work and its undo stay whole. */
  continue(request: Pick<RetryRequest, 'sessionId' | 'model'>, options: TurnOptions): Promise<TurnResult> {
    return this.#run({ ...request, isContinued: true }, options, async ({ journal }) => {
      const message = currentMessage(journal.events()) as EventOf<'user'>;
      journal.record({ type: 'continue' });
      return { task: { ...message, model: request.model ?? message.model } };
    });
  }

  /** False when no turn runs. */
  async steer(sessionId: string, text: string, when: SteerWhen = 'next-step'): Promise<boolean> {
    checkText(text);
    // A skill or a workflow brings its own rights and agents, so it cannot join work that has begun.
    const startsWork = commandNameIn(text) || DIRECTIVE_WORD.test(text) || RESUMPTION.test(text);
    const session = await this.sessions.open(sessionId);
    const request = session.waiting?.kind === 'approval' ? session.waiting.request : undefined;
    // No request is coming while a plan waits, so a correction goes to the planner now.
    const revises = request?.kind === 'plan' && !request.reserved && !startsWork && when === 'next-step';
    if (revises && (await this.answer(sessionId, { id: request.approvalId, text }))) return true;
    return session.order({ op: 'steer', text, when: startsWork ? 'turn-end' : when });
  }

  /** Takes a queued message back, by default the last, and gives its text. Undefined when it is too late. */
  async unqueue(sessionId: string, steerId?: string): Promise<string | undefined> {
    const session = await this.sessions.open(sessionId);
    const queued = session.inbox.findLast((other) => other.steerId === (steerId ?? other.steerId));
    if (!queued) return undefined;
    const order = { op: 'unqueue', steerId: queued.steerId } as const;
    if (session.isRunning) return (await session.order(order)) ? queued.text : undefined;
    return this.amend(sessionId, this.projects.host, async (journal) => {
      if (!session.inbox.some(({ id }) => id === queued.id)) return undefined;
      journal.record({ type: 'unqueued', steerId: queued.steerId });
      return queued.text;
    });
  }

  /**
   * Answers the approval or the question `id`. For an approval, `text` is a remark, and no decision is a denial.
   * False when it no longer waits, as after an answer from another window.
   */
  async answer(
    sessionId: string,
    { id, decision = 'deny', text }: { id: string; decision?: ApprovalAnswer['decision']; text?: string },
  ): Promise<boolean> {
    const session = await this.sessions.open(sessionId);
    const { waiting } = session;
    if (!waiting || promptIdOf(waiting) !== id) return false;
    if (waiting.kind === 'question')
      return session.order({ op: 'answer', id, answer: answerFrom(text?.trim() ?? '', waiting.options) });
    return session.order({ op: 'approve', id, answer: { decision, feedback: text?.trim() || undefined } });
  }

  /** False when no turn runs. */
  async stop(sessionId: string): Promise<boolean> {
    return this.sessions.store.has(sessionId) && this.sessions.get(sessionId).order({ op: 'stop' });
  }

  /** Writes to a session between its turns. */
  amend<T>(
    sessionId: string,
    host: Host,
    work: (journal: Journal, project: Project) => Promise<T>,
  ): Promise<T> {
    const session = this.sessions.get(sessionId);
    return session.write(async () => {
      const project = this.sessions.projectOf(sessionId);
      await this.projects.models.findKeys(project.settings());
      closeUnfinishedTurn(session, this.history);
      return work(this.#journalOf(session, host), project);
    });
  }

  async #run(
    request: Pick<RetryRequest, 'sessionId' | 'model' | 'mode'> & { isContinued?: true },
    { signal, host = this.projects.host, asksHost = true, checkMode, isRestricted, onBegin }: TurnOptions,
    open: Opening,
  ): Promise<TurnResult> {
    const { sessionId } = request;
    const session = this.sessions.get(sessionId);
    return session.runTurn(asksHost ? host : undefined, signal, async (controls) => {
      const { model, mode } = request.isContinued ? choicesToContinue(session, request.model) : request;
      checkMode?.(mode ?? 'agent');
      session.log.checkRoom();
      const project = this.sessions.projectOf(sessionId);
      const settings = project.settings();
      const { models } = this.projects;
      await models.findKeys(settings);
      await models.fetchKey(
        settings,
        model ?? (mode === 'ask' ? undefined : settings.agent.model),
        controls.signal,
      );
      closeUnfinishedTurn(session, this.history);
      const journal = this.#journalOf(session, host, request.isContinued && session.lastTurn?.turnId);
      const sessionFolder = this.sessions.store.filesFolder(sessionId);
      const turn = new Turn({ project, host, journal, controls, session, sessionFolder, isRestricted });
      const { task, refusal } = await open(turn, session);
      controls.begin(journal);
      onBegin?.();
      const outcome = await workThrough(turn, task, refusal)
        .catch((error: unknown) => failureOf(turn, error))
        .then((ending) => turn.end(ending.status).then(() => ending));
      controls.closeInbox();
      return endTurn(session, turn, task, outcome, this.history);
    });
  }

  #journalOf(session: Session, host: Host, turnId?: string): Journal {
    return session.journal(
      (event) => host.emit(session.id, event),
      (text) => this.projects.models.redact(text),
      turnId,
    );
  }
}

/** Works on `task`, and then on each message that has been queued behind it. */
async function workThrough(turn: Turn, task: Task, refusal: Error | undefined): Promise<TurnOutcome> {
  if (refusal) throw refusal;
  const outcome = await runMode(turn, task);
  const next = outcome.status === 'done' && (await turn.steering.next());
  return next ? workThrough(turn, { ...next.event, model: task.model }, next.refusal) : outcome;
}

function choicesToContinue(session: Session, model: string | undefined): Pick<Task, 'model'> & Partial<Task> {
  const { lastTurn, choices } = session;
  if (session.status.canContinue) return { ...choices, model: model ?? choices.model };
  if (!lastTurn) throw new UserError('This session has no turn to continue.');
  const cause = lastTurn.status === 'done' ? 'has finished' : 'was undone';
  throw new UserError(`The last turn ${cause}, so there is nothing to continue; send a message.`);
}

function checkText(text: string): void {
  if (!text.trim()) throw new UserError('The message is empty.');
  if (text.length > LIMITS.messageChars.value)
    throw new UserError(`The message is longer than ${LIMITS.messageChars.value} characters.`);
}

function retryPoint(events: readonly SessionEvent[], seq: number | undefined): EventOf<'user'> {
  const found = events.filter(opensTurn).findLast((event) => event.seq === (seq ?? event.seq));
  if (found) return found;
  throw new UserError(
    seq === undefined ? 'This session has no message to retry.' : `Event ${seq} is not one of your messages.`,
  );
}

function failureOf({ journal, signal }: Turn, error: unknown): TurnOutcome {
  const text = journal
    .events()
    .map((event) => (event.type === 'text' && event.turnId === journal.turnId ? event.text : ''))
    .join('');
  if (signal.aborted) return { status: 'cancelled', text };
  const overBudget = error instanceof ModelError && error.fault === 'budget';
  return { status: overBudget ? 'limit' : 'error', text, error: messageOf(error) };
}
