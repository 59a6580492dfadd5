import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { acquireLock, type Lock } from '../process/lock.ts';
import { type SessionHeader, SessionLog } from './log.ts';

export interface SessionSummary extends Omit<SessionHeader, 'version'> {
  title: string;
  updatedAt: number;
}

const TITLE_CHARS = 60;

/** All of a user's sessions, shared by every llma process. */
export class SessionStore {
  readonly #folder: string;

  constructor(dataDir: string) {
    this.#folder = join(dataDir, 'sessions');
  }

  /** With no folder, a scratch session. */
  create(folder: string | undefined): string {
    const sessionId = randomUUID();
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    SessionLog.create(this.#logPath(sessionId), {
      sessionId,
      scope: folder ? 'project' : 'scratch',
      folder,
      createdAt: Date.now(),
    });
    return sessionId;
  }

  read(sessionId: string): SessionLog {
    const path = this.#logPath(sessionId);
    if (!/^[\w-]+$/.test(sessionId) || !existsSync(path))
      throw new UserError(`There is no session "${sessionId}".`);
    return SessionLog.read(path);
  }

  /** Takes the session for one turn. The log is read under the lock, so it holds every other writer's events. */
  async open(sessionId: string): Promise<{ log: SessionLog; lock: Lock }> {
    this.read(sessionId);
    const lock = await acquireLock(join(this.#folder, `${sessionId}.lock`));
    if (!lock) throw new UserError('This session is busy with another turn; wait for it, or stop it.');
    return { log: this.read(sessionId), lock };
  }

  /** A folder for what belongs to the session besides its log: checkpoints, the sandbox's home, a scratch workspace. */
  filesFolder(sessionId: string): string {
    return join(this.#folder, sessionId);
  }

  /** Most recently used first. */
  list(query = ''): SessionSummary[] {
    const names = existsSync(this.#folder)
      ? readdirSync(this.#folder).filter((name) => name.endsWith('.jsonl'))
      : [];
    return names
      .map((name) => SessionLog.read(join(this.#folder, name)))
      .map(({ header: { version: _, ...header }, events }) => ({
        ...header,
        title: oneLine(events.find((event) => event.type === 'user')?.text ?? 'New chat', TITLE_CHARS),
        updatedAt: events.at(-1)?.time ?? header.createdAt,
      }))
      .filter(({ title }) => title.toLowerCase().includes(query.toLowerCase()))
      .sort((a, b) => b.updatedAt - a.updatedAt);
  }

  #logPath(sessionId: string): string {
    return join(this.#folder, `${sessionId}.jsonl`);
  }
}
