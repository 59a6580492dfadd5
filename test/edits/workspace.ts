import { type Editor, NO_EDITOR } from '../../server/core/host.ts';
import { PathPolicy } from '../../server/policy/paths.ts';
import { Workspace } from '../../server/workspace/workspace.ts';
import { type Files, Scratch } from '../support/scratch.ts';

export function workspaceWith(files: Files = {}, editor: Editor = NO_EDITOR) {
  const scratch = new Scratch(files);
  return { scratch, workspace: new Workspace(new PathPolicy(scratch.root, scratch.environment), editor) };
}

/** The message of the error that `work` must fail with. */
export function failureOf(work: Promise<unknown>): Promise<string> {
  return work.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error.message,
  );
}
