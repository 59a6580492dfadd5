// A session on a page: its transcript, a line of status, and the message being typed.
import { basename } from 'node:path';
import type { App } from '../../../app/app.ts';
import type { CommandResult } from '../../../chat/commands/command.ts';
import type { Panel } from '../../../chat/panel.ts';
import type { Selection } from '../../../chat/turn-request.ts';
import { lazy } from '../../../core/async.ts';
import { messageOf, orNothing, UserError } from '../../../core/errors.ts';
import { fenced, lineNumberAt } from '../../../core/text.ts';
import type { Patch } from '../../../core/view.ts';
import { itemsOf } from '../../../core/view-items.ts';
import { saveReport } from '../../../project/reports.ts';
import type { Session } from '../../../session/session.ts';
import { MODE_NAMES, statusParts } from '../../../chat/status-line.ts';
import { drawTranscript, plainText } from '../transcript.ts';
import { Page, type PageContent } from './page.ts';
import type { PageAction, PageCompletions, PageKind, PageOrder } from './page-kind.ts';
import { actionsFor, announcementOf, answerOf, attentionFor } from './page-questions.ts';

const WELCOME = `Type at the bottom, then choose **Send** among the code actions.
\`/\` lists commands, such as \`/agent\` and \`/model\`; \`@\` attaches files.`;

/** Helix shows no more at a time. Each action that is cut can also be typed as a command. */
const MENU_ROWS = 10;

