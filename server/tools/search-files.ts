import * as z from 'zod';
import { LIMITS } from '../core/limits.ts';
import { searchFiles as search } from '../workspace/search.ts';
import { defineTool } from './tool.ts';

export const searchFiles = defineTool({
  name: 'search_files',
  kind: 'read',
  description: 'Search the text of files with a regular expression.',
  input: z.object({
    pattern: z.string(),
    path: z.string().optional(),
    file_glob: z.string().optional().describe('Such as *.ts'),
  }),
  title: ({ pattern, path }) => `Search ${path && path !== '.' ? `${path} ` : ''}for ${pattern}`,
  prepare: ({ pattern, path, file_glob: glob }, { workspace, environment }) => ({
    kind: 'read',
    async run(signal) {
      const maxMatches = LIMITS.searchMatches.value;
      const matches = await search(workspace, environment, {
        pattern,
        folder: path || undefined,
        glob,
        maxMatches,
        signal,
      });
      const lines = matches.slice(0, maxMatches).map(({ name, line, text }) => `${name}:${line}: ${text}`);
      if (matches.length > maxMatches) lines.push(`[… cut after ${maxMatches} matches; narrow the search …]`);
      return lines.join('\n') || 'No matches.';
    },
  }),
});
