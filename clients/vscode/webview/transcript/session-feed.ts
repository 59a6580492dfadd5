import type { Params, SessionEvent } from '../../shared/protocol.ts';
import { beginsTurn, Transcript } from './transcript.ts';

const PAGE_EVENTS = 400;

type Load = (params: Params<'llma/session/load'>) => Promise<{ events: SessionEvent[] }>;

/** The newest part of one session, joined to its live events with none lost and none doubled. */
export class SessionFeed {
  transcript = new Transcript();
  hasEarlier = false;
  loaded = false;
  error: string | undefined;
  #events: SessionEvent[] = [];
  /** Live events that arrive during a load. */
  #held: SessionEvent[] | undefined;
  #lastSeq = 0;

  constructor(
    readonly sessionId: string,
    private readonly load: Load,
    private readonly onChange: () => void,
  ) {}

  /** Also picks up what another editor has added. */
  async refresh(): Promise<void> {
    await this.#loading(async () => {
      const { events } = await this.load({ sessionId: this.sessionId, limit: 1 });
      if (this.loaded && (events.at(-1)?.seq ?? 0) === this.#lastSeq) return;
      this.#show(await this.#page(undefined));
      this.#lastSeq = this.#events.at(-1)?.seq ?? 0;
    });
  }

  async loadEarlier(): Promise<void> {
    if (!this.hasEarlier) return;
    await this.#loading(async () =>
      this.#show([...(await this.#page(this.#events[0]?.seq)), ...this.#events]),
    );
  }

  receive(event: SessionEvent): void {
    if (this.#held) return void this.#held.push(event);
    if (event.type === 'tool-output') {
      this.transcript.add(event);
      return this.onChange();
    }
    if (event.seq <= this.#lastSeq) return;
    // Another editor has written in between, or a retry has withdrawn more than is loaded.
    const isCutOff = event.type === 'rewind' && this.hasEarlier && event.from <= (this.#events[0]?.seq ?? 0);
    if (event.seq > this.#lastSeq + 1 || isCutOff) return void this.refresh();
    this.#append(event);
    this.onChange();
  }

  #append(event: SessionEvent): void {
    this.#lastSeq = event.seq;
    if (event.type === 'rewind') this.#events = this.#events.filter(({ seq }) => seq < event.from);
    this.#events.push(event);
    this.transcript.add(event);
    if (beginsTurn(event)) this.#dropEarlier();
  }

  /** A new message takes the reader to the end, so what lies far above need not slow each frame. */
  #dropEarlier(): void {
    const latest = this.#events.length - PAGE_EVENTS;
    const start = this.#events.findLastIndex((event, index) => index <= latest && beginsTurn(event));
    if (start < PAGE_EVENTS) return;
    this.hasEarlier = true;
    this.#show(this.#events.slice(start));
  }

  /** Whole turns only: a worker's steps mean nothing without its start. */
  async #page(before: number | undefined): Promise<SessionEvent[]> {
    let events: SessionEvent[] = [];
    for (let limit = PAGE_EVENTS; ; limit *= 2) {
      const page = await this.load({ sessionId: this.sessionId, before: events[0]?.seq ?? before, limit });
      events = [...page.events, ...events];
      this.hasEarlier = page.events.length === limit;
      if (!this.hasEarlier) return events;
      const start = events.findIndex(beginsTurn);
      if (start !== -1) return events.slice(start);
    }
  }

  #show(events: SessionEvent[]): void {
    this.#events = events;
    this.transcript = new Transcript(events);
  }

  async #loading(work: () => Promise<void>): Promise<void> {
    if (this.#held) return;
    const held: SessionEvent[] = [];
    this.#held = held;
    try {
      await work();
      this.loaded = true;
      this.error = undefined;
    } catch (error) {
      this.error = (error as Error).message;
    }
    this.#held = undefined;
    for (const event of held) {
      if (event.type === 'tool-output') this.transcript.add(event);
      else if (event.seq > this.#lastSeq) this.#append(event);
    }
    this.onChange();
  }
}
