import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { WindowStore } from '../window-store.ts';

const READING_MS = 1000;

/** VS Code reads extensions' walkthroughs only when one is first asked for, and may show its own meanwhile. */
export async function openWalkthrough({ extension }: vscode.ExtensionContext): Promise<void> {
  const open = (): Thenable<void> =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', `${extension.id}#start`);
  await open();
  await sleep(READING_MS);
  if (!vscode.window.tabGroups.activeTabGroup.activeTab?.label.endsWith(' llma')) await open();
}

/** Once, and only for a user with no model: VS Code itself shows none after an install from the command line. */
export function offerWalkthrough(context: vscode.ExtensionContext, store: WindowStore): void {
  store.onDidChange(({ models }) => {
    if (models !== 'none' || context.globalState.get('walkthroughShown')) return;
    void context.globalState.update('walkthroughShown', true);
    void openWalkthrough(context);
  });
}
