import { UserError } from '../core/errors.ts';
import type { ToolCall } from '../core/events/chat.ts';
import type { ToolSpec } from '../model/messages.ts';
import type { Conversation } from './conversation.ts';
import { RepetitionGuard } from './repetition.ts';

/** The tools of one agent. */
export interface Toolbox {
  specs(): readonly ToolSpec[];
  /** Records a result for every call, even when stopped, and gives their texts. */
  run(calls: readonly ToolCall[], signal: AbortSignal): Promise<string[]>;
}

export interface Agent {
  conversation: Conversation;
  toolbox: Toolbox;
  maxIterations: number;
}

export interface AgentOutcome {
  /** `cancelled`: the user declined a plan or a patch. */
  status: 'done' | 'limit' | 'cancelled';
  /** The last thing that the model said. */
  text: string;
  /** A message for the user. */
  error?: string;
}

/** The one loop. Ask, Agent, Plan, subagents and workflow nodes differ only in what they pass in. */
export async function runAgent(
  { conversation, toolbox, maxIterations }: Agent,
  signal: AbortSignal,
): Promise<AgentOutcome> {
  const repetition = new RepetitionGuard();
  let text = '';
  for (let iteration = 0; iteration < maxIterations; iteration++) {
    const reply = await conversation.next(toolbox.specs(), signal);
    text = reply.text;
    if (reply.finish === 'length') {
      throw new UserError(
        "The reply was cut off at the model's length limit, so no step in it was run; ask it to continue.",
      );
    }
    if (reply.finish === 'filtered') throw new UserError("The provider's content filter stopped the reply.");
    if (reply.toolCalls.length === 0) return { status: 'done', text };
    const results = await toolbox.run(reply.toolCalls, signal);
    signal.throwIfAborted();
    repetition.check(reply.toolCalls, results);
  }
  return { status: 'limit', text };
}
