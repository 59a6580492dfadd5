// Helix shows ten code actions at a time and Zed twelve, so they get those that suit the moment, the likeliest first.
import type { CodeAction } from 'vscode-languageserver/node';

const WITH_SELECTION = [
  'Edit…',
  'Chat about this',
  'Explain',
  'Fix',
  'Finish this change',
  'Document',
  'Write tests',
  'Optimise',
  'Review',
];
const AT_CURSOR = [
  'Edit…',
  'Chat',
  'Make the next edit',
  'Finish this change',
  'Complete here',
  'Explain',
  'Fix',
  'Review this file',
  'Review uncommitted changes',
  'Turn suggestions off',
  'Turn suggestions on',
];

/** What neither list names is there only for now, such as a fix or a Stop, and so comes first. */
export function shortMenu(actions: readonly CodeAction[], hasSelection: boolean): CodeAction[] {
  const nameOf = ({ title }: CodeAction): string => title.replace(/^llma: /, '');
  const passing = actions.filter((action) => ![...WITH_SELECTION, ...AT_CURSOR].includes(nameOf(action)));
  const usual = (hasSelection ? WITH_SELECTION : AT_CURSOR).flatMap((name) =>
    actions.filter((action) => nameOf(action) === name),
  );
  // Helix sorts by kind, so these must share one.
  return [...passing, ...usual.map((action) => ({ ...action, kind: 'refactor' }))];
}
