/** The commands of `workspace/executeCommand`. No schemas here: `initialize` needs the names and must stay quick. */
export const COMMANDS = {
  'llma.edit': 'Rewrites a range. One argument: `{uri, version, range, instruction}`.',
} as const;

export type CommandName = keyof typeof COMMANDS;
