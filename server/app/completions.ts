import { type CompletionQuery, CompletionEngine } from '../completion/engine.ts';
import { messageOf } from '../core/errors.ts';
import type { OpenBuffer } from '../core/host.ts';
import type { TextEdit } from '../core/text.ts';
import type { Projects } from './project.ts';

export interface Cursor {
  buffer: OpenBuffer;
  offset: number;
  trigger: CompletionQuery['trigger'];
}

export class Completions {
  readonly #engine = new CompletionEngine();
  #latest: AbortController | undefined;

  constructor(private readonly projects: Projects) {}

  /** For an editor: a newer request supersedes this one, and a fault is said once instead of thrown. */
  async whileTyping(cursor: Cursor, cancelled: AbortSignal): Promise<TextEdit | undefined> {
    this.#latest?.abort();
    this.#latest = new AbortController();
    const signal = AbortSignal.any([cancelled, this.#latest.signal]);
    const project = this.projects.projectOf(cursor.buffer);
    if (!project.settings().autocomplete.enabled || !project.workspace.allows(cursor.buffer))
      return undefined;
    try {
      return await this.suggest(cursor, signal);
    } catch (error) {
      if (!signal.aborted) project.shared.notifyOnce('warning', messageOf(error));
      return undefined;
    }
  }

  async suggest({ buffer, offset, trigger }: Cursor, signal: AbortSignal): Promise<TextEdit | undefined> {
    const project = this.projects.projectOf(buffer);
    const { name, text } = project.workspace.textOf(buffer);
    const model = await project.model(project.settings().autocomplete.model, signal, 'completion');
    return this.#engine.suggest(model, { name, text, offset, trigger }, signal);
  }
}
