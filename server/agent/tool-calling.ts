import { within } from '../core/async.ts';
import { isRecord } from '../core/json.ts';
import { chat } from '../model/chat.ts';
import type { ChatOptions, ChatReply, ChatRequest } from '../model/messages.ts';
import type { Model } from '../model/model.ts';
import { ModelError } from '../model/model-error.ts';
import { newCallId } from '../model/reply-assembler.ts';
import { plainLength, withToolsAsText, writtenCalls } from './text-calls.ts';

const REFUSES_TOOLS =
  /(not|n't) support\w*.{0,30}\b(tool|function)|\b(tools?|function.?call\w*)\b.{0,40}(not (supported|enabled|available)|unsupported|requires --)|no endpoints .{0,30}tool/i;
const PROBE_TIMEOUT_MS = 10_000;

/** Sends chat requests with tools in the way that each model can take them, and remembers which way that is. */
export class ToolCalling {
  readonly #needsText = new Map<string, boolean | undefined>();

  async send(model: Model, request: ChatRequest, options: ChatOptions): Promise<ChatReply> {
    const setting = model.settings.agent.toolCalls;
    if (!request.tools?.length || setting === 'native') return chat(model, request, options);
    const key = `${model.target.baseUrl} ${model.id}`;
    if (setting === 'auto' && this.#needsText.get(key) === undefined)
      this.#needsText.set(key, await templateLacksTools(model, options.signal));
    if (setting === 'text' || this.#needsText.get(key)) return chatWithTextCalls(model, request, options);
    try {
      return await chat(model, request, options);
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

async function chatWithTextCalls(
  model: Model,
  { tools = [], ...request }: ChatRequest,
  options: ChatOptions,
): Promise<ChatReply> {
  let text = '';
  let shown = 0;
  const showUpTo = (length: number): void => {
    if (length > shown) options.onDelta?.({ type: 'text', text: text.slice(shown, length) });
    shown = Math.max(shown, length);
  };
  const reply = await chat(
    model,
    { ...request, messages: withToolsAsText(request.messages, tools) },
    {
      ...options,
      onDelta(delta) {
        if (delta.type !== 'text') return options.onDelta?.(delta);
        text += delta.text;
        showUpTo(shown + plainLength(text.slice(shown)));
        if (text.length > shown) options.onCallProgress?.(text.length - shown);
      },
    },
  );
  const calls = reply.finish === 'stop' ? writtenCalls(text, tools) : [];
  if (calls.length === 0) showUpTo(text.length);
  return {
    ...reply,
    text: text.slice(0, shown),
    toolCalls: calls.map((call) => ({ id: newCallId(), ...call })),
  };
}
