import type { Mode } from '../core/events/chat.ts';
import type { Journal } from '../core/events/index.ts';
import type { Host } from '../core/host.ts';
import type { Project } from './project.ts';

/** What the user sent. */
export interface TurnRequest {
  sessionId: string;
  text: string;
  mode: Mode;
  /** `MODEL` or `PROVIDER/MODEL`, instead of the configured one. */
  model?: string;
  orchestrate?: 'sequential' | 'parallel' | 'pipeline';
}

/** A turn in progress: its session is locked, and the user's message is in the log. */
export interface Turn {
  request: TurnRequest;
  project: Project;
  host: Host;
  journal: Journal;
  /** The session's own folder, which is removed with it. It may not exist yet. */
  sessionFolder: string;
  signal: AbortSignal;
}
