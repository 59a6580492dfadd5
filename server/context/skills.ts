import { UserError } from '../core/errors.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Definition, loadDefinitions } from './definitions.ts';

export async function listSkills(workspace: Workspace): Promise<Definition[]> {
  return (await loadDefinitions(workspace, 'skills')).found;
}

/** The skill that a message starts with, as `/NAME` or `/skill NAME`. */
export async function invokedSkill(workspace: Workspace, message: string): Promise<Definition | undefined> {
  const [, explicit, name] = /^\s*\/(skill(?:\s+|$))?(\S*)/.exec(message) ?? [];
  if (name === undefined) return undefined;
  const { found, problems } = await loadDefinitions(workspace, 'skills');
  const skill = found.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
  const problem = problems.find(
    (sentence) => sentence.includes(`/${name}.md `) || sentence.includes(`/${name}/`),
  );
  if (skill || !(explicit || problem)) return skill;
  const known =
    found.length > 0
      ? `the skills are ${found.map((other) => other.name).join(', ')}`
      : 'skills live in .llma/skills/';
  throw new UserError(problem ?? `There is no skill "${name}"; ${known}.`);
}

export function skillInstructions({ name, file, prompt, tools }: Definition): string {
  const limit = tools
    ? `\n\nWith this skill you may use only these tools: ${tools.join(', ') || 'none'}.`
    : '';
  return `Follow the skill "${name}" (${file}):\n\n${prompt}${limit}`;
}
