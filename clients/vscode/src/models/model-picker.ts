import * as vscode from 'vscode';
import type { Result } from '../../shared/protocol.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';

type Item = vscode.QuickPickItem & { model?: string; command?: string };

/** Chooses the model for chat and edits. Suggestions keep theirs, so that a dear model is never asked on every key. */
export class ModelPicker {
  constructor(
    private readonly server: Server,
    private readonly store: WindowStore,
  ) {
    store.onDidChange((changed) => {
      if (changed.server === 'running') void this.refresh();
      if (changed.models)
        void vscode.commands.executeCommand('setContext', 'llma.hasModel', changed.models === 'some');
    });
  }

  /** Asks no provider. The server has reported any fault in the settings. */
  async refresh(): Promise<void> {
    if (this.store.state.server !== 'running') return;
    const listed = await this.server.request('llma/model/list', { fetch: false }).catch(() => undefined);
    if (!listed) return;
    const { current, providers } = listed;
    const { model } = this.store.state;
    this.store.update({
      models: providers.length > 0 ? 'some' : 'none',
      defaultModel: current,
      model: providers.some(({ name }) => model?.startsWith(`${name}/`)) ? model : undefined,
    });
  }

  async useDefault(): Promise<void> {
    this.store.update({ model: undefined });
    await this.server.settingsChanged();
    await this.refresh();
  }

  async pick(): Promise<void> {
    const items = this.server.request('llma/model/list', {}).then((listed) => this.#items(listed));
    const picked = await vscode.window.showQuickPick(items, { title: 'Model for chat and edits' });
    if (picked?.command) await vscode.commands.executeCommand(`llmAssistant.${picked.command}`);
    else if (picked) this.store.update({ model: picked.model });
  }

  #items({ current, providers }: Result<'llma/model/list'>): Item[] {
    const separator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
    const entry = (label: string, model: string | undefined, description?: string): Item => ({
      label,
      model,
      description,
      iconPath: new vscode.ThemeIcon(model === this.store.state.model ? 'check' : 'blank'),
    });
    const action = (label: string, icon: string, command: string, detail?: string): Item => ({
      label,
      command,
      detail,
      iconPath: new vscode.ThemeIcon(icon),
    });
    return [
      ...(current ? [entry('As in the settings', undefined, current)] : []),
      ...providers.flatMap(({ name, error, models }) => [
        separator(name),
        ...(error ? [action(`${name} did not answer`, 'warning', 'setApiKey', error)] : []),
        ...models.map(({ id, name: label, contextTokens }) =>
          entry(label, id, contextTokens ? `${Math.round(contextTokens / 1000)}k context` : undefined),
        ),
      ]),
      separator(''),
      action('Add a Provider…', 'add', 'addProvider'),
      action('Set Up a Local Model', 'device-desktop', 'setUpLocalModel'),
    ];
  }
}
