import * as vscode from 'vscode';
import type { Actions } from '../../shared/messages.ts';
import { confirmed } from '../dialogs.ts';
import type { Parts } from '../parts.ts';

/** The canvas's actions that need a dialog or a terminal. */
export function workflowActions({
  server,
}: Parts): Pick<Actions, 'cloneWorkflow' | 'deleteWorkflow' | 'signIn'> {
  return {
    async cloneWorkflow(workflow) {
      const as = await vscode.window.showInputBox({
        title: `Clone ${workflow.name}`,
        prompt: 'The copy is saved in .llma/workflows/ under this name.',
        value: `${workflow.name}-copy`,
      });
      return as
        ? (await server.request('llma/workflow/clone', { ...workflow, as: as.trim() })).name
        : undefined;
    },
    async deleteWorkflow(workflow) {
      const detail = `This deletes .llma/workflows/${workflow.name}.json.`;
      if (await confirmed(`Delete the workflow “${workflow.name}”?`, detail, 'Delete'))
        await server.request('llma/workflow/delete', workflow);
    },
    async signIn(wanted) {
      const [runner] = (await server.request('llma/runner/list', wanted)).runners;
      if (!runner?.login) throw new Error(runner?.detail ?? `${wanted.name} has no sign-in command.`);
      const { command, args } = runner.login;
      // As a task, so that no shell parses the arguments and the CLI's last words stay on screen.
      const execution = new vscode.ProcessExecution(command, args);
      const name = `Sign in to ${runner.title}`;
      const task = new vscode.Task({ type: 'process' }, vscode.TaskScope.Workspace, name, 'llma', execution);
      task.presentationOptions = { focus: true };
      await vscode.tasks.executeTask(task);
    },
  };
}
