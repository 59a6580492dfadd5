import { resolve } from 'node:path';
import type { Toolbox } from '../agent/loop.ts';
import { type FileChange, textAfter } from '../core/change-set.ts';
import { clip } from '../core/clipped-text.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { ToolCall } from '../core/events/chat.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { oneLine } from '../core/text.ts';
import { KEY_MARK } from '../model/credentials.ts';
import type { ToolSpec } from '../model/messages.ts';
import { mayUse } from '../policy/rights.ts';
import { perform, type StepContext, type StepResult } from './perform.ts';
import type { Tool } from './tool.ts';

const TITLE_CHARS = 100;
/** One chance to get out of a loop, before the turn is stopped. */
const REPEATED =
  '\n[You have just made this same call. Do not repeat it: take the next step, or give your answer.]';
/** Tools keep to the limit themselves where they can; this leaves room for what they add after the output. */
const RESULT_CHARS = LIMITS.toolOutputChars.value + 1000;

/** Runs an agent's tool calls. Every failure becomes a result that the model can act on. */
export class PolicedToolbox implements Toolbox {
  readonly #offered: readonly ToolSpec[];
  #lastStep = '';

  /** `redact` removes keys from results. */
  constructor(
    private readonly tools: readonly Tool[],
    private readonly context: StepContext,
    private readonly redact: (text: string) => string,
  ) {
    // Fixed for the turn, so that the prompt's start does not change when a skill narrows the rights.
    this.#offered = this.#usable().map(({ spec }) => spec);
  }

  specs(): readonly ToolSpec[] {
    return this.#offered;
  }

  async run(calls: readonly ToolCall[], signal: AbortSignal): Promise<string[]> {
    const results: string[] = [];
    for (const batch of this.#batches(calls))
      results.push(...(await Promise.all(batch.map((call) => this.#runCall(call, signal)))));
    return results;
  }

  /** Reads that follow one another run together; anything else runs alone, in order. */
  #batches(calls: readonly ToolCall[]): ToolCall[][] {
    const isRead = (call: ToolCall | undefined): boolean =>
      this.tools.some(({ spec, kind }) => spec.name === call?.name && kind === 'read');
    const batches: ToolCall[][] = [];
    for (const [index, call] of calls.entries()) {
      if (isRead(call) && isRead(calls[index - 1])) batches.at(-1)?.push(call);
      else batches.push([call]);
    }
    return batches;
  }

  async #runCall(call: ToolCall, signal: AbortSignal): Promise<string> {
    const result = await this.#attempt(call, signal).catch(
      (error: unknown): StepResult =>
        signal.aborted
          ? { status: 'cancelled', text: 'The user stopped the turn before this step had finished.' }
          : { status: 'error', text: `Error: ${messageOf(error)}` },
    );
    const text = clip(this.redact(result.text), RESULT_CHARS).toWellFormed();
    const step = JSON.stringify([call.name, call.arguments, text]);
    const told = step === this.#lastStep ? text + REPEATED : text;
    this.#lastStep = step;
    this.context.journal.record({
      type: 'tool-result',
      callId: call.id,
      name: call.name,
      ...result,
      text: told,
    });
    return text;
  }

  async #attempt(call: ToolCall, signal: AbortSignal): Promise<StepResult> {
    const { journal, workspace } = this.context;
    const args = tryParseJson(call.arguments);
    const path =
      isRecord(args) && typeof args.path === 'string' ? resolve(workspace.root, args.path) : undefined;
    const announce = (title: string): void =>
      journal.record({ type: 'tool-start', callId: call.id, name: call.name, title, path });
    let bound: ReturnType<Tool['bind']>;
    try {
      bound = this.#bind(call.name, args);
    } catch (error) {
      announce(`Call ${oneLine(call.name, TITLE_CHARS)}`);
      throw error;
    }
    const title = oneLine(bound.title, TITLE_CHARS);
    announce(title);
    signal.throwIfAborted();
    const effect = await bound.prepare(this.context);
    if (effect.kind === 'write') for (const change of effect.changeSet.files) this.#requireKeysKept(change);
    return perform({ callId: call.id, tool: call.name, title, effect }, this.context, signal);
  }

  /** The model has seen only the mark that stands for a key, and writes that back when it rewrites the file. */
  #requireKeysKept(change: FileChange): void {
    const marks = (text: string): number => text.split(KEY_MARK).length;
    const keys = (text: string): number => marks(this.redact(text)) - marks(text);
    const [before, after] = [change.base.text ?? '', textAfter(change)];
    if (marks(after) <= marks(before) || keys(after) >= keys(before)) return;
    throw new UserError(
      `Nothing was written: ${KEY_MARK} only stands for a key in ${change.base.name}, which would be lost. Use replace_in_file on the other lines.`,
    );
  }

  #bind(name: string, args: unknown): ReturnType<Tool['bind']> {
    const usable = this.#usable();
    const tool = usable.find(({ spec }) => spec.name === name);
    if (!tool) {
      const cause = this.tools.some(({ spec }) => spec.name === name)
        ? `The tool ${name} is not allowed here`
        : `There is no tool "${name}"`;
      throw new UserError(
        `${cause}. You may use: ${usable.map(({ spec }) => spec.name).join(', ') || 'no tools'}.`,
      );
    }
    if (!isRecord(args))
      throw new UserError(
        `The arguments of ${name} are not a valid JSON object. Call it again with valid JSON.`,
      );
    return tool.bind(args);
  }

  #usable(): Tool[] {
    const rights = this.context.rights();
    return this.tools.filter(({ spec, kind }) => mayUse(rights, { name: spec.name, kind }));
  }
}