export class ChatPage implements PageKind {
  readonly page: Page;
  /** The file that the user was in last. */
  openFile: string | undefined;
  /** Goes with the next message. */
  selection: Selection | undefined;
  #panel: Panel | undefined;
  #session: Session | undefined;
  #unsubscribe = (): void => undefined;
  #announced: string | undefined;
  #runningTurn: string | undefined;
  #note = '';
  /** The chat's code is loaded with the first order, so that the page opens at once. */
  readonly #loadPanel = lazy(async () => {
    const [{ Panel }, chat] = await Promise.all([import('../../../chat/panel.ts'), this.app.chat()]);
    this.#panel = new Panel(chat, { host: { ...this.app.host, emit: () => undefined } });
    return this.#panel;
  });

  constructor(
    private readonly app: App,
    path: string,
  ) {
    this.page = new Page(path, () => this.#content());
  }

  get state(): 'idle' | 'running' | 'waiting' {
    return this.#session?.waiting ? 'waiting' : this.#session?.isRunning ? 'running' : 'idle';
  }

  actions(text: string): PageAction[] {
    const typed = (title: string, id: string): PageAction => ({ title, command: 'llma.page.run', id });
    const { items = [], inbox = [], waiting, status } = this.#session ?? {};
    const hasDraft = this.page.draft(text).trim() !== '';
    const send: PageAction = { title: 'Send', command: 'llma.page.send' };
    const unqueue = inbox.length > 0 ? [typed('Take the queued message back', '/unqueue')] : [];
    if (status?.running) {
      const first = waiting ? actionsFor(waiting, hasDraft) : hasDraft ? [send] : [];
      return [...first, { title: 'Stop', command: 'llma.page.stop' }, ...unqueue];
    }
    const canUndo = itemsOf(items, 'turn').some(({ undo }) => undo === 'available');
    const otherModes = Object.entries(MODE_NAMES).filter(([mode]) => mode !== (this.#panel?.mode ?? 'ask'));
    const all = [
      send,
      ...(status?.canContinue ? [typed('Continue', '/continue')] : []),
      ...unqueue,
      ...(canUndo
        ? [typed("Show the last turn's changes", '/diff'), typed("Undo the last turn's changes", '/undo')]
        : []),
      ...(itemsOf(items, 'turn').some(({ undo }) => undo === 'undone') ? [typed('Redo', '/redo')] : []),
      ...otherModes.map(([mode, name]) => typed(`Switch to ${name} mode`, `/${mode}`)),
      ...(items.length > 0 ? [typed('New session', '/new'), typed('Retry', '/retry')] : []),
      typed('List sessions', '/session'),
      typed('List models', '/model'),
    ];
    return all.slice(0, MENU_ROWS);
  }

  /** A failure stays on the page, where it can be read in full. */
  async run(order: PageOrder): Promise<void> {
    this.#note = '';
    const panel = await this.#loadPanel();
    try {
      await this.#obey(panel, order);
    } catch (error) {
      this.#note = `**${messageOf(error)}**`;
      throw error;
    } finally {
      this.#follow(panel);
      this.page.refresh();
    }
  }

  async complete(typed: string): Promise<PageCompletions> {
    return (await this.#loadPanel()).complete(typed);
  }

  async #obey(panel: Panel, { command, id, text }: PageOrder): Promise<void> {
    if (command === 'llma.page.stop') return this.#perform(panel, () => panel.run('/stop'));
    if (command === 'llma.page.run') return this.#perform(panel, () => panel.run(id ?? ''));
    const draft = this.page.draft(text).trim();
    const waiting = this.#session?.waiting;
    if (command === 'llma.page.send' && !id && (!waiting || (await panel.isCommand(draft)))) {
      if (!draft) throw new UserError('Type a message below the line first.');
      await this.#perform(panel, () => panel.input(draft));
    } else {
      const { usesDraft, ...answer } = answerOf(waiting, { command, id, draft });
      if (answer.decision && waiting && !this.page.shows(attentionFor(waiting).text))
        throw new UserError('Read it on the chat page first.');
      if (!(await panel.chat.answer(panel.requireSession(), answer)))
        throw new UserError('Nothing is waiting for an answer.');
      if (!usesDraft) return;
    }
    if (text !== undefined) this.page.clearDraft(text);
  }

  async #perform(panel: Panel, act: () => Promise<CommandResult>): Promise<void> {
    const { app, openFile, selection } = this;
    const root = openFile && app.projectOf({ openedAs: openFile }).root;
    panel.home = { folder: app.folders.find((folder) => app.project(folder).root === root) };
    const isInSession = root === orNothing(() => panel.project().root);
    panel.attached = { selection, openFile: isInSession ? openFile : undefined };
    const before = panel.turn;
    const { note, draft, document } = await act();
    if (panel.turn !== before && this.selection === selection) this.selection = undefined;
    const saved = document && `Saved in ${await saveReport(app.environment, 'session', document.markdown)}`;
    this.#note = [note, draft && `To send it, copy this below the line:\n\n${fenced(draft)}`, saved]
      .filter(Boolean)
      .join('\n\n');
  }

  #follow({ chat, sessionId }: Panel): void {
    if (sessionId === this.#session?.id) return;
    this.#unsubscribe();
    this.#session = sessionId === undefined ? undefined : chat.sessions.get(sessionId);
    this.#unsubscribe =
      this.#session?.subscribe({ onChange: (patches) => this.#onChange(patches) }) ?? (() => undefined);
    this.#onChange([]);
  }

  /** Some editors do not scroll as text arrives, so what matters is also said in a message. */
  #onChange(patches: readonly Patch[]): void {
    const { host } = this.app;
    const { waiting } = this.#session ?? {};
    if (waiting && waiting.id !== this.#announced) {
      [this.#announced, this.#note] = [waiting.id, ''];
      host.notify(
        'warning',
        `${announcementOf(waiting)} (${this.page.isOpen ? 'see the chat page' : this.page.path})`,
      );
    }
    for (const patch of patches) {
      // An undo changes a turn too, but its outcome is old news by then.
      const turn = patch.op === 'set' && patch.item.kind === 'turn' ? patch.item : undefined;
      if (!turn || turn.status === 'running' || turn.id !== this.#runningTurn) continue;
      [this.#runningTurn, this.#note] = [undefined, ''];
      if (turn.outcome) host.notify('info', turn.outcome.text);
    }
    const { lastTurn } = this.#session ?? {};
    if (lastTurn?.status === 'running') this.#runningTurn = lastTurn.id;
    this.page.refresh();
  }

  #content(): PageContent {
    const { items = [], waiting, background } = this.#session ?? {};
    const { lines } = drawTranscript(items, 'flat', background);
    const parts = ['# llma chat', lines.join('\n') || WELCOME, plainText(this.#note), this.#status()];
    return { body: parts.filter(Boolean).join('\n\n'), attention: waiting && attentionFor(waiting) };
  }

  #status(): string {
    const { buffer, span } = this.selection ?? {};
    const parts = [
      ...statusParts(this.app, this.#panel ?? { mode: 'ask' }, this.#session?.status),
      buffer &&
        span &&
        `with ${basename(buffer.path)}:${lineNumberAt(buffer.text, span.start)}-${lineNumberAt(buffer.text, span.end - 1)}`,
      { idle: '', running: 'working…', waiting: 'waiting for you' }[this.state],
    ];
    return `\`${plainText(parts.filter(Boolean).join(' · '))}\``;
  }
}
