import { DidChangeConfigurationNotification, type InitializeParams } from 'vscode-languageserver/node';
import { App } from '../../app/app.ts';
import type { Environment } from '../../config/environment.ts';
import { within } from '../../core/async.ts';
import { isRecord } from '../../core/json.ts';
import { SETTINGS_SECTION } from '../../core/settings/index.ts';
import { keepHeapSmall } from '../../process/small-heap.ts';
import type { Client } from './client.ts';
import { lspHost } from './host.ts';
import { pathOf } from './uris.ts';

/** A client that does not answer `workspace/configuration` must not hold up every request. */
const PULL_TIMEOUT_MS = 2000;

export async function startApp(
  client: Client,
  params: InitializeParams,
  environment: Environment,
): Promise<App> {
  const uris = params.workspaceFolders?.length
    ? params.workspaceFolders.map(({ uri }) => uri)
    : [params.rootUri ?? params.rootPath];
  const app = new App(
    environment,
    lspHost(client),
    uris.flatMap((uri) => (uri ? pathOf(uri) : [])),
  );
  app.editorSettings = [params.initializationOptions];
  if (client.capabilities.workspace?.didChangeConfiguration?.dynamicRegistration) {
    client.connection.client
      .register(DidChangeConfigurationNotification.type, { section: SETTINGS_SECTION })
      .catch(() => undefined);
  }
  const [completions] = await Promise.all([app.completions(), updateSettings(app, client, undefined)]);
  keepHeapSmall();
  if (client.hasExtensions) {
    completions.onStatus = (status) => {
      client.connection.sendNotification('llma/completion/statusChanged', status).catch(() => undefined);
    };
  }
  return app;
}

/** Takes the settings that the client pushed, or else asks for them. */
export async function updateSettings(app: App, client: Client, pushed: unknown): Promise<void> {
  const apply = (section: unknown): void => {
    app.editorSettings = [app.editorSettings[0], section];
    // Reading them reports what is wrong now, instead of at the next key.
    for (const folder of app.folders) app.project(folder).settings();
    void app.completions().then((completions) => completions.publishStatus());
  };
  const hasContent = isRecord(pushed) && Object.keys(pushed).length > 0;
  if (hasContent || !client.capabilities.workspace?.configuration) return apply(pushed);
  const pulled = client.connection.workspace.getConfiguration(SETTINGS_SECTION).catch(() => undefined);
  await within(PULL_TIMEOUT_MS, pulled.then(apply));
}
