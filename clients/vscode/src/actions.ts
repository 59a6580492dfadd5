import * as vscode from 'vscode';
import type { Actions } from '../shared/messages.ts';
import { pickFiles } from './chat/editor-context.ts';
import { openLink } from './chat/links.ts';
import { confirmed, showError } from './dialogs.ts';
import { turnChange } from './edits/turn-change.ts';
import { workflowActions } from './panels/workflow-actions.ts';
import type { Parts } from './parts.ts';

export function createActions(parts: Parts): Actions {
  const { changes, chat, conversations, diffs, edits, reviews, server, setup, store } = parts;
  return {
    ...workflowActions(parts),
    send: (message) => conversations.send(message),
    openSession({ sessionId }) {
      store.update({ sessionId });
      return chat.show({ page: 'chat' });
    },
    labelSession: (label) => conversations.label(label),
    forkSession: (from) => conversations.fork(from).then(() => chat.show({ page: 'chat' })),
    exportSession: (session) => conversations.export(session),
    shareSession: (session) => conversations.share(session),
    deleteSession: (session) => conversations.delete(session),
    pickFiles,
    copy: async (text) => vscode.env.clipboard.writeText(text),
    insertCode: (code) => edits.insert(code),
    applyCode: (code) => edits.apply(code),
    open: ({ target, folder }) => openLink(target, folder ?? store.state.folder),
    openDiff: (change) => diffs.open({ ...change, folder: change.folder ?? store.state.folder }),
    reviewTurn: async (turn) =>
      changes.open(await turnChange(server, { ...turn, folder: turn.folder ?? store.state.folder })),
    async enterKey(provider) {
      if (await setup.enterKey(provider)) await conversations.command('/continue');
    },
    showReview: (choice) => (choice === 'open' ? reviews.openReport() : reviews.dismiss()),
    showChat: (intent) => chat.show(intent),
    async clearHistory() {
      if (await confirmed('Clear the run history?', 'Sessions and budgets are not affected.', 'Clear'))
        await server.request('llma/history/clear', {});
    },
    command: async (name) => vscode.commands.executeCommand(`llmAssistant.${name}`),
    manageTrust: async () => vscode.commands.executeCommand('workbench.trust.manage'),
    showError,
  };
}
