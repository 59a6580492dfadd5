import * as vscode from 'vscode';
import { attachedFile, selectionMention } from './chat/editor-context.ts';
import { showError } from './dialogs.ts';
import type { ChangedFile, UnsurePlace } from './edits/change-list.ts';
import { openWalkthrough } from './models/walkthrough.ts';
import type { Parts } from './parts.ts';

const SAME_IDS_EXTENSION = 'alekseyber.vscode-llm-assistant';

type Commands = Record<string, (...args: never[]) => unknown>;

export function registerCommands(parts: Parts): void {
  let clashed = vscode.extensions.getExtension(SAME_IDS_EXTENSION) !== undefined;
  const commands = { ...chatCommands(parts), ...editorCommands(parts), ...settingsCommands(parts) };
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (...args: never[]): Promise<void> => {
      try {
        await run(...args);
      } catch (error) {
        showError(error);
      }
    };
    try {
      parts.context.subscriptions.push(vscode.commands.registerCommand(`llmAssistant.${name}`, guarded));
    } catch {
      clashed = true;
    }
  }
  if (clashed) void explainClash();
}

function chatCommands({ chat, conversations, panels, server, store }: Parts): Commands {
  const inSession = (run: (session: { sessionId: string }) => Promise<unknown>) => () => {
    const { sessionId } = store.state;
    if (!sessionId) throw new Error('This chat has no messages yet.');
    return run({ sessionId });
  };
  const begin = (scratch: boolean) => () => {
    store.update({ sessionId: undefined, scratch });
    return chat.show({ page: 'chat' });
  };
  return {
    'chat.focus': () => chat.show({ page: 'chat' }),
    'chat.new': begin(false),
    'chat.newScratch': begin(true),
    'chat.addSelection': () => chat.show({ page: 'chat', insert: selectionMention() }),
    'chat.addFile': (clicked?: vscode.Uri, selected?: vscode.Uri[]) => {
      const uris = Array.isArray(selected)
        ? selected
        : [clicked ?? vscode.window.activeTextEditor?.document.uri];
      return chat.show({ page: 'chat', files: uris.flatMap((uri) => (uri ? attachedFile(uri) : [])) });
    },
    'chat.stop': inSession((session) => server.request('llma/chat/stop', session)),
    'apply.start': () => chat.show({ page: 'chat', mode: 'agent' }),
    openSessions: () => chat.show({ page: 'sessions' }),
    openOrchestrator: () => chat.show({ page: 'orchestrator' }),
    openHistory: () => panels.show('history'),
    openWorkflows: () => panels.show('canvas'),
    exportSession: inSession((session) => conversations.export(session)),
    shareSession: inSession((session) => conversations.share(session)),
    forkSession: inSession((session) => conversations.fork(session)),
    clearAllSessions: () => conversations.deleteAll(),
  };
}

function editorCommands({ changes, edits, finishChange, nextEdit, reviews, status }: Parts): Commands {
  const { proposals } = edits;
  return {
    'edit.selection': () => edits.editSelection(),
    'edit.refine': (uri?: unknown) => edits.refine(uri),
    'edit.sendInstruction': ({ text }: vscode.CommentReply) => edits.box.close(text),
    'edit.cancelInstruction': () => edits.box.close(),
    'edit.finishChange': () => finishChange.run(),
    'edit.acceptAll': (uri?: unknown) => proposals.decide(true, 'rest', uri),
    'edit.rejectAll': (uri?: unknown) => proposals.decide(false, 'rest', uri),
    'edit.acceptHunk': (uri?: unknown, hunk?: number) => proposals.decide(true, hunk ?? 'cursor', uri),
    'edit.rejectHunk': (uri?: unknown, hunk?: number) => proposals.decide(false, hunk ?? 'cursor', uri),
    'change.acceptFile': (row?: ChangedFile) => changes.decide(true, row),
    'change.rejectFile': (row?: ChangedFile) => changes.decide(false, row),
    'change.acceptAll': () => changes.decide(true, 'rest'),
    'change.rejectAll': () => changes.decide(false, 'rest'),
    'change.close': () => changes.close(),
    'change.show': (row: ChangedFile | UnsurePlace) => changes.show(row),
    'review.file': () => reviews.reviewFile(),
    'review.changes': (repository?: { rootUri?: vscode.Uri }) => reviews.reviewChanges(repository?.rootUri),
    'autocomplete.toggle': () => status.toggle(),
    'nextEdit.predict': () => nextEdit.predict(true),
    'nextEdit.accept': () => nextEdit.accept(),
    'nextEdit.dismiss': () => nextEdit.refuse(),
  };
}

function settingsCommands({ context, conversations, server, setup, status }: Parts): Commands {
  const { id } = context.extension;
  return {
    selectProvider: () => conversations.command('/model'),
    setUp: () => setup.choose(),
    setUpLocalModel: () => setup.local(),
    addProvider: () => conversations.command('/provider'),
    setApiKey: () => setup.setApiKey(),
    manageConsents: () => conversations.command('/permissions'),
    showStatusMenu: () => status.showMenu(),
    openSettings: () => vscode.commands.executeCommand('workbench.action.openSettings', `@ext:${id}`),
    openWalkthrough: () => openWalkthrough(context),
    showLog: () => server.log.show(),
    restartServer: () => server.stop().then(() => server.start()),
  };
}

async function explainClash(): Promise<void> {
  const show = await vscode.window.showWarningMessage(
    'llma and the VS Code LLM Assistant extension use the same command ids and settings (llmAssistant.*), so each command reaches only one of them. Disable one of the two. Your settings work in llma as they are.',
    'Show the Other Extension',
  );
  if (show) await vscode.commands.executeCommand('workbench.extensions.search', `@id:${SAME_IDS_EXTENSION}`);
}
