import type { Workflow, WorkflowNode } from '../core/workflow.ts';

const ANALYSIS_FILE = 'docs/business-analysis.md';

const SCOPE = `Plan a business analysis of this code, not a change to it. Name the UI flows, APIs, services and schemas that the analyst should read, with their paths, and what is left out. The user will approve this scope.`;

const ANALYSIS = `Read the UI, API, services and schema within the approved scope, then write ${ANALYSIS_FILE} and nothing else. Give it these sections: Actors, Processes, Business rules, Entities, Permissions, Integrations, Gaps.
Begin each claim with one mark: [evidenced] when the code shows it, [inferred] when you conclude it from the code, [unknown] when the code does not say. End each evidenced or inferred claim with its source, as \`path/to/file#symbol\`. Cite only files that you have read.`;

const ANALYSIS_REVIEW = `Check the document against the code: each cited file and symbol must support its claim, each claim must be marked evidenced, inferred or unknown, and no section may be missing.`;

export const BUILT_IN_WORKFLOWS: ReadonlyMap<string, Workflow> = new Map([
  [
    'quick-fix',
    gated('Quick fix', 'One agent makes a small, focused change.', {
      agents: [{ id: 'code', instructions: 'Make the smallest change that does the task.' }],
    }),
  ],
  [
    'multi-branch',
    gated(
      'Multi-branch development',
      'Two agents work side by side: on the code, and on its tests and docs.',
      {
        agents: [
          { id: 'code', instructions: 'Implement the change. Leave tests and documentation alone.' },
          {
            id: 'tests',
            instructions: 'Write the tests and documentation for the change. Leave the code alone.',
          },
        ],
      },
    ),
  ],
  [
    'three-clis',
    gated('Three CLIs', 'Gemini plans, Claude codes, Codex reviews.', {
      planner: { runner: 'gemini' },
      agents: [{ id: 'code', runner: 'claude' }],
      reviewer: { runner: 'codex' },
    }),
  ],
  [
    'business-analysis',
    gated('Business analysis', `Reads the code and writes only ${ANALYSIS_FILE}.`, {
      planner: { title: 'Scope', instructions: SCOPE },
      agents: [{ id: 'analyst', instructions: ANALYSIS, writes: [ANALYSIS_FILE], checkCitations: true }],
      reviewer: { instructions: ANALYSIS_REVIEW },
    }),
  ],
]);

interface Cast {
  planner?: Partial<WorkflowNode>;
  agents: Omit<WorkflowNode, 'kind'>[];
  reviewer?: Partial<WorkflowNode>;
}

function gated(title: string, description: string, { planner, agents, reviewer }: Cast): Workflow {
  return {
    version: 1,
    title,
    description,
    nodes: [
      { id: 'plan', kind: 'planner', ...planner },
      { id: 'approve-plan', kind: 'plan-gate', needs: ['plan'] },
      ...agents.map(
        ({ id, ...agent }): WorkflowNode => ({ id, kind: 'agent', needs: ['approve-plan'], ...agent }),
      ),
      { id: 'review', kind: 'reviewer', needs: agents.map(({ id }) => id), ...reviewer },
      { id: 'approve-patch', kind: 'patch-gate', needs: ['review'] },
    ],
  };
}
