import { tell } from '../agent/crew.ts';
import { type AgentOutcome, runAgent, type Toolbox } from '../agent/loop.ts';
import { planStateOf, runPlanMode } from '../agent/plan/plan-mode.ts';
import { AGENT_PROMPT, ASK_PROMPT } from '../agent/prompts.ts';
import type { Definition } from '../context/definitions.ts';
import { invokedSkill, skillInstructions } from '../context/skills.ts';
import { type Directive, directiveOf } from '../core/directive.ts';
import { UserError } from '../core/errors.ts';
import type { Journal } from '../core/events/index.ts';
import { openConversation } from './open-conversation.ts';
import type { Turn } from './turn.ts';

/** Runs the turn in the mode that the user chose. */
export async function runMode(turn: Turn): Promise<AgentOutcome> {
  const { request, project, journal } = turn;
  // A Subagents switch that was left on means nothing in Ask mode, or in Plan mode, which has its own roles.
  const directive = directiveOf(request.mode === 'agent' ? request : { ...request, orchestrate: undefined });
  if (directive && request.mode === 'ask')
    throw new UserError('Ask mode cannot change anything, so it starts no agents; switch to Agent mode.');
  if (directive?.kind === 'orchestrate' && request.mode === 'plan')
    throw new UserError('@orchestrate starts work without a plan; switch to Agent mode.');
  const skill = await invokedSkill(project.workspace, request.text);
  if (skill) tell(journal, skillInstructions(skill));
  return request.mode === 'ask' ? ask(turn) : act(turn, skill, directive);
}

async function ask(turn: Turn): Promise<AgentOutcome> {
  const { request, project, journal, signal } = turn;
  const settings = project.settings();
  const conversation = await openConversation(turn, {
    journal,
    instructions: settings.chat.systemPrompt || ASK_PROMPT,
    model: request.model,
  });
  return runAgent(
    { conversation, toolbox: noTools(journal), maxIterations: settings.apply.maxIterations },
    signal,
  );
}

async function act(
  turn: Turn,
  skill: Definition | undefined,
  directive: Directive | undefined,
): Promise<AgentOutcome> {
  const { request, project, journal, signal } = turn;
  const [{ TurnCrew }, { offerTrust }] = await Promise.all([import('./turn-crew.ts'), import('./trust.ts')]);
  const crew = await TurnCrew.assemble(turn);
  try {
    await offerTrust(turn, crew.approver);
    const settings = project.settings();
    const agent = {
      instructions: settings.chat.agentSystemPrompt || AGENT_PROMPT,
      model: request.model ?? settings.agent.model,
      limits: [{ tools: skill?.tools, deniedTools: skill?.deniedTools }],
    };
    if (directive || journal.events().some(({ type }) => type === 'run')) {
      const { pausedRun, runTeam } = await import('./team-work.ts');
      const wanted = directive ?? (await pausedRun(turn));
      if (wanted) return await runTeam(turn, crew, wanted, agent);
    }
    // A plan that was waiting for its answer is asked about again, in Agent mode too.
    const followsPlan = request.mode === 'plan' || planStateOf(journal.events()).stage === 'approval';
    return await (followsPlan ? runPlanMode(crew, agent, signal) : crew.run(journal, agent, signal));
  } finally {
    await crew.changes.close();
  }
}

/** Some models call tools that they were never offered. */
function noTools(journal: Journal): Toolbox {
  const text = 'Error: There are no tools in Ask mode. Answer in text; the user can switch to Agent mode.';
  return {
    specs: () => [],
    async run(calls) {
      for (const { id, name } of calls)
        journal.record({ type: 'tool-result', callId: id, name, status: 'error', text });
      return calls.map(() => text);
    },
  };
}
