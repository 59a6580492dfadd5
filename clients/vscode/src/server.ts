// Starts the language server, and carries the extension's messages to and from it.
import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import {
  type ClientCapabilities,
  DidChangeConfigurationNotification,
  LanguageClient,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
  WorkDoneProgress,
} from 'vscode-languageclient/node';
import type { MethodName, Params, Result } from '../shared/protocol.ts';
import { codeActionMiddleware } from './code-actions.ts';
import { showMessage } from './dialogs.ts';
import type { WindowStore } from './window-store.ts';

export const SYNCED_SCHEMES = ['file', 'untitled'];

class Client extends LanguageClient {
  protected override fillInitializeParams(
    params: Parameters<LanguageClient['fillInitializeParams']>[0],
  ): void {
    super.fillInitializeParams(params);
    const capabilities: ClientCapabilities = params.capabilities;
    capabilities.experimental = { llma: { version: 1, definitions: true } };
  }
}

/** The bundled language server, run by VS Code's own Node. The library restarts it after a crash. */
export class Server {
  readonly log = vscode.window.createOutputChannel('llma', { log: true });
  /** A request for ghost text cancels a pending next edit. */
  pausesGhostText = false;
  readonly #client: LanguageClient;
  readonly #settingsSent = new vscode.EventEmitter<void>();
  /** The server waits only briefly for its settings, so what it said before this may be out of date. */
  readonly onDidSendSettings = this.#settingsSent.event;
  readonly #ghostText = new vscode.EventEmitter<void>();
  readonly onDidOfferGhostText = this.#ghostText.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly store: WindowStore,
    settings: () => Promise<object>,
  ) {
    const executable = {
      command: process.execPath,
      args: [context.asAbsolutePath('server/llma.js'), '--stdio'],
      options: { cwd: homedir(), env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } },
    };
    this.#client = new Client('llma', 'llma', executable, {
      documentSelector: [...SYNCED_SCHEMES, 'vscode-notebook-cell'].map((scheme) => ({ scheme })),
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: this.#middleware(context, settings),
    });
    this.#client.onDidChangeState(({ newState }) => {
      const isStarting = newState === State.Starting;
      store.update({ server: newState === State.Running ? 'running' : isStarting ? 'starting' : 'stopped' });
    });
    this.#client.onNotification(ShowMessageNotification.type, ({ type, message }) =>
      showMessage(
        type === MessageType.Error ? 'error' : type === MessageType.Warning ? 'warning' : 'info',
        message,
      ),
    );
    context.subscriptions.push(this.log);
  }

  /** The library reports a failure to start. */
  async start(): Promise<void> {
    await this.#client.start().catch(() => this.store.update({ server: 'stopped' }));
  }

  async stop(): Promise<void> {
    if (this.#client.isRunning()) await this.#client.stop().catch(() => undefined);
  }

  request<Name extends MethodName>(
    name: Name,
    params: Params<Name>,
    token?: vscode.CancellationToken,
  ): Promise<Result<Name>> {
    return token ? this.#client.sendRequest(name, params, token) : this.#client.sendRequest(name, params);
  }

  /** A slow request, shown as a notification that can cancel it. Undefined when the user did. */
  async requestWithProgress<Name extends MethodName>(
    title: string,
    name: Name,
    params: Params<Name>,
  ): Promise<Result<Name> | undefined> {
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    return vscode.window.withProgress(options, async (progress, token) => {
      const workDoneToken = randomUUID();
      const listener = this.#client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) =>
        progress.report({ message }),
      );
      try {
        return await this.request(name, { ...params, workDoneToken }, token);
      } catch (error) {
        if (token.isCancellationRequested) return undefined;
        throw error;
      } finally {
        listener.dispose();
      }
    });
  }

  notify<Name extends MethodName>(name: Name, params: Params<Name>): void {
    this.#client.sendNotification(name, params).catch(() => undefined);
  }

  onRequest<Name extends MethodName>(
    name: Name,
    handle: (params: Params<Name>, token: vscode.CancellationToken) => Result<Name> | Promise<Result<Name>>,
  ): void {
    this.#client.onRequest(name, handle);
  }

  onNotification<Name extends MethodName>(name: Name, handle: (params: Params<Name>) => void): void {
    this.#client.onNotification(name, handle);
  }

  /** With no settings in it, this makes the server ask for them. */
  async settingsChanged(): Promise<void> {
    if (!this.#client.isRunning()) return;
    await this.#client
      .sendNotification(DidChangeConfigurationNotification.type, { settings: null })
      .catch(() => undefined);
  }

  #middleware(context: vscode.ExtensionContext, settings: () => Promise<object>): Middleware {
    return {
      workspace: {
        configuration: async ({ items }) => {
          const sections = await Promise.all(items.map(settings));
          // By then the answer is on its way, ahead of any request that follows from it.
          setImmediate(() => this.#settingsSent.fire());
          return sections;
        },
        // The library would push every default, and so override the user's settings file.
        didChangeConfiguration: () => Promise.resolve(),
      },
      provideInlineCompletionItems: async (document, position, trigger, token, next) => {
        if (this.pausesGhostText) return [];
        const found = await next(document, position, trigger, token);
        const id: unknown = (Array.isArray(found) ? found : found?.items)?.[0]?.command?.arguments?.[0];
        if (typeof id !== 'string' || token.isCancellationRequested) return found;
        this.notify('llma/completion/report', { id, event: 'shown' });
        // Under an open suggest list, VS Code seldom shows it.
        if (!trigger.selectedCompletionInfo) this.#ghostText.fire();
        return found;
      },
      provideCodeActions: codeActionMiddleware(context.subscriptions),
    };
  }
}
