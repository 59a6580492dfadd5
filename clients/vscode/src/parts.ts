import type * as vscode from 'vscode';
import type { ChatView } from './chat/chat-view.ts';
import type { Conversations } from './chat/conversations.ts';
import type { ChangeReview } from './edits/change-review.ts';
import type { DiffViewer } from './edits/diff-viewer.ts';
import type { Edits } from './edits/edits.ts';
import type { FinishChange } from './edits/finish-change.ts';
import type { NextEdit } from './edits/next-edit.ts';
import type { ModelSetup } from './models/model-setup.ts';
import type { Panels } from './panels/panels.ts';
import type { Reviews } from './panels/reviews.ts';
import type { Server } from './server.ts';
import type { StatusItem } from './status-item.ts';
import type { WindowStore } from './window-store.ts';

/** What the tables of commands and of webview actions lead to. */
export interface Parts {
  context: vscode.ExtensionContext;
  store: WindowStore;
  server: Server;
  chat: ChatView;
  conversations: Conversations;
  edits: Edits;
  diffs: DiffViewer;
  changes: ChangeReview;
  finishChange: FinishChange;
  nextEdit: NextEdit;
  panels: Panels;
  reviews: Reviews;
  setup: ModelSetup;
  status: StatusItem;
}
