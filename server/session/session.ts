// A session in memory: its log, its view, the turn that runs in it, and the front ends that watch it.
// The turn may run in another process, which then gets the user's orders over the channel.
import { Serial } from '../core/async.ts';
import type { Mode } from '../core/events/chat.ts';
import type { Journal, SessionEvent } from '../core/events/index.ts';
import type { Prompter } from '../core/host.ts';
import type { BackgroundCommand, Item, ItemOf, Patch, SessionStatus, WaitingItem } from '../core/view.ts';
import { itemsOf, promptIdOf } from '../core/view-items.ts';
import { Channel, type OpenChannel, type TurnOrder } from './channel.ts';
import { Follower } from './follower.ts';
import { openJournal } from './journal.ts';
import type { SessionLog } from './log.ts';
import { Prompts } from './prompts.ts';
import { RunningTurn } from './running-turn.ts';
import { SessionBusy, type SessionStore } from './store.ts';
import { opensTurn, spentUsd } from './turns.ts';
import { SessionView } from './view/session-view.ts';

export interface Subscriber {
  /** With no patches, only the status or a background command has changed. */
  onChange(patches: readonly Patch[]): void;
  /** Is asked the agent's questions, whoever started the turn. */
  prompter?: Prompter;
}

export class Session {
  readonly log: SessionLog;
  readonly #view: SessionView;
  readonly #channel: Channel;
  readonly #prompts: Prompts;
  readonly #subscribers = new Set<Subscriber>();
  readonly #reading = new Serial();
  #refreshing: Promise<void> | undefined;
  #follower: Follower | undefined;
  #turn: RunningTurn | undefined;
  #served: OpenChannel | undefined;
  #access: 'none' | 'waiting' | 'writing' = 'none';
  #free = Promise.resolve();
  #background: readonly BackgroundCommand[] = [];

  /** It is empty until `refresh`. `warn` hears of what goes wrong beside the work. */
  constructor(
    readonly id: string,
    private readonly store: SessionStore,
    private readonly warn: (message: string) => void,
  ) {
    this.log = store.log(id);
    this.#view = new SessionView(this.log.header.createdAt);
    this.#channel = new Channel(store.dataDir, id);
    this.#prompts = new Prompts(id, (order) => this.order(order));
    this.log.listener = {
      onEvent: (event) => this.#publish(this.#view.take(event)),
      onDamage: (line) => {
        const text = `Line ${line} of ${this.log.path} is damaged, so it is left out. The rest of the session is kept.`;
        this.#publish(this.#view.warn(`damaged-${line}`, text));
        warn(text);
      },
    };
  }

  get items(): readonly Item[] {
    return this.#view.items;
  }

  get lastTurn(): ItemOf<'turn'> | undefined {
    return this.#view.lastTurn;
  }

  get waiting(): WaitingItem | undefined {
    return this.#view.waiting;
  }

  /** The messages that the model has not had yet, oldest first. */
  get inbox(): ItemOf<'queued'>[] {
    return itemsOf(this.items, 'queued');
  }

  /** Those that this process started. One that has ended stays until the next turn. A change makes a new list. */
  get background(): readonly BackgroundCommand[] {
    return this.#background;
  }

  /** What the user chose for the last message. */
  get choices(): { mode?: Mode; model?: string } {
    const message = this.log.joined.findLast(opensTurn);
    return { mode: message?.mode, model: message?.model };
  }

  get isRunning(): boolean {
    return this.lastTurn?.status === 'running';
  }

  /** This process runs the turn, or is about to. */
  get runsHere(): boolean {
    return this.#turn !== undefined;
  }

  /** Nobody in this process needs it just now. */
  get isIdle(): boolean {
    return this.#subscribers.size === 0 && this.#access === 'none' && !this.#background.some(isRunning);
  }

  get status(): SessionStatus {
    const { lastTurn: turn, waiting } = this.#view;
    const turns = itemsOf(this.items, 'turn');
    return {
      running: this.isRunning,
      waiting: waiting && promptIdOf(waiting),
      canContinue: turn !== undefined && !['running', 'done'].includes(turn.status) && turn.undo !== 'undone',
      mode: turn?.stage === 'finished' ? 'agent' : turn?.mode,
      model: turns.findLast(({ model }) => model)?.model,
      context: turns.findLast(({ context }) => context)?.context,
      usage: this.isRunning ? turn?.usage : undefined,
      costUsd: spentUsd(this.log.joined),
    };
  }

