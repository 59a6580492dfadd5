import { setTimeout as sleep } from 'node:timers/promises';
import { headOf, lineEndAt, lineEndingOf, type TextEdit, tailOf, withLineEnding } from '../core/text.ts';
import { chat } from '../model/chat.ts';
import { type FillRequest, fill } from '../model/fill.ts';
import type { Model } from '../model/model.ts';
import { ModelError } from '../model/model-error.ts';

export interface CompletionQuery {
  name: string;
  text: string;
  offset: number;
  trigger: 'invoked' | 'automatic';
}

type Api = 'infill' | 'suffix' | 'chat';

const PREFIX_CHARS = 4000;
const SUFFIX_CHARS = 1000;
const AUTO_DEBOUNCE_MS = 30;

/** Turns a cursor position into a suggestion. */
export class CompletionEngine {
  readonly #apis = new Map<string, Api>();

  async suggest(
    model: Model,
    { text, offset, trigger }: CompletionQuery,
    signal: AbortSignal,
  ): Promise<TextEdit | undefined> {
    const { debounceMs } = model.settings.autocomplete;
    if (trigger === 'automatic')
      await sleep(debounceMs === 'auto' ? AUTO_DEBOUNCE_MS : debounceMs, undefined, { signal });
    const prefix = withLineEnding(tailOf(text.slice(0, offset), PREFIX_CHARS), '\n');
    const suffix = withLineEnding(headOf(text.slice(offset), SUFFIX_CHARS), '\n');
    const reply = await this.#ask(model, { prefix, suffix, maxTokens: 64 }, signal);
    const whole = lineEndAt(text, offset) > offset ? reply.split('\n')[0] : reply.split('\n\n')[0];
    const suggestion = whole?.trimEnd();
    return suggestion
      ? { start: offset, end: offset, text: withLineEnding(suggestion, lineEndingOf(text)) }
      : undefined;
  }

  async #ask(model: Model, request: FillRequest, signal: AbortSignal): Promise<string> {
    const { api } = model.settings.autocomplete;
    const chosen = api === 'auto' || api === 'template' ? this.#apis.get(model.id) : api;
    if (chosen) return askThrough(chosen, model, request, signal);
    for (const candidate of ['infill', 'suffix'] as const) {
      try {
        const reply = await askThrough(candidate, model, request, signal);
        this.#apis.set(model.id, candidate);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError) || (error.fault !== 'not-found' && error.fault !== 'rejected'))
          throw error;
      }
    }
    this.#apis.set(model.id, 'chat');
    return askThrough('chat', model, request, signal);
  }
}

async function askThrough(
  api: Api,
  model: Model,
  request: FillRequest,
  signal: AbortSignal,
): Promise<string> {
  if (api === 'chat') {
    const content = `Reply with only the code that belongs at <CURSOR>.\n\n${request.prefix}<CURSOR>${request.suffix}`;
    return (
      await chat(
        model,
        { messages: [{ role: 'user', content }], maxTokens: request.maxTokens },
        { signal, retries: 0 },
      )
    ).text;
  }
  let reply = '';
  for await (const piece of fill(model, api, request, signal)) reply += piece;
  return reply;
}
