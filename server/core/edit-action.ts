import { oneLine } from './text.ts';

/** The edits that need no typed instruction. */
export const EDIT_ACTIONS = ['fix', 'optimise', 'document', 'tests'] as const;
export type EditAction = (typeof EDIT_ACTIONS)[number];

const TITLES = { fix: 'Fix', optimise: 'Optimise', document: 'Document', tests: 'Write tests' };

export function editTitle({
  action,
  instruction = 'Edit',
}: {
  action?: EditAction;
  instruction?: string;
}): string {
  return action ? TITLES[action] : oneLine(instruction, 60);
}
