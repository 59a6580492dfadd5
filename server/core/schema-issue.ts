import type * as z from 'zod';

/** Why a value does not fit its schema, as a clause: `models.0.name: expected string, received number`. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 3)
    .map((issue) => describeIssue(issue, []))
    .join('; ');
}

function describeIssue(issue: z.core.$ZodIssue, parent: PropertyKey[]): string {
  const path = [...parent, ...issue.path];
  const where = path.length > 0 ? `${path.map(String).join('.')}: ` : '';
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return where + clauseOf(issue);
  // An alternative that failed inside the value, not on its type, is the one that was meant.
  const alternatives = issue.errors.flat();
  const meant = alternatives.find((inner) => inner.path.length > 0 || inner.code === 'unrecognized_keys');
  return meant ? describeIssue(meant, path) : where + alternatives.map(clauseOf).join(', or ');
}

function clauseOf({ message }: z.core.$ZodIssue): string {
  return message.replace(/^Invalid (input|option): /, '');
}
