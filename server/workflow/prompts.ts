import { clip } from '../core/clipped-text.ts';
import { LIMITS } from '../core/limits.ts';
import { fenced } from '../core/text.ts';
import type { WorkflowNode } from '../core/workflow.ts';
import { resultOf, type RunContext } from './run-context.ts';

export const PLANNER_ROLE =
  'You are the planner. Study the project with the tools, which can only read, and write a short, concrete plan: what changes in which file, and how to tell that it works. Do not write the code.';

const VERDICT_LINE =
  /^[ \t>*_#`-]{0,40}(?:final |overall )?verdict[\s*_`:：–—-]{0,40}(approved?|pass(?:ed)?|accept(?:ed)?|lgtm|(?:needs?[ _]|request(?:ed)?[ _])?changes?|reject(?:ed)?|fail(?:ed)?|not approved)\b(?![\s*_`]*(?:or\b|[/|]))/gim;

export function plannerTask(context: RunContext, node: WorkflowNode): string {
  const agents = context.graph.ofKind('agent').map((agent) => {
    const after = context.graph.before(agent).filter(({ kind }) => kind === 'agent');
    const order = after.length > 0 ? ` (after ${after.map(({ id }) => id).join(', ')})` : '';
    return `- ${agent.id}${order}${agent.instructions ? `: ${agent.instructions}` : ''}`;
  });
  const sharing =
    agents.length > 1
      ? 'Give each of these agents a section, headed by its name. They work in separate copies of the project, so give no file to two that work at the same time, and fix the names that they share.'
      : 'This agent will carry the plan out.';
  return sections([
    ['Task', context.run.record.briefing],
    ['Your instructions', node.instructions],
    ['Who does the work', `${sharing}\n\n${agents.join('\n')}`],
  ]);
}

export function revisionTask(
  context: RunContext,
  node: WorkflowNode,
  plan: string,
  feedback: string,
): string {
  return `${plannerTask(context, node)}\n\n${sections([
    ['Your earlier plan', plan],
    ['Write the whole plan again, as the user asks', feedback],
  ])}`;
}

export function agentTask(context: RunContext, node: WorkflowNode): string {
  const others = context.graph.ofKind('agent').filter((agent) => agent !== node);
  const part = [
    `You are the agent "${node.id}".`,
    others.length > 0 && `Do only your part; ${others.map(({ id }) => `"${id}"`).join(', ')} do the rest.`,
    node.writes && `You may change only ${node.writes.join(', ')}.`,
    node.instructions,
  ];
  return sections([
    ...approvedWork(context),
    ...reports(context, context.graph.inputsOf(node)),
    ['Your part', part.filter(Boolean).join(' ')],
  ]);
}

export function repairTask(
  context: RunContext,
  node: WorkflowNode,
  heading: string,
  findings: string,
): string {
  const note = 'The work is in the files already. Fix what follows, and change nothing else.';
  return `${agentTask(context, node)}\n\n${sections([[heading, `${note}\n\n${findings}`]])}`;
}

export function reviewerTask(context: RunContext, node: WorkflowNode, diff: string): string {
  return sections([
    ...approvedWork(context),
    ...reports(context, context.graph.before(node)),
    [
      'The change',
      diff ? fenced(clip(diff, LIMITS.handoverChars.value - 100), 'diff') : 'No file was changed.',
    ],
    ['Your instructions', node.instructions],
    [
      'Your answer',
      'The files hold the change already. Review it against the task and the plan. End with one line: "VERDICT: APPROVE" or "VERDICT: CHANGES".',
    ],
  ]);
}

/** Without a last line that holds only the verdict. */
export function withoutVerdict(review: string): string {
  const lines = review.trimEnd().split('\n');
  const isBare = !/[\p{L}\p{N}]/u.test((lines.at(-1) ?? '').replace(VERDICT_LINE, ''));
  return isBare && verdictIn(lines.at(-1) ?? '') !== 'unknown'
    ? lines.slice(0, -1).join('\n').trimEnd()
    : review;
}

/** Only a verdict on a line of its own counts: prose that mentions approval does not. */
export function verdictIn(review: string): 'passed' | 'failed' | 'unknown' {
  const word = [...review.matchAll(VERDICT_LINE)].at(-1)?.[1];
  if (!word) return 'unknown';
  return /^(approve|pass|accept|lgtm)/i.test(word) ? 'passed' : 'failed';
}

type Section = [heading: string, body: string | undefined];

function approvedWork(context: RunContext): Section[] {
  const [gate] = context.graph.ofKind('plan-gate');
  return [
    ['Task', context.run.record.briefing],
    ['The approved plan', gate && resultOf(context, gate)?.output],
  ];
}

function reports(context: RunContext, nodes: readonly WorkflowNode[]): Section[] {
  return nodes
    .filter(({ kind }) => kind !== 'planner' && kind !== 'plan-gate')
    .map((node) => [
      `Output of "${node.id}"`,
      clip(resultOf(context, node)?.output ?? '', LIMITS.handoverChars.value),
    ]);
}

function sections(parts: Section[]): string {
  return parts
    .flatMap(([heading, body]) => (body?.trim() ? `# ${heading}\n\n${body.trim()}` : []))
    .join('\n\n');
}
