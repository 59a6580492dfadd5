import type { ApprovalAnswer, ApprovalRequest, Question } from './approval.ts';
import type { SessionEvent } from './events/index.ts';
import type { TextEdit } from './text.ts';

/** An open document at one moment. It never changes; typing makes a new one. */
export interface OpenBuffer {
  /** The real absolute path; for a document with no file, its URI. */
  readonly path: string;
  /** The path that the editor opened, which differs when it leads through a link. */
  readonly openedAs: string;
  readonly languageId: string;
  readonly version: number;
  readonly text: string;
  /** For a notebook's cell, whose `openedAs` is the notebook: the code cells above it, as they are now. */
  readonly cellsAbove?: () => string[];
}

export interface Diagnostic {
  path: string;
  /** 1-based. */
  line: number;
  severity: 'error' | 'warning' | 'info' | 'hint';
  message: string;
  source?: string;
}

/** What the rest of the server may know of the user's editor. */
export interface Editor {
  buffer(path: string): OpenBuffer | undefined;
  /** Most recently touched first. */
  buffers(): OpenBuffer[];
  /** Resolves once the editor has shown the result; throws when it refused, or `buffer` is stale. */
  edit(buffer: OpenBuffer, edits: readonly TextEdit[], label: string): Promise<void>;
  /** Resolves once these buffers are on disk. */
  save(paths: readonly string[], signal: AbortSignal): Promise<void>;
  /** True when `save` needs no help from the user. */
  readonly canSave?: boolean;
  /** Undefined when the editor cannot tell. */
  diagnostics(path: string | undefined, signal: AbortSignal): Promise<Diagnostic[] | undefined>;
  /** Where its own language server finds the type, and then the definition, of the name at `offset`. Lines are from 1. */
  definitions?(
    buffer: OpenBuffer,
    offset: number,
    signal: AbortSignal,
  ): Promise<{ path: string; line: number }[]>;
  /** Tells of each save, until the function that it returns is called. */
  onSave?(listener: (saved: OpenBuffer) => void): () => void;
  /** For an editor that announces no documents: asks it about this file, so that `buffer` is current. */
  refresh?(path: string): Promise<void>;
  /** For an editor that wants to make new files itself. False when it leaves this one to llma. */
  create?(path: string, text: string): Promise<boolean>;
  /** For an editor that would list an undo as one more edit. True once it has saved the file, and will reload it. */
  leaveToDisk?(path: string): Promise<boolean>;
}

export interface Asker {
  sessionId: string;
  workerId?: string;
}

export type NoticeLevel = 'info' | 'warning' | 'error';

/** Somewhere that the agent's questions can be put to the user. Undefined means that they could not be asked. */
export interface Prompter {
  approve(request: ApprovalRequest & Asker, signal: AbortSignal): Promise<ApprovalAnswer | undefined>;
  /** Null when the user gives no answer. */
  ask(question: Question & Asker, signal: AbortSignal): Promise<string | null | undefined>;
}

export interface PickItem {
  label: string;
  description?: string;
  isCurrent?: boolean;
}

/** What a front end with dialogs offers to the server's flows. Undefined means that the user cancelled. */
export interface Dialogs {
  /** Gives an index. */
  pick(title: string, items: PickItem[]): Promise<number | undefined>;
  input(prompt: string, options?: { secret?: boolean }): Promise<string | undefined>;
  confirm(question: string, detail: string): Promise<boolean>;
}

/** The one way back to the user. Each front end implements it. */
export interface Host extends Prompter {
  readonly editor: Editor;
  /** The user accepted edits, plans and patches beforehand (`--yes`); commands then run in the sandbox. */
  readonly unattended: boolean;
  emit(sessionId: string, event: SessionEvent): void;
  notify(level: NoticeLevel, message: string): void;
  log(message: string): void;
}

/** For a front end with no open documents: everything is read from and written to the disk. */
export const NO_EDITOR: Editor = {
  buffer: () => undefined,
  buffers: () => [],
  edit: () => Promise.reject(new Error('There is no editor.')),
  save: () => Promise.resolve(),
  diagnostics: () => Promise.resolve(undefined),
};
