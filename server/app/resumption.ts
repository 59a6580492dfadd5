import { type Directive, directiveOf } from '../core/directive.ts';

/** `@resume RUN` or `@apply RUN`, and whatever the user wrote after it. */
export function splitResumption(text: string): { directive: Directive; rest: string } | undefined {
  const [whole = '', head = ''] = /^\s*(@\w+\s+\w+)[,:.]?(?=\s|$)/.exec(text) ?? [];
  const directive = directiveOf({ text: head });
  return directive && 'runId' in directive ? { directive, rest: text.slice(whole.length).trim() } : undefined;
}
