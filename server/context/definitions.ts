import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { oneLine } from '../core/text.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { parseFrontmatter } from './frontmatter.ts';

/** A skill or a role: a Markdown file in the project. */
export interface Definition {
  name: string;
  description: string;
  prompt: string;
  /** The only tools that it may use. Absent means no limit of its own. */
  tools?: string[];
  deniedTools?: string[];
  /** Relative to the workspace. */
  file: string;
}

export interface Definitions {
  found: Definition[];
  /** Files that could not be loaded, as sentences for the user. */
  problems: string[];
}

/** Earlier folders win. */
const HOMES = ['.llma', '.claude'];
const DESCRIPTION_CHARS = LIMITS.descriptionChars.value;

/** Claude Code's tool names, so that its files keep their limits. */
const FOREIGN_TOOLS = new Map([
  ['read', ['read_file']],
  ['glob', ['list_files']],
  ['ls', ['list_files']],
  ['grep', ['search_files']],
  ['write', ['write_file']],
  ['edit', ['replace_in_file', 'patch_file']],
  ['multiedit', ['replace_in_file', 'patch_file']],
  ['bash', ['run_terminal']],
  ['webfetch', ['web_fetch']],
  ['task', ['delegate_to_agent']],
  ['agent', ['delegate_to_agent']],
  ['skill', ['load_skill']],
  ['askuserquestion', ['ask_user']],
]);

export async function loadDefinitions(workspace: Workspace, kind: 'skills' | 'agents'): Promise<Definitions> {
  const definitions: Definitions = { found: [], problems: [] };
  for (const home of HOMES) {
    const folder = `${home}/${kind}`;
    for (const entry of (await readdir(join(workspace.root, folder)).catch((): string[] => [])).sort()) {
      const isFile = /\.md$/i.test(entry);
      if (entry.startsWith('.') || (!isFile && kind === 'agents')) continue;
      const file = isFile ? `${folder}/${entry}` : `${folder}/${entry}/SKILL.md`;
      try {
        const { text } = await workspace.read(file);
        const definition =
          text === null ? undefined : definitionOf(text, file, entry.replace(/\.md$/i, ''), kind);
        if (definition && !definitions.found.some(({ name }) => name === definition.name))
          definitions.found.push(definition);
      } catch (error) {
        definitions.problems.push(`${file} was not loaded: ${messageOf(error).replace(/\.$/, '')}.`);
      }
    }
  }
  return definitions;
}

function definitionOf(text: string, file: string, fileName: string, kind: string): Definition {
  const { fields, body } = parseFrontmatter(text);
  const field = (key: string): string => (typeof fields[key] === 'string' ? fields[key].trim() : '');
  return {
    name: ((kind === 'skills' && field('name')) || fileName).replace(/\s+/g, '-'),
    description: oneLine(field('description') || (body.split('\n')[0] ?? ''), DESCRIPTION_CHARS),
    prompt: body,
    tools: toolNames(
      fields.tools ?? fields.tool ?? fields['allowed-tools'] ?? fields.allowed_tools ?? fields.allowedtools,
    ),
    deniedTools: toolNames(
      fields.disallowedtools ?? fields['disallowed-tools'] ?? fields.disallowed_tools,
    )?.flatMap(allDeniedBy),
    file,
  };
}

/** Python can run any command, and an MCP server's name stands for all of its tools. */
function allDeniedBy(name: string): string[] {
  if (name === 'run_terminal') return [name, 'run_python'];
  return name.startsWith('mcp_') && !name.endsWith('*') ? [name, `${name}_*`] : [name];
}

function toolNames(value: unknown): string[] | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  const written = Array.isArray(value)
    ? value.filter((item) => typeof item === 'string').join()
    : JSON.stringify(value).replaceAll('\\n', ' ');
  const names = written.replace(/\([^)]*\)/g, '').match(/[\w*][\w*-]*/g) ?? [];
  return names.flatMap((name) => FOREIGN_TOOLS.get(name.toLowerCase()) ?? name.replaceAll('__', '_'));
}
