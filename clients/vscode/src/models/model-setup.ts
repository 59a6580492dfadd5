import * as vscode from 'vscode';
import { messageOf } from '../../../../server/core/errors.ts';
import type { Params } from '../../shared/protocol.ts';
import { withoutLinks } from '../dialogs.ts';
import type { Server } from '../server.ts';
import { setUserSetting, userProviders } from '../settings.ts';
import type { ApiKeys } from './api-keys.ts';
import type { ModelPicker } from './model-picker.ts';

const TITLE = 'Add a Provider';
const STAY_OPEN = { title: TITLE, ignoreFocusOut: true };

type Candidate = Params<'llma/setup/listModels'>;

/** The first run. Nothing is saved until a model has answered. */
export class ModelSetup {
  constructor(
    private readonly server: Server,
    private readonly keys: ApiKeys,
    private readonly picker: ModelPicker,
  ) {
    server.onRequest('llma/setup/confirm', async ({ question, detail }) => ({
      confirmed:
        (await vscode.window.showInformationMessage(question, { modal: true, detail }, 'Yes')) === 'Yes',
    }));
  }

  async choose(): Promise<void> {
    const ways = [
      {
        label: '$(device-desktop) Run a model on this machine',
        detail: 'No account or key. Asks before it downloads anything.',
        run: () => this.local(),
      },
      {
        label: '$(cloud) Use a provider',
        detail: 'OpenAI, Anthropic, DeepSeek, OpenRouter, Ollama, or any OpenAI-compatible address.',
        run: () => this.addProvider(),
      },
      { label: '$(file-binary) Use a GGUF file that I have', run: () => this.#ownFile() },
    ];
    await (await vscode.window.showQuickPick(ways, { title: 'Set Up a Model' }))?.run();
  }

  async local(modelFile?: string): Promise<void> {
    const outcome = await this.server.requestWithProgress('Local model', 'llma/setup/localModel', {
      modelFile,
    });
    if (outcome?.ready) await this.#finish('local', outcome.message);
  }

  async addProvider(): Promise<void> {
    const provider = await this.#pickProvider();
    if (!provider) return;
    const { name, baseUrl, needsKey } = provider;
    for (let model: string | undefined; ; ) {
      const apiKey = await askKey(name, needsKey ? undefined : 'Leave it empty if the server needs none.');
      if (apiKey === undefined) return;
      const candidate = { name, baseUrl, apiKey: apiKey || undefined };
      model = await this.#pickModel(candidate, model);
      if (!model) return;
      try {
        const tested = await this.server.requestWithProgress(`Testing ${model}`, 'llma/setup/testModel', {
          ...candidate,
          model,
        });
        if (tested === undefined) return;
      } catch (error) {
        const options = { modal: true, detail: messageOf(error) };
        if (await vscode.window.showErrorMessage(`${name} did not answer.`, options, 'Try Again')) continue;
        return;
      }
      return this.#save(candidate, model);
    }
  }

  async setApiKey(): Promise<void> {
    const { providers } = await this.server.request('llma/model/list', { fetch: false });
    const names = providers.map(({ name }) => name).filter((name) => name !== 'local');
    if (names.length === 0) return this.addProvider();
    const items = names.map((label) => ({
      label,
      description: this.keys.has(label) ? 'has a stored key' : '',
    }));
    const picked = await vscode.window.showQuickPick(items, { title: 'Set or Remove an API Key' });
    const key = picked && (await askKey(picked.label, 'Leave it empty to remove the stored key.'));
    if (picked && key !== undefined) await this.keys.set(picked.label, key);
  }

  async #ownFile(): Promise<void> {
    const [file] = (await vscode.window.showOpenDialog({ filters: { GGUF: ['gguf'] } })) ?? [];
    if (file) await this.local(file.toString());
  }

  async #pickProvider(): Promise<(Candidate & { needsKey: boolean }) | undefined> {
    const { presets } = await this.server.request('llma/setup/presets', {});
    const items = [
      ...presets.map((preset) => ({ label: preset.title, description: preset.baseUrl, preset })),
      { label: 'Another OpenAI-compatible server…', preset: undefined },
    ];
    const picked = await vscode.window.showQuickPick(items, STAY_OPEN);
    if (!picked || picked.preset) return picked?.preset;
    const typed = await vscode.window.showInputBox({
      ...STAY_OPEN,
      prompt: "The server's address",
      placeHolder: 'http://127.0.0.1:8080/v1',
      validateInput: (text) =>
        /^https?:\/\//.test(text.trim()) && URL.canParse(text.trim())
          ? ''
          : 'Write an address that starts with http:// or https://.',
    });
    const name =
      typed &&
      (await vscode.window.showInputBox({
        ...STAY_OPEN,
        prompt: 'A name for it in your settings',
        value: 'custom',
        validateInput: (text) =>
          /^[\w-]+$/.test(text) && text !== 'local'
            ? ''
            : 'Use letters, digits and dashes; "local" is taken.',
      }));
    return typed && name ? { name, baseUrl: typed.trim(), needsKey: false } : undefined;
  }

  /** Not every provider lists its models, so a name can be typed too. */
  async #pickModel(candidate: Candidate, earlier: string | undefined): Promise<string | undefined> {
    let prompt = "The model's name";
    try {
      const listed = await this.server.requestWithProgress(
        'Listing models',
        'llma/setup/listModels',
        candidate,
      );
      if (!listed) return undefined;
      const another = 'Another model…';
      const picked = await vscode.window.showQuickPick([...listed.models, another], {
        ...STAY_OPEN,
        placeHolder: 'Choose a model',
      });
      if (picked !== another) return picked;
    } catch (error) {
      prompt = `Its models could not be listed: ${withoutLinks(messageOf(error))} Type a model's name to try anyway.`;
    }
    return (await vscode.window.showInputBox({ ...STAY_OPEN, prompt, value: earlier }))?.trim();
  }

  async #save({ name, baseUrl, apiKey = '' }: Candidate, model: string): Promise<void> {
    const providers = userProviders();
    await setUserSetting('providers', { ...providers, [name]: { ...providers[name], baseUrl } });
    await this.keys.set(name, apiKey);
    await this.#finish(name, `${model} answered, and is now the default model.`, `${name}/${model}`);
  }

  async #finish(provider: string, message: string, model?: string): Promise<void> {
    await setUserSetting('defaultProvider', provider);
    await setUserSetting('defaultModel', model);
    await this.picker.useDefault();
    void vscode.window.showInformationMessage(withoutLinks(message), 'Open Chat').then((open) => {
      if (open) void vscode.commands.executeCommand('llmAssistant.chat.focus');
    });
  }
}

async function askKey(provider: string, note = ''): Promise<string | undefined> {
  const prompt = `It is kept in VS Code's secret storage. ${note}`.trim();
  const options = { title: `API key for ${provider}`, prompt, password: true, ignoreFocusOut: true };
  return (await vscode.window.showInputBox(options))?.trim();
}
