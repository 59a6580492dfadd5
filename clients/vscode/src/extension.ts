import * as vscode from 'vscode';
import { createActions } from './actions.ts';
import { ChatView } from './chat/chat-view.ts';
import { Conversations } from './chat/conversations.ts';
import { followEditor } from './chat/editor-context.ts';
import { registerCommands } from './commands.ts';
import { answerEditorRequests } from './editor-requests.ts';
import { ChangeReview } from './edits/change-review.ts';
import { DiffViewer } from './edits/diff-viewer.ts';
import { Edits } from './edits/edits.ts';
import { FinishChange } from './edits/finish-change.ts';
import { NextEdit } from './edits/next-edit.ts';
import { ApiKeys } from './models/api-keys.ts';
import { ModelSetup } from './models/model-setup.ts';
import { ModelStatus } from './models/model-status.ts';
import { offerWalkthrough } from './models/walkthrough.ts';
import { Panels } from './panels/panels.ts';
import { Reviews } from './panels/reviews.ts';
import { Webviews } from './panels/webviews.ts';
import type { Parts } from './parts.ts';
import { Server } from './server.ts';
import { settingsForServer } from './settings.ts';
import { StatusItem } from './status-item.ts';
import { WindowStore } from './window-store.ts';

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const store = new WindowStore(context);
  const keys = new ApiKeys(context);
  const server = new Server(context, store, () => settingsForServer(context, keys));
  const webviews = new Webviews(context, server, store, () => actions);
  const chat = new ChatView(context, webviews, server, store);
  const panels = new Panels(context, webviews);
  const models = new ModelStatus(server, store);
  const diffs = new DiffViewer(context);
  const changes = new ChangeReview(context, diffs);
  const parts: Parts = {
    context,
    store,
    server,
    chat,
    panels,
    conversations: new Conversations(server, store, webviews, models),
    edits: new Edits(context, server, store),
    diffs,
    changes,
    finishChange: new FinishChange(server, store, changes),
    nextEdit: new NextEdit(context, server),
    reviews: new Reviews(server, store, panels, chat),
    setup: new ModelSetup(server, keys, models),
    status: new StatusItem(context, server, store),
  };
  const actions = createActions(parts);
  registerCommands(parts);
  answerEditorRequests(server);
  followEditor(context, store);
  offerWalkthrough(context, store);

  const resendSettings = (): void => void server.settingsChanged();
  context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('llmAssistant')) resendSettings();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(resendSettings),
    context.secrets.onDidChange(resendSettings),
    // `llma setup` may have run in a terminal meanwhile.
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused) void models.refresh();
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      if (uri.path.endsWith('llma/config.json')) void models.refresh();
    }),
  );
  running = server;
  void server.start();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
