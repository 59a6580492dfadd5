import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { SessionEvent } from '../core/events/index.ts';
import type { SessionHeader } from '../session/log.ts';
import { SessionStore, type SessionSummary } from '../session/store.ts';
import type { Project, Projects } from './project.ts';

/** Sessions as the open projects see them. */
export class Sessions {
  readonly store: SessionStore;

  constructor(private readonly projects: Projects) {
    this.store = new SessionStore(projects.environment.dataDir);
  }

  /** With no folder open, a session is a scratch one unless told otherwise. */
  create({ scope, folder }: { scope?: SessionHeader['scope']; folder?: string }): string {
    if (scope === 'scratch' || (!scope && !folder && this.projects.folders.length === 0))
      return this.store.create(undefined);
    const { root } = this.projects.project(folder);
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
      throw new UserError(`${root} is not a folder.`);
    return this.store.create(root);
  }

  /** The open folders' sessions, and scratch ones. */
  list(query?: string): SessionSummary[] {
    const roots = this.projects.folders.map((folder) => this.projects.project(folder).root);
    return this.store.list(query).filter(({ folder }) => !folder || roots.includes(folder));
  }

  /** The last `limit` events whose `seq` is below `before`. */
  load(
    sessionId: string,
    { before = Infinity, limit = Infinity }: { before?: number; limit?: number },
  ): SessionEvent[] {
    const events = this.store.read(sessionId).events.filter(({ seq }) => seq < before);
    return events.slice(Math.max(0, events.length - limit));
  }

  projectOf({ sessionId, folder }: SessionHeader): Project {
    if (folder) return this.projects.project(folder);
    const scratch = join(this.store.filesFolder(sessionId), 'workspace');
    mkdirSync(scratch, { recursive: true });
    return this.projects.project(scratch);
  }
}
