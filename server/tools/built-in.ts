import * as z from 'zod';
import { changeToText } from '../core/change-set.ts';
import { LIMITS } from '../core/limits.ts';
import { lineEndingOf, splitLines, withLineEnding } from '../core/text.ts';
import { replaceInText } from '../edits/search-replace.ts';
import { defineTool } from './tool.ts';

export const BUILT_IN_TOOLS = [
  defineTool({
    name: 'read_file',
    description: 'Read a text file.',
    input: z.object({ path: z.string(), offset: z.int().optional(), limit: z.int().optional() }),
    title: ({ path }) => `Read ${path}`,
    prepare: ({ path, offset = 1, limit = 2000 }, workspace) => ({
      kind: 'read',
      run: async () =>
        splitLines((await workspace.readExisting(path)).text)
          .slice(offset - 1, offset - 1 + limit)
          .join(''),
    }),
  }),
  defineTool({
    name: 'write_file',
    description: 'Create a file, or replace all of its content.',
    input: z.object({ path: z.string(), content: z.string() }),
    title: ({ path }) => `Write ${path}`,
    async prepare({ path, content }, workspace) {
      const file = await workspace.read(path);
      const text = file.text ? withLineEnding(content, lineEndingOf(file.text)) : content;
      return { kind: 'write', changeSet: { label: `Write ${path}`, files: [changeToText(file, text)] } };
    },
  }),
  defineTool({
    name: 'replace_in_file',
    description: 'Replace exact text in a file.',
    input: z.object({
      path: z.string(),
      old_str: z.string().min(1),
      new_str: z.string(),
      replace_all: z.boolean().optional(),
    }),
    title: ({ path }) => `Edit ${path}`,
    async prepare(input, workspace) {
      const file = await workspace.readExisting(input.path);
      const change = replaceInText(file, {
        search: input.old_str,
        replacement: input.new_str,
        all: input.replace_all ?? false,
      });
      return { kind: 'write', changeSet: { label: `Edit ${input.path}`, files: [change] } };
    },
  }),
  defineTool({
    name: 'run_terminal',
    description: "Run a shell command in the project's root.",
    input: z.object({
      command: z.string(),
      timeout: z.number().positive().max(LIMITS.commandSeconds.value).optional(),
    }),
    title: ({ command }) => `Run ${command}`,
    prepare: ({ command, timeout = 120 }) => ({ kind: 'command', command, timeoutSeconds: timeout }),
  }),
];
