import { type AgentOutcome, runAgent } from '../agent/loop.ts';
import { AGENT_PROMPT, ASK_PROMPT } from '../agent/prompts.ts';
import { BUILT_IN_TOOLS } from '../tools/built-in.ts';
import { createToolbox } from '../tools/toolbox.ts';
import { openConversation } from './open-conversation.ts';
import type { Turn } from './turn.ts';

/** Runs the turn in the mode that the user chose. */
export async function runMode(turn: Turn): Promise<AgentOutcome> {
  const { request, project, host, journal, signal } = turn;
  const settings = project.settings();
  const acts = request.mode === 'agent';
  const conversation = await openConversation(turn, {
    journal,
    instructions: acts
      ? settings.chat.agentSystemPrompt || AGENT_PROMPT
      : settings.chat.systemPrompt || ASK_PROMPT,
    model: request.model ?? (acts ? settings.agent.model : undefined),
  });
  const env = project.shared.environment.variables;
  const toolbox = createToolbox(acts ? BUILT_IN_TOOLS : [], {
    workspace: project.workspace,
    host,
    journal,
    env,
  });
  return runAgent({ conversation, toolbox, maxIterations: settings.apply.maxIterations }, signal);
}
