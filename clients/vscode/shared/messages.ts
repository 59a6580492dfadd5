// What passes between the extension and its webviews.
import type { Params, Range, Result } from './protocol.ts';

/** What a webview says of a message; the extension adds the session and the model. */
export type ChatInput = Omit<Params<'llma/chat/input'>, 'sessionId' | 'model'>;

/** Kept by the extension, so that it outlives any webview. */
export interface WindowState {
  server: 'starting' | 'running' | 'stopped';
  trusted: boolean;
  folders: { uri: string; name: string }[];
  /** The folder of the file in view, else the first. */
  folder?: string;
  /** `none` until a provider or the local model is set up. */
  models: 'unknown' | 'none' | 'some';
  /** The model that the user picked, in place of the one in the settings. */
  model?: string;
  defaultModel?: string;
  /** Absent in a new chat, whose session begins with its first message. */
  sessionId?: string;
  scratch: boolean;
  turns: Params<'llma/chat/activity'>['turns'];
  editor?: { uri: string; name: string; selection?: Range };
  review?: { title: string; summary: string };
}

export type Report = { title: string; markdown: string; folder?: string };
export type ViewKind = 'chat' | 'history' | 'canvas' | 'report';
export type Page = 'chat' | 'sessions' | 'orchestrator';
export type ChatMode = 'ask' | 'agent' | 'plan' | 'subagents' | 'workflow';
export type AttachedFile = { uri: string; name: string };

export interface ChatIntent {
  page?: Page;
  mode?: ChatMode;
  workflow?: string;
  insert?: string;
  files?: AttachedFile[];
}

export type Push =
  | { type: 'state'; state: WindowState }
  | { type: 'session'; change: Params<'llma/session/changed'> }
  | { type: 'intent'; intent: ChatIntent }
  | { type: 'report'; report: Report }
  | { type: 'changed'; what: 'sessions' | 'workflows' }
  | { type: 'reply'; id: number; result?: unknown; error?: string };

export interface Call {
  id: number;
  name: string;
  params: unknown;
}

/** The server's methods that a webview may call as they are. */
export const FORWARDED = [
  'llma/chat/answer',
  'llma/chat/complete',
  'llma/chat/stop',
  'llma/history/list',
  'llma/runner/list',
  'llma/session/list',
  'llma/session/redo',
  'llma/session/undo',
  'llma/session/watch',
  'llma/workflow/clone',
  'llma/workflow/list',
  'llma/workflow/save',
  'llma/workflow/setDefault',
] as const;

type InSession = { sessionId: string };
type NamedWorkflow = { folder?: string; name: string };

/** What a webview may ask of the extension. */
export interface Actions {
  send(input: ChatInput): Promise<Result<'llma/chat/input'>>;
  openSession(session: InSession): Promise<void>;
  labelSession(label: InSession & { title?: string; favourite?: boolean }): Promise<void>;
  forkSession(from: InSession & { before?: number }): Promise<void>;
  exportSession(session: InSession): Promise<void>;
  shareSession(session: InSession): Promise<void>;
  deleteSession(session: InSession & { title: string }): Promise<void>;
  pickFiles(nothing: null): Promise<AttachedFile[]>;
  copy(text: string): Promise<void>;
  insertCode(code: string): Promise<void>;
  applyCode(code: string): Promise<void>;
  /** A web address, or a path with an optional `:LINE`. */
  open(link: { target: string; folder?: string }): Promise<void>;
  openDiff(change: { diff: string; title: string; applied: boolean; folder?: string }): Promise<void>;
  /** Opens a turn's changes, to keep or undo file by file. `undone` names the files that are undone already. */
  reviewTurn(turn: InSession & { turnId: string; undone: string[]; folder?: string }): Promise<void>;
  /** Asks for the provider's key, and continues the turn that it was refused in. */
  enterKey(provider: string): Promise<void>;
  showReview(choice: 'open' | 'dismiss'): void;
  showChat(intent: ChatIntent): Promise<void>;
  cloneWorkflow(workflow: NamedWorkflow): Promise<string | undefined>;
  deleteWorkflow(workflow: NamedWorkflow): Promise<void>;
  signIn(runner: { folder?: string; name: NonNullable<Params<'llma/runner/list'>['name']> }): Promise<void>;
  clearHistory(nothing: null): Promise<void>;
  command(
    name:
      | 'selectProvider'
      | 'setUpLocalModel'
      | 'addProvider'
      | 'restartServer'
      | 'showLog'
      | 'openWorkflows'
      | 'chat.new'
      | 'setUp',
  ): Promise<void>;
  manageTrust(nothing: null): Promise<void>;
  showError(message: string): void;
}
