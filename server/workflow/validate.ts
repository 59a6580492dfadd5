import { closest } from 'fastest-levenshtein';
import { isRecord } from '../core/json.ts';
import { describeIssues } from '../core/schema-issue.ts';
import {
  type Condition,
  type NodeKind,
  WORKFLOW_VERSION,
  type Workflow,
  type WorkflowNode,
  type WorkflowProblem,
  workflow as workflowSchema,
  workflowNode,
} from '../core/workflow.ts';
import { Graph } from './graph.ts';

/** `workflow` is there whenever the shape is right, so that an unfinished graph can be edited. */
export interface CheckedWorkflow {
  workflow?: Workflow;
  problems: WorkflowProblem[];
}

const MODEL_NODES: NodeKind[] = ['planner', 'agent', 'reviewer'];
const FIELDS_OF_SOME_KINDS: [keyof WorkflowNode, NodeKind[]][] = [
  ['runner', MODEL_NODES],
  ['model', MODEL_NODES],
  ['role', MODEL_NODES],
  ['fallback', MODEL_NODES],
  ['command', ['command']],
  ['allowFailure', ['command']],
  ['when', ['agent', 'command']],
  ['onFailure', ['command', 'reviewer']],
  ['writes', ['agent']],
  ['checkCitations', ['agent']],
];

export function checkWorkflow(value: unknown): CheckedWorkflow {
  if (isRecord(value) && Number(value.version) > WORKFLOW_VERSION)
    return {
      problems: [{ message: `It is for a newer llma (format ${Number(value.version)}); update llma.` }],
    };
  const parsed = workflowSchema.safeParse(value);
  if (!parsed.success) {
    const inNodes = isRecord(value) && Array.isArray(value.nodes) ? value.nodes.flatMap(shapeProblems) : [];
    return { problems: inNodes.length > 0 ? inNodes : [{ message: `${describeIssues(parsed.error)}.` }] };
  }
  const graph = new Graph(parsed.data);
  // Each check relies on the ones before it.
  for (const check of [checkNames, checkCycles, checkKinds, checkOrder]) {
    const problems = check(graph);
    if (problems.length > 0) return { workflow: parsed.data, problems };
  }
  return { workflow: parsed.data, problems: [] };
}

function shapeProblems(node: unknown, index: number): WorkflowProblem[] {
  const { error } = workflowNode.safeParse(node);
  if (!error) return [];
  const id = isRecord(node) && typeof node.id === 'string' ? node.id : undefined;
  const [unknown] = error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys : [],
  );
  const cause = unknown
    ? `unknown key "${unknown}"; did you mean "${closest(unknown, Object.keys(workflowNode.shape))}"?`
    : `${describeIssues(error)}.`;
  return [{ node: id, message: `Node ${id ? `"${id}"` : index + 1}: ${cause}` }];
}

function at({ id }: WorkflowNode, fault: string | false | undefined): WorkflowProblem[] {
  return fault ? [{ node: id, message: `Node "${id}" ${fault}.` }] : [];
}

function checkNames(graph: Graph): WorkflowProblem[] {
  // Ids name folders, and some file systems ignore case.
  const ids = graph.nodes.map(({ id }) => id.toLowerCase());
  return graph.nodes.flatMap((node, index) => [
    ...at(node, ids.indexOf(node.id.toLowerCase()) < index && 'is there twice'),
    ...[...(node.needs ?? []), node.when?.node, node.onFailure?.backTo].flatMap((id) =>
      at(node, id !== undefined && !graph.node(id) && `names the unknown node "${id}"`),
    ),
  ]);
}

function checkCycles(graph: Graph): WorkflowProblem[] {
  const cyclic = graph.nodes.filter((node) => graph.follows(node, node));
  return cyclic.flatMap((node) => {
    const through = graph.inputsOf(node).find((input) => input === node || graph.follows(input, node));
    return at(node, `is in a cycle, through "${through?.id}"`);
  });
}

function checkKinds(graph: Graph): WorkflowProblem[] {
  const missing = (['planner', 'plan-gate', 'agent', 'reviewer', 'patch-gate'] as const)
    .filter((kind) => graph.ofKind(kind).length === 0)
    .map((kind) => ({ message: `The workflow has no ${kind} node.` }));
  const extra = (['planner', 'plan-gate', 'patch-gate'] as const).flatMap((kind) =>
    graph
      .ofKind(kind)
      .slice(1)
      .flatMap((node) => at(node, `is a second ${kind}; there can be only one`)),
  );
  return [...missing, ...extra, ...graph.nodes.flatMap(checkFields)];
}

function checkFields(node: WorkflowNode): WorkflowProblem[] {
  const { kind, when, command } = node;
  return [
    ...FIELDS_OF_SOME_KINDS.flatMap(([field, kinds]) =>
      at(
        node,
        node[field] !== undefined && !kinds.includes(kind) && `is a ${kind}, which takes no "${field}"`,
      ),
    ),
    ...at(node, kind === 'command' && !command?.trim() && 'has no command'),
    ...at(node, when && faultOfCondition(when)),
  ];
}

function faultOfCondition({ node, is, says, changed }: Condition): string | false {
  const asksAboutNode = Boolean(is ?? says);
  if (node !== undefined && !asksAboutNode)
    return `has a condition on "${node}" with no outcome ("is") or text ("says")`;
  if (node === undefined && asksAboutNode) return 'has a condition that names no "node"';
  if (changed && !changed.some(Boolean)) return 'has a condition with no glob in "changed"';
  return node === undefined && !changed && 'has an empty condition; give it "node" or "changed"';
}

function checkOrder(graph: Graph): WorkflowProblem[] {
  const follows = (node: WorkflowNode, kind: NodeKind): boolean =>
    graph.before(node).some((earlier) => earlier.kind === kind);
  const reachedBy = (kind: NodeKind): WorkflowNode[] =>
    graph.ofKind(kind).flatMap((node) => graph.before(node));
  const [reviewed, gated] = [reachedBy('reviewer'), reachedBy('patch-gate')];
  const reviewsAreGated = graph.ofKind('reviewer').some((node) => gated.includes(node));
  const misplaced = (node: WorkflowNode): string | false => {
    if (node.kind === 'planner')
      return graph.inputsOf(node).length > 0 && 'is the planner, so it cannot need another node';
    if (node.kind === 'plan-gate') return !follows(node, 'planner') && 'does not follow the planner';
    if (node.kind === 'patch-gate') return !reviewsAreGated && 'does not follow the reviewer';
    if (!follows(node, 'plan-gate')) return 'does not follow the plan gate';
    if (node.kind === 'agent' && !reviewed.includes(node)) return 'does not reach the reviewer';
    return reviewsAreGated && !gated.includes(node) && 'does not reach the patch gate';
  };
  return graph.nodes.flatMap((node) => {
    const earlier = graph.before(node);
    const [watched, backTo] = [node.when?.node, node.onFailure?.backTo];
    return [
      ...at(node, misplaced(node)),
      ...at(
        node,
        watched !== undefined &&
          !earlier.some(({ id }) => id === watched) &&
          `has a condition on "${watched}", which it does not follow`,
      ),
      ...at(
        node,
        backTo !== undefined &&
          !earlier.some(({ id, kind }) => id === backTo && kind === 'agent') &&
          `goes back to "${backTo}", which is not an agent that it follows`,
      ),
    ];
  });
}
