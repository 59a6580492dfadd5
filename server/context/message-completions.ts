import type { Environment } from '../config/environment.ts';
import { listFiles } from '../workspace/search.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { mentionOf } from './mentions.ts';
import { listSkills } from './skills.ts';
import { SLASH_COMMANDS } from './slash-commands.ts';

interface Item {
  label: string;
  insertText: string;
  kind: 'command' | 'skill' | 'context' | 'folder' | 'file';
  description?: string;
}

export interface MessageCompletions {
  /** The end of the text that an item replaces. */
  prefix: string;
  items: Item[];
}

const MOST_ITEMS = 50;
const CONTEXT_MENTIONS = {
  '@file': 'A file, by its path; alone, the open file',
  '@folder': 'A folder, by its path; alone, the whole project',
  '@diagnostics': "The editor's errors and warnings",
  '@diff': 'The uncommitted changes',
};
export const ORCHESTRATION_WORDS = {
  '@orchestrate': "Run the project's chain of roles",
  '@orchestrate:sequential': "Run the roles in turn, each with the last one's result",
  '@orchestrate:parallel': 'Run the roles at the same time',
  '@orchestrate:pipeline': 'Run the roles in turn, sharing every result',
  '@workflow': 'Run the default workflow, in worktrees',
};

/** What may follow the `/` or `@` at the end of `text`, best first. */
export async function completeMessage(
  text: string,
  workspace: Workspace | undefined,
  environment: Environment,
  signal: AbortSignal,
  directives: () => Promise<Record<string, string>> = async () => ({}),
): Promise<MessageCompletions> {
  const [, afterSkill, command] = /^\s*(?:\/skill\s+([\w.-]*)|(\/[\w.-]*))$/.exec(text) ?? [];
  if (command !== undefined) return best(command, command.slice(1), await commands(workspace));
  if (afterSkill !== undefined) return best(afterSkill, afterSkill, await skills(workspace, ''));
  const mention = /(?<=^|[\s(])@(?:(file|folder)[: ])?(?:"([^"\n]*)|([^\s"]*))$/.exec(text.slice(-1000));
  if (!mention) return { prefix: '', items: [] };
  const [prefix, only, quoted, bare = ''] = mention;
  const files = workspace ? await listFiles(workspace, environment, { signal }) : [];
  const keywords = {
    ...CONTEXT_MENTIONS,
    ...(text.trimStart() === prefix && { ...ORCHESTRATION_WORDS, ...(await directives()) }),
  };
  const items = [
    ...Object.entries(keywords).map(([label, description]) => item('context', label, description)),
    ...foldersOf(files).map((folder) => item('folder', mentionOf(folder))),
    ...files.map((file) => item('file', mentionOf(file))),
  ];
  return best(prefix, quoted ?? bare, only ? items.filter(({ kind }) => kind === only) : items);
}

async function commands(workspace: Workspace | undefined): Promise<Item[]> {
  const builtIn = [
    ...[...SLASH_COMMANDS].map(([name, { description }]) => item('command', `/${name}`, description)),
    item('command', '/skill', 'Use a skill, by its name'),
  ];
  const own = await skills(workspace, '/');
  return [...builtIn, ...own.filter((skill) => !builtIn.some(({ label }) => label === skill.label))];
}

async function skills(workspace: Workspace | undefined, sign: string): Promise<Item[]> {
  const found = workspace ? await listSkills(workspace) : [];
  return found.map(({ name, description }) => item('skill', sign + name, description));
}

function item(kind: Item['kind'], label: string, description?: string): Item {
  return { label, insertText: `${label} `, kind, description };
}

function foldersOf(files: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const file of files) {
    for (let at = file.indexOf('/'); at !== -1; at = file.indexOf('/', at + 1))
      folders.add(file.slice(0, at + 1));
  }
  return [...folders];
}

/** A match at the start comes first, then one at the start of the file's name, then any; nearer the root within each. */
function best(prefix: string, typed: string, items: readonly Item[]): MessageCompletions {
  const wanted = typed.toLowerCase();
  const ranked = items.flatMap((candidate) => {
    const name = candidate.label.replace(/^[/@]"?/, '').toLowerCase();
    if (!name.includes(wanted)) return [];
    const place = name.startsWith(wanted) ? 0 : name.includes(`/${wanted}`) ? 1 : 2;
    return { candidate, place, depth: name.replace(/\/"?$/, '').split('/').length };
  });
  ranked.sort((a, b) => a.place - b.place || a.depth - b.depth);
  return { prefix, items: ranked.slice(0, MOST_ITEMS).map(({ candidate }) => candidate) };
}
