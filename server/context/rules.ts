import { clip } from '../core/clipped-text.ts';
import { messageOf } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The project's rules files as sections of a system prompt, in a fixed order. One that cannot be read is a problem, not a failure. */
export async function readRules(
  workspace: Workspace,
  { agentsMd }: { agentsMd: boolean },
): Promise<{ sections: string[]; problems: string[] }> {
  const rules = new Map<string, string>();
  const problems: string[] = [];
  for (const name of [...(agentsMd ? ['AGENTS.md', 'CLAUDE.md'] : []), '.llma/main.md']) {
    try {
      const text = ((await workspace.read(name)).text ?? '').replace(/\r\n?/g, '\n').trim();
      // CLAUDE.md is often a link to AGENTS.md, a copy of it, or a line that imports it.
      if (!text || text === '@AGENTS.md' || rules.has(text)) continue;
      rules.set(text, name);
      if (text.length > LIMITS.rulesChars.value)
        problems.push(
          `${name} is longer than ${LIMITS.rulesChars.value} characters, so its middle is left out.`,
        );
    } catch (error) {
      problems.push(`The rules in ${name} are not used: ${messageOf(error)}`);
    }
  }
  const sections = [...rules].map(
    ([text, name]) => `Project rules from ${name}:\n${clip(text, LIMITS.rulesChars.value)}`,
  );
  return { sections, problems };
}
