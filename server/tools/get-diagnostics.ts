import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { within } from '../core/async.ts';
import type { Diagnostic } from '../core/host.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { defineTool } from './tool.ts';

const ANSWER_TIMEOUT_MS = 5000;
/** Language servers publish some time after an edit, and nothing says when they are done. */
const SETTLE_WAITS_MS = [200, 400, 600];

export const getDiagnostics = defineTool({
  name: 'get_diagnostics',
  kind: 'read',
  description: "Get the editor's errors and warnings, for one file or for all.",
  input: z.object({ path: z.string().optional() }),
  title: ({ path }) => `Check ${path || 'the project'} for problems`,
  prepare: ({ path }, { workspace }) => ({
    kind: 'read',
    async run(signal) {
      const real = path ? workspace.policy.resolve(path) : undefined;
      const found = await diagnosticsOf(workspace, real === workspace.root ? undefined : real, signal);
      if (!found) return "Diagnostics are not available here. Run the project's compiler or tests instead.";
      return describe(workspace, found) || 'No problems are reported.';
    },
  }),
});

/** Call it before an edit. The function that it gives describes the errors that the edit brought, if any. */
export async function watchForNewErrors(
  workspace: Workspace,
  paths: string[],
  signal: AbortSignal,
): Promise<() => Promise<string>> {
  const errors = async (): Promise<Diagnostic[] | undefined> =>
    (await diagnosticsOf(workspace, undefined, signal))?.filter(({ severity }) => severity === 'error');
  // Editors analyse open files only.
  const before = paths.some((path) => workspace.editor.buffer(path)) ? await errors() : undefined;
  return async () => {
    for (const wait of before ? SETTLE_WAITS_MS : []) {
      await sleep(wait, undefined, { signal });
      // By message, since the edit moves the lines.
      const known = (before ?? []).map(({ path, message }) => path + message);
      const fresh = ((await errors()) ?? []).filter(({ path, message }) => !takeOut(known, path + message));
      if (fresh.length > 0) return `\nNew errors:\n${describe(workspace, fresh)}`;
    }
    return '';
  };
}

async function diagnosticsOf(
  { editor, policy }: Workspace,
  path: string | undefined,
  signal: AbortSignal,
): Promise<Diagnostic[] | undefined> {
  const all = await within(ANSWER_TIMEOUT_MS, editor.diagnostics(path, signal));
  return all?.filter(
    (found) => (!path || found.path === path) && isAbsolute(found.path) && policy.allows(found.path),
  );
}

function describe({ policy }: Workspace, diagnostics: Diagnostic[]): string {
  return diagnostics
    .map(({ path, line, severity, message }) => `${policy.nameOf(path)}:${line}: ${severity}: ${message}`)
    .join('\n');
}

function takeOut(list: string[], item: string): boolean {
  return list.includes(item) && list.splice(list.indexOf(item), 1).length > 0;
}
