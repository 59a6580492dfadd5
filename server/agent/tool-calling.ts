import { within } from '../core/async.ts';
import { isRecord } from '../core/json.ts';
import { chat } from '../model/chat.ts';
import type { ChatOptions, ChatReply, ChatRequest } from '../model/messages.ts';
import type { Model } from '../model/model.ts';
import { ModelError } from '../model/model-error.ts';
import { newCallId } from '../model/reply-assembler.ts';
import {
  nativePlainLength,
  plainLength,
  unparsedCalls,
  type WrittenCall,
  withToolsAsText,
  writtenCalls,
} from './text-calls.ts';

/** How to find calls in a reply's text. */
interface CallReader {
  /** How much of the text is certain not to be a call. `previous` is the last character shown. */
  plainLength(text: string, previous: string): number;
  callsIn(text: string): WrittenCall[];
}

const REFUSES_TOOLS =
  /(not|n't) support\w*.{0,30}\b(tool|function)|\b(tools?|function.?call\w*)\b.{0,40}(not (supported|enabled|available)|unsupported|requires --)|no endpoints .{0,30}tool/i;
const PROBE_TIMEOUT_MS = 10_000;
/** More held text than this starts with a whole opener, and need not be looked at again. */
const UNDECIDED_CHARS = 100;

/** Sends chat requests with tools in the way that each model can take them, and remembers which way that is. */
export class ToolCalling {
  readonly #needsText = new Map<string, boolean | undefined>();
  /** Once a model has made a proper call, what looks like one in its text is a quotation. */
  readonly #hasCalled = new Set<string>();

  async send(model: Model, request: ChatRequest, options: ChatOptions): Promise<ChatReply> {
    const setting = model.settings.agent.toolCalls;
    if (!request.tools?.length || setting === 'native') return chat(model, request, options);
    const key = `${model.target.baseUrl} ${model.id}`;
    if (setting === 'auto' && this.#needsText.get(key) === undefined)
      this.#needsText.set(key, await templateLacksTools(model, options.signal));
    if (setting === 'text' || this.#needsText.get(key)) return chatWithTextCalls(model, request, options);
    try {
      if (this.#hasCalled.has(key)) return await chat(model, request, options);
      const { tools } = request;
      const { wasWritten, ...reply } = await chatHidingCalls(model, request, options, {
        plainLength: nativePlainLength,
        callsIn: (text) => unparsedCalls(text, tools),
      });
      // A server that cannot read calls often cannot write the earlier ones into the prompt either.
      if (wasWritten) this.#needsText.set(key, true);
      else if (reply.toolCalls.length > 0) this.#hasCalled.add(key);
      return reply;
    } catch (error) {
      if (!(error instanceof ModelError) || !REFUSES_TOOLS.test(error.response.detail ?? '')) throw error;
      this.#needsText.set(key, true);
      return chatWithTextCalls(model, request, options);
    }
  }
}

/**
 * llama.cpp drops tools without a word when the model's template has no place for them. It says so only here.
 * Undefined while the server is down or loading, so that it is asked again.
 */
async function templateLacksTools(model: Model, signal: AbortSignal): Promise<boolean | undefined> {
  if (!model.target.baseUrl.startsWith('http:')) return false;
  const done = new AbortController();
  const props = await within(
    PROBE_TIMEOUT_MS,
    model.json('../props', AbortSignal.any([signal, done.signal])).catch((error: unknown) => error),
  );
  done.abort();
  signal.throwIfAborted();
  if (props instanceof ModelError && (props.fault === 'unreachable' || props.response.status === 503))
    return undefined;
  return (
    isRecord(props) && isRecord(props.chat_template_caps) && props.chat_template_caps.supports_tools === false
  );
}

function chatWithTextCalls(
  model: Model,
  { tools = [], ...request }: ChatRequest,
  options: ChatOptions,
): Promise<ChatReply> {
  return chatHidingCalls(model, { ...request, messages: withToolsAsText(request.messages, tools) }, options, {
    plainLength,
    callsIn: (text) => writtenCalls(text, tools),
  });
}

/** Holds back the text that may be a call, and shows it after all if it was none. */
async function chatHidingCalls(
  model: Model,
  request: ChatRequest,
  options: ChatOptions,
  reader: CallReader,
): Promise<ChatReply & { wasWritten: boolean }> {
  let shown = '';
  let previous = '';
  let held = '';
  let holdsAll = false;
  const show = (length: number): void => {
    if (length === 0) return;
    const text = held.slice(0, length);
    options.onDelta?.({ type: 'text', text });
    [shown, previous, held] = [shown + text, text.slice(-1), held.slice(length)];
  };
  const reply = await chat(model, request, {
    ...options,
    onDelta(delta) {
      if (delta.type !== 'text') return options.onDelta?.(delta);
      held += delta.text;
      if (!holdsAll) show(reader.plainLength(held, previous));
      holdsAll ||= held.length > UNDECIDED_CHARS;
      options.onCallProgress?.(held.length);
    },
  }).catch((error: unknown) => {
    // What came before a stop or a fault is kept, as for any reply.
    show(held.length);
    throw error;
  });
  const written = reply.finish === 'stop' && reply.toolCalls.length === 0 ? reader.callsIn(shown + held) : [];
  if (written.length === 0) {
    show(held.length);
    return { ...reply, wasWritten: false };
  }
  const toolCalls = written.map((call) => ({ id: newCallId(), ...call }));
  return { ...reply, text: shown, toolCalls, wasWritten: true };
}
