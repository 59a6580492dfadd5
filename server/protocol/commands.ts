/** The commands of `workspace/executeCommand`. No schemas here: `initialize` needs the names and must stay quick. */
export const COMMANDS = {
  'llma.completion.accepted': "Counts a suggestion as accepted. One argument: the suggestion's id.",
  'llma.completion.insert': 'Inserts a suggestion. One argument: `{uri, version, position}`.',
  'llma.completion.toggle': 'Turns suggestions on or off. No arguments.',
  'llma.nextEdit': 'Predicts the next edit and offers it. One argument: `{uri, version, position}`.',
  'llma.edit': 'Rewrites a range. One argument: `{uri, version, range, instruction}`.',
} as const;

export type CommandName = keyof typeof COMMANDS;
