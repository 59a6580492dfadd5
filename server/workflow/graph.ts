import type { NodeKind, Workflow, WorkflowNode } from '../core/workflow.ts';

/** A workflow's nodes, and which come before which. */
export class Graph {
  readonly nodes: readonly WorkflowNode[];
  readonly #byId: Map<string, WorkflowNode>;

  constructor({ nodes }: Workflow) {
    this.nodes = nodes;
    this.#byId = new Map(nodes.map((node) => [node.id, node]));
  }

  node(id: string): WorkflowNode | undefined {
    return this.#byId.get(id);
  }

  ofKind(kind: NodeKind): WorkflowNode[] {
    return this.nodes.filter((node) => node.kind === kind);
  }

  /** What `node` needs itself, in the file's order, which is the order of merging. */
  inputsOf(node: WorkflowNode): WorkflowNode[] {
    return this.nodes.filter(({ id }) => node.needs?.includes(id));
  }

  /** Everything that finishes before `node` starts, each after what it needs. Holds `node` if that is in a cycle. */
  before(node: WorkflowNode): WorkflowNode[] {
    const seen = new Set<WorkflowNode>();
    const visit = (at: WorkflowNode): WorkflowNode[] =>
      this.inputsOf(at).flatMap((input) =>
        seen.has(input) ? [] : (seen.add(input), [...visit(input), input]),
      );
    return visit(node);
  }

  follows(node: WorkflowNode, earlier: WorkflowNode): boolean {
    return this.before(node).includes(earlier);
  }
}

export function titleOf({ id, title }: WorkflowNode): string {
  return title || id;
}
