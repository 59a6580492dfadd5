import { UserError } from './errors.ts';

export const ORCHESTRATIONS = ['sequential', 'parallel', 'pipeline'] as const;
export type Orchestration = (typeof ORCHESTRATIONS)[number];

/** A message that starts or resumes the work of several agents. */
export type Directive =
  | { kind: 'orchestrate'; how: Orchestration; task: string }
  /** With no `name`, the default workflow. */
  | { kind: 'workflow'; name?: string; task: string }
  | { kind: 'resume' | 'apply'; runId: string };

/** `@orchestrate[:HOW]` or `@workflow[:NAME]`, at the start of a message. */
export const DIRECTIVE_WORD = /^\s*@(orchestrate|workflow)(?::(?:"([^"\n]+)"|(\S*)))?(?=\s|$)/;

/** `@resume RUN` or `@apply RUN`, which further words may follow. */
export const RESUMPTION = /^\s*@(resume|apply)\s+([0-9a-f]{8})[,:.]?(?=\s|$)/;

/** The words of a message outrank a client's switches. Throws for one that is malformed. */
export function directiveOf(message: {
  text: string;
  orchestrate?: Orchestration;
  workflow?: string;
}): Directive | undefined {
  const { text, orchestrate, workflow } = message;
  const [, verb, runId] = RESUMPTION.exec(text) ?? [];
  if (runId) return { kind: verb === 'apply' ? 'apply' : 'resume', runId };
  const [word, kind, quoted, bare] = DIRECTIVE_WORD.exec(text) ?? [];
  if (!word) {
    if (workflow !== undefined) return { kind: 'workflow', name: workflow || undefined, task: text };
    return orchestrate && { kind: 'orchestrate', how: orchestrate, task: text };
  }
  const [task, argument] = [text.slice(word.length).trim(), quoted ?? (bare || undefined)];
  if (!task) throw new UserError(`Write the task after ${word.trim()}.`);
  if (kind === 'workflow') return { kind, name: argument ?? (workflow || undefined), task };
  const how = ORCHESTRATIONS.find((known) => known === (argument ?? orchestrate ?? 'sequential'));
  if (!how) throw new UserError(`There is no ${word.trim()}; choose ${ORCHESTRATIONS.join(', ')}.`);
  return { kind: 'orchestrate', how, task };
}
