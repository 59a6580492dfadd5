import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { UserError } from '../core/errors.ts';
import type { SessionEvent } from '../core/events/index.ts';
import { isRecord, tryParseJson } from '../core/json.ts';

const FORMAT_VERSION = 1;

const sessionHeader = z.object({
  version: z.number(),
  sessionId: z.string(),
  scope: z.enum(['project', 'scratch']),
  folder: z.string().optional(),
  createdAt: z.number(),
});
export type SessionHeader = z.infer<typeof sessionHeader>;

/** One session's file: a header line, then one event a line. Nothing in it is ever rewritten. */
export class SessionLog {
  private constructor(
    private readonly path: string,
    readonly header: SessionHeader,
    readonly events: SessionEvent[],
    /** A writer died in the middle of a line. */
    private torn: boolean,
  ) {}

  static create(path: string, header: Omit<SessionHeader, 'version'>): void {
    writeFileSync(path, `${JSON.stringify({ version: FORMAT_VERSION, ...header })}\n`, {
      flag: 'wx',
      mode: 0o600,
    });
  }

  static read(path: string): SessionLog {
    const text = readFileSync(path, 'utf8');
    const [first, ...records] = text.split('\n').map(tryParseJson);
    const header = sessionHeader.safeParse(first).data;
    if (!header) throw new UserError(`${path} is not a session log.`);
    if (header.version > FORMAT_VERSION)
      throw new UserError(`${path} was written by a newer llma; update llma.`);
    const events = records.filter(
      (record): record is SessionEvent => isRecord(record) && typeof record.seq === 'number',
    );
    return new SessionLog(path, header, events, !text.endsWith('\n'));
  }

  get nextSeq(): number {
    return (this.events.at(-1)?.seq ?? 0) + 1;
  }

  /** The caller holds the session's lock. */
  append(event: SessionEvent): void {
    const line = `${this.torn ? '\n' : ''}${JSON.stringify(event)}\n`;
    this.torn = true;
    appendFileSync(this.path, line);
    this.torn = false;
    this.events.push(event);
  }
}
