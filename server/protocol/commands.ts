/** The commands of `workspace/executeCommand`. No schemas here: `initialize` needs the names and must stay quick. */
export const COMMANDS = {
  'llma.completion.accepted': "Counts a suggestion as accepted. One argument: the suggestion's id.",
  'llma.completion.insert': 'Inserts a suggestion. One argument: `{uri, version, position}`.',
  'llma.completion.toggle': 'Turns suggestions on or off. No arguments.',
  'llma.nextEdit': 'Predicts the next edit and makes it. One argument: `{uri, version, position}`.',
  'llma.edit':
    'Proposes an edit and shows it, or applies it where the client cannot show it. One argument: `{uri, version?, range, instruction?, action?, diagnostics?}`; with no instruction and no action, the user is asked for one.',
  'llma.explain': 'Explains a range. One argument: `{uri, version?, range}`.',
  'llma.review':
    'Reviews a range, a file or the uncommitted diff. One optional argument: `{uri?, version?, range?, folder?}`.',
  'llma.fixFinding': "Proposes a fix for a review's finding. One argument: `{uri, findingId}`.",
  'llma.dismissFindings': "Removes a review's diagnostics. One optional argument: `{uri?, findingId?}`.",
  'llma.stopEdits': 'Stops every running edit, explanation and review.',
} as const;

export type CommandName = keyof typeof COMMANDS;