  /** Takes in what other processes have written, and ends a turn whose process has died. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#reading.run(async () => {
      this.#refreshing = undefined;
      if (this.#access === 'writing') return;
      await this.log.catchUp();
      if (this.isRunning && !(await this.#follower?.reachesRunner())) await this.#checkRunner();
      this.#syncPrompts();
    });
    return this.#refreshing;
  }

  /** Gives the function that ends the subscription. */
  subscribe(subscriber: Subscriber): () => void {
    // The log may be deleted at any time, and whoever asks next is told so.
    const refresh = (): void => void this.refresh().catch(() => undefined);
    const onOutput = (event: SessionEvent): void =>
      void this.refresh().then(() => this.#publish(this.#view.take(event)), refresh);
    this.#subscribers.add(subscriber);
    this.#follower ??= new Follower(this.log.path, this.#channel, refresh, onOutput);
    refresh();
    this.#syncPrompts();
    return () => {
      this.#subscribers.delete(subscriber);
      this.#syncPrompts();
      if (this.#subscribers.size > 0) return;
      this.#follower?.close();
      this.#follower = undefined;
    };
  }

  /** Gives the order to the running turn, wherever it runs. False when there is none, or the order is too late. */
  async order(order: TurnOrder): Promise<boolean> {
    const turn = this.#turn;
    if (turn && (await turn.obey(order)) && (this.#access === 'writing' || order.op !== 'stop')) return true;
    return this.#access !== 'writing' && this.#channel.send(order);
  }

  /** Runs `work` as the only writer of the log, in any process. Throws `SessionBusy` if there is another. */
  async write<T>(work: () => Promise<T>): Promise<T> {
    if (this.#access !== 'none') throw new SessionBusy();
    this.#access = 'waiting';
    let onFree = (): void => undefined;
    this.#free = new Promise((resolve) => {
      onFree = resolve;
    });
    try {
      const lock = await this.store.lock(this.id);
      try {
        await this.#reading.run(async () => {
          await this.log.catchUp();
          this.#publish(this.#view.interrupt());
          this.#access = 'writing';
        });
        return await work();
      } finally {
        lock.release();
      }
    } finally {
      this.#access = 'none';
      onFree();
    }
  }

  /** Resolves once this process has stopped writing. */
  whenFree(): Promise<void> {
    return this.#free;
  }

  /** As `write`, and other processes can reach the turn meanwhile. */
  async runTurn<T>(
    starter: Prompter | undefined,
    cancelled: AbortSignal,
    work: (turn: RunningTurn) => Promise<T>,
  ): Promise<T> {
    if (this.#access !== 'none') throw new SessionBusy();
    const turn = new RunningTurn(starter, cancelled, () => this.inbox);
    this.#turn = turn;
    this.#background = this.#background.filter(isRunning);
    try {
      return await this.write(async () => {
        this.#served = await this.#channel.serve((order) => turn.obey(order)).catch(() => undefined);
        if (!this.#served)
          this.warn('Other windows cannot reach this turn, since its socket could not be opened.');
        return work(turn).finally(() => {
          turn.closeInbox();
          this.#served?.close();
          this.#served = undefined;
        });
      });
    } finally {
      turn.closeInbox();
      if (this.#turn === turn) this.#turn = undefined;
      this.#syncPrompts();
    }
  }

  /** For the writer. `emit` hears of each event after the subscribers, and before anyone is asked a question. */
  journal(emit: (event: SessionEvent) => void, redact: (text: string) => string, turnId?: string): Journal {
    const announce = (event: SessionEvent): void => {
      if (event.type === 'tool-output') this.showUnsaved(event);
      emit(event);
      this.#syncPrompts();
    };
    return openJournal(this.log, announce, redact, turnId);
  }

  /** For an event that is not in the log: live output, or the end of a turn on a full disk. */
  showUnsaved(event: SessionEvent): void {
    this.#publish(this.#view.take(event));
    this.#served?.broadcast(event);
  }

  showBackground(command: BackgroundCommand): void {
    const index = this.#background.findIndex(({ id }) => id === command.id);
    this.#background = index < 0 ? [...this.#background, command] : this.#background.with(index, command);
    this.#publish([]);
  }

  /** A dead runner's lock is free at once. It is held here so that no new turn is taken for the dead one. */
  async #checkRunner(): Promise<void> {
    const lock = await this.store.lock(this.id, 0).catch((error: unknown) => error);
    if (lock instanceof SessionBusy) return;
    try {
      await this.log.catchUp();
      this.#publish(this.#view.interrupt());
    } finally {
      if (!(lock instanceof Error)) (lock as { release(): void }).release();
    }
  }

  #publish(patches: readonly Patch[]): void {
    for (const subscriber of this.#subscribers) subscriber.onChange(patches);
  }

  #syncPrompts(): void {
    const watchers = [...this.#subscribers].flatMap(({ prompter }) => prompter ?? []);
    this.#prompts.sync(this.#view.waiting, watchers, this.#access === 'writing' ? this.#turn : undefined);
  }
}

function isRunning({ status }: BackgroundCommand): boolean {
  return status === 'running';
}
