import { appendFileSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { UserError } from '../core/errors.ts';
import { eventBody, eventEnvelope, type SessionEvent } from '../core/events/index.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';
import { oneLine } from '../core/text.ts';
import { storageError } from './storage-error.ts';
import { isTyped } from './turns.ts';

const FORMAT_VERSION = 1;
export const TITLE_CHARS = 60;
const BODIES = new Map(eventBody.options.map((body) => [body.shape.type.value as string, body]));

export interface SessionHeader {
  version: number;
  sessionId: string;
  scope: 'project' | 'scratch';
  folder?: string;
  createdAt: number;
}

/** One session's file: a header line, a title line, then one event a line. Nothing in it is ever rewritten. */
export class SessionLog {
  /** Oldest first, without those that a retry withdrew. */
  readonly events: SessionEvent[] = [];
  readonly withdrawn: SessionEvent[] = [];
  /** From the first message. */
  title: string | undefined;
  #lastSeq = 0;

  private constructor(
    private readonly path: string,
    readonly header: SessionHeader,
    /** A writer died, or the disk filled, in the middle of a line. */
    private torn: boolean,
    private readonly size: number,
  ) {}

  /** The file appears whole or not at all. */
  static create(
    path: string,
    header: Omit<SessionHeader, 'version'>,
    events: readonly SessionEvent[] = [],
  ): void {
    const title = titleFrom(events);
    const records = [{ version: FORMAT_VERSION, ...header }, ...(title ? [{ title }] : []), ...events];
    try {
      writeFileSync(`${path}.new`, linesOf(records), { mode: 0o600 });
      renameSync(`${path}.new`, path);
    } catch (error) {
      rmSync(`${path}.new`, { force: true });
      throw storageError(error, path);
    }
  }

  static read(path: string): SessionLog {
    const { size } = statSync(path);
    const text = readFileSync(path, 'utf8');
    const [first, ...lines] = text.split('\n');
    const header = headerFrom(first);
    if (!header) throw new UserError(`${path} is not a session log, or its first line is damaged.`);
    if (header.version > FORMAT_VERSION)
      throw new UserError(`${path} was written by a newer llma; update llma.`);
    const log = new SessionLog(path, header, !text.endsWith('\n'), size);
    for (const line of lines) {
      const record = tryParseJson(line);
      if (!isEnveloped(record)) continue;
      log.#lastSeq = Math.max(log.#lastSeq, record.seq);
      // A type from a later release is kept as it is; a damaged event of a known type is passed over.
      if (BODIES.get(record.type)?.safeParse(record).success !== false) log.#take(record);
    }
    log.title = titleLine(lines[0]) ?? log.title;
    return log;
  }

  get nextSeq(): number {
    return this.#lastSeq + 1;
  }

  /** Throws for a log that would soon be too long to read back. */
  checkRoom(): void {
    if (this.size < LIMITS.sessionBytes.value) return;
    throw new UserError(
      `This session has reached ${formatBytes(LIMITS.sessionBytes.value)}; start a new one.`,
    );
  }

  /** One write. The caller holds the session's lock. */
  append(event: SessionEvent): void {
    const title = this.title === undefined ? titleFrom([event]) : undefined;
    const text = (this.torn ? '\n' : '') + linesOf(title ? [{ title }, event] : [event]);
    this.torn = true;
    // Taken first: a write that fails on its last byte leaves a whole record behind.
    this.#lastSeq = event.seq;
    try {
      appendFileSync(this.path, text);
    } catch (error) {
      throw storageError(error, this.path);
    }
    this.torn = false;
    this.#take(event);
  }

  #take(event: SessionEvent): void {
    if (event.type === 'rewind') {
      const kept = this.events.findLastIndex(({ seq }) => seq < event.from) + 1;
      for (const gone of this.events.splice(kept)) this.withdrawn.push(gone);
    }
    this.events.push(event);
    this.title ??= titleFrom([event]);
  }
}

/** Checked by hand, since a listing does this for every session. */
export function headerFrom(line = ''): SessionHeader | undefined {
  const record = tryParseJson(line.replace(/^\ufeff/, ''));
  if (!isRecord(record)) return undefined;
  const { version, sessionId, folder, createdAt } = record;
  if (typeof version !== 'number' || typeof sessionId !== 'string' || typeof createdAt !== 'number')
    return undefined;
  if (typeof folder === 'string') return { version, sessionId, scope: 'project', folder, createdAt };
  return { version, sessionId, scope: 'scratch', createdAt };
}

export function titleLine(line = ''): string | undefined {
  const record = line.startsWith('{"title":') ? tryParseJson(line) : undefined;
  return isRecord(record) && typeof record.title === 'string' ? record.title : undefined;
}

function titleFrom(events: readonly SessionEvent[]): string | undefined {
  const first = events.find(isTyped);
  return first && oneLine(first.text.trimStart(), TITLE_CHARS);
}

function isEnveloped(record: unknown): record is SessionEvent {
  return isRecord(record) && typeof record.type === 'string' && eventEnvelope.safeParse(record).success;
}

function linesOf(records: readonly object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}
