import { resolve } from 'node:path';
import type { PermissionOption } from '@agentclientprotocol/sdk';
import { type ApprovalAnswer, type ApprovalRequest, type Question, answerFrom } from '../../core/approval.ts';
import { unlessAborted, untilAborted } from '../../core/async.ts';
import type { Host, NoticeLevel } from '../../core/host.ts';
import type { Session } from '../../session/session.ts';
import { Cards } from './cards.ts';
import { AcpEditor } from './editor.ts';
import type { Message } from './message.ts';
import { type Peer, update } from './peer.ts';
import { keepingNames, Updates } from './updates.ts';

/** Shows one session in the client, and puts its questions there. */
export class AcpHost implements Host {
  readonly unattended = false;
  readonly editor: AcpEditor;
  readonly #updates: Updates;
  readonly #unsaid: string[] = [];
  #root: string;
  /** Each ends a prompt that the client is waiting on. */
  readonly #pauses = new Set<() => void>();
  #waiting: ((text: string) => void) | undefined;

  /** `onCancelled` hears that the user stopped the turn while it asked for approval. */
  constructor(
    private readonly peer: Peer,
    private readonly onCancelled: () => void,
  ) {
    this.#root = peer.cwd;
    this.editor = new AcpEditor(peer);
    this.#updates = new Updates(new Cards((name) => this.editor.nameFor(resolve(this.#root, name)), peer));
  }

  /** The session's own folder, which the names in its diffs start from. */
  workIn(root: string): void {
    this.#root = root;
  }

  /** Shows what happens in the session, whichever process runs its turn. Gives the function that ends that. */
  follow(session: Session, how: 'replay' | 'quiet'): () => void {
    if (how === 'replay') update(this.peer, ...this.#updates.replay(session.items));
    return session.subscribe({
      onChange: (patches) =>
        update(
          this.peer,
          ...patches.flatMap((patch) => this.#updates.of(patch, session.items)),
          ...session.background.flatMap((command) =>
            this.#updates.cards.background.of(command, session.items),
          ),
        ),
      prompter: this,
    });
  }

  /** For the length of a prompt. Gives undefined when the turn needs typed words before `work` has ended. */
  async duringPrompt<T>(work: () => Promise<T> | undefined): Promise<T | undefined> {
    let pause = (): void => undefined;
    const paused = new Promise<undefined>((resolve) => {
      pause = () => resolve(undefined);
    });
    this.#pauses.add(pause);
    if (!this.#waiting) this.#updates.ownMessages++;
    for (const text of this.#unsaid.splice(0)) this.say(text);
    try {
      return await Promise.race([paused, work()]);
    } finally {
      this.#pauses.delete(pause);
      if (this.#pauses.size === 0) this.#updates.ownMessages = 0;
    }
  }

  /** False when nothing waits for an answer. */
  answer({ text, files, excerpts, images }: Message): boolean {
    if (!this.#waiting) return false;
    if (files.length + excerpts.length + images.length > 0)
      this.say('An answer is text only, so its attachments were left out.');
    this.#waiting(text.trim());
    return true;
  }

  /** After a cancel, the next message is no answer, even if it comes before the turn has ended. */
  dropQuestion(): void {
    this.#waiting = undefined;
  }

  say(text: string): void {
    update(this.peer, this.#updates.remark(keepingNames(text)));
  }

  /** The client is shown items, not events. */
  emit(): void {}

  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    const { client, sessionId } = this.peer;
    const options = optionsFor(request);
    const { outcome } = await client.request(
      'session/request_permission',
      { sessionId, toolCall: this.#updates.cards.cardFor(request), options },
      { cancellationSignal: signal },
    );
    if (outcome.outcome === 'cancelled') {
      if (!signal.aborted) this.onCancelled();
      return untilAborted(signal);
    }
    const id = options.find(({ optionId }) => optionId === outcome.optionId)?.optionId ?? 'deny';
    if (id === 'once' || id === 'always') return { decision: id };
    if (id === 'deny') return { decision: 'deny' };
    this.say('What should change in the plan? Answer in your next message.');
    return { decision: 'deny', feedback: await this.#typed(signal) };
  }

  async ask({ options }: Question, signal: AbortSignal): Promise<string | null> {
    return answerFrom(await this.#typed(signal), options);
  }

  /** Clients show text only inside a prompt, so anything earlier waits for one. */
  notify(_level: NoticeLevel, message: string): void {
    if (this.#pauses.size > 0) this.say(message);
    else this.#unsaid.push(message);
  }

  log(message: string): void {
    process.stderr.write(`${message}\n`);
  }

  /** A permission request takes no text, so the words come as the user's next message. */
  #typed(signal: AbortSignal): Promise<string> {
    const typed = new Promise<string>((answer) => {
      this.#waiting = answer;
    });
    for (const pause of this.#pauses) pause();
    return unlessAborted(typed, signal).finally(() => {
      this.#waiting = undefined;
    });
  }
}

function optionsFor({ kind, always }: ApprovalRequest): PermissionOption[] {
  const options: PermissionOption[] = [{ optionId: 'once', kind: 'allow_once', name: 'Allow' }];
  if (always) options.push({ optionId: 'always', kind: 'allow_always', name: `Always allow ${always}` });
  options.push({ optionId: 'deny', kind: 'reject_once', name: 'Deny' });
  if (kind === 'plan') options.push({ optionId: 'revise', kind: 'reject_once', name: 'Revise…' });
  return options;
}
