import type { Workspace } from '../workspace/workspace.ts';
import { type Definition, loadDefinitions } from './definitions.ts';

export async function listSkills(workspace: Workspace): Promise<Definition[]> {
  return (await loadDefinitions(workspace, 'skills')).found;
}
