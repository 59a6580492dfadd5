import { basename } from 'node:path';
import { lazy } from '../../../core/async.ts';
import { messageOf, UserError } from '../../../core/errors.ts';
import type { Span } from '../../../core/text.ts';
import type { FinishedChange } from '../../../edits/edits.ts';
import { type Client, isHelix } from '../client.ts';
import type { Document, DocumentEvent } from '../documents.ts';
import type { RequestContext } from '../route.ts';
import { uriOf } from '../uris.ts';
import { ChatPage } from './chat-page.ts';
import { EditPage } from './edit-page.ts';
import type { Page, PageView } from './page.ts';
import { PageFolder } from './page-folder.ts';
import type { PageAction, PageCompletions, PageKind, PageOrder } from './page-kind.ts';
import { pageNameOf } from './page-name.ts';
import type { PageService } from './page-service.ts';
import { servePages } from './relay.ts';
import { showDocument } from './show.ts';

const ANSWERED_AT_ONCE = ['/undo', '/redo', '/diff', '/session', '/model'];

/** This server's chat page and edit page. */
export class OwnPages implements PageService {
  static readonly #byClient = new WeakMap<Client, OwnPages>();

  readonly chat: ChatPage;
  readonly edit: EditPage;
  readonly folder: PageFolder;
  readonly #listen = lazy(() =>
    servePages(this.folder.socket, this).catch((error: unknown) =>
      this.context.app.host.log(messageOf(error)),
    ),
  );

  private constructor(private readonly context: RequestContext) {
    const { app, client } = context;
    this.folder = new PageFolder(app.environment);
    this.chat = new ChatPage(app, this.folder.pathOf('chat.md'));
    this.edit = new EditPage(context, this.folder.pathOf('edit.md'), async (uri) => {
      await showDocument(client, uri);
    });
    // Helix kills the server straight after this request.
    client.connection.onShutdown(() => this.folder.remove());
    client.documents.subscribe((event) => this.#follow(event));
  }

  static of(context: RequestContext): OwnPages {
    const pages = OwnPages.ifUsed(context.client) ?? new OwnPages(context);
    OwnPages.#byClient.set(context.client, pages);
    return pages;
  }

  static ifUsed(client: Client): OwnPages | undefined {
    return OwnPages.#byClient.get(client);
  }

  async openChat(from?: Document, span?: Span): Promise<void> {
    if (from) {
      this.chat.openFile = from.openedAs;
      this.chat.selection = span && span.start < span.end ? { buffer: from, span } : undefined;
    }
    this.chat.page.refresh();
    await this.#show(this.chat.page, 'The chat', !this.chat.page.isOpen);
  }

  async openEdit(target?: { buffer: Document; span: Span }, instruction?: string): Promise<void> {
    if (target) {
      // Refuses a secret file before the user has typed anything for it.
      this.context.app.projectOf(target.buffer).workspace.textOf(target.buffer);
      this.edit.begin(target.buffer, target.span);
    }
    await this.#show(
      this.edit.page,
      instruction || !target ? 'The edit' : 'The place for your instruction',
      false,
    );
    if (instruction) await this.edit.propose(instruction);
  }

  async openChange(change: FinishedChange, fromUri: string): Promise<void> {
    this.edit.review(change, fromUri);
    await this.#show(this.edit.page, 'The proposal', false);
  }

  observe(file: string, view: PageView | undefined): void {
    this.#named(file).page.observe(view);
  }

  async actions(file: string, text: string): Promise<PageAction[]> {
    return this.#named(file).actions(text);
  }

  async complete(file: string, text: string, offset: number): Promise<PageCompletions> {
    const kind = this.#named(file);
    return kind.complete?.(kind.page.draft(text, offset)) ?? { prefix: '', items: [] };
  }

  async run(file: string, order: PageOrder): Promise<void> {
    const { command } = order;
    const isForEdit = command === 'llma.page.accept' || command === 'llma.page.reject';
    const isForEither = command === 'llma.page.send' || command === 'llma.page.stop';
    const kind = isForEither ? this.#named(file) : isForEdit ? this.edit : this.chat;
    await kind.run(kind === this.#named(file) ? order : { ...order, text: undefined });
    // Helix does not scroll to new text. Showing a page leaves insert mode, so it is not done where typing follows.
    const hasResult = command === 'llma.page.run' && ANSWERED_AT_ONCE.includes(order.id ?? '');
    if (hasResult && kind.page.isOpen && isHelix(this.context.client))
      await this.#show(kind.page, 'The chat', false);
  }

  #named(file: string): PageKind {
    return file === basename(this.edit.page.path) ? this.edit : this.chat;
  }

  async #show(page: Page, subject: string, beside: boolean): Promise<void> {
    const { app, client } = this.context;
    await this.#listen();
    let line: number;
    try {
      line = (await page.prepare()).lastLine;
    } catch (error) {
      throw new UserError(`${page.path} cannot be written: ${messageOf(error)}.`);
    }
    if (!(await showDocument(client, uriOf(page.path), { line, beside })))
      app.host.notify('info', `${subject} is in ${page.path}`);
  }

  #follow(event: DocumentEvent): void {
    const { document } = event;
    if (pageNameOf(document.path)) return;
    if (event.type === 'change') this.edit.follow(event.before, document, event.edit);
    // While a turn runs, the changes may be the agent's.
    if (event.type !== 'close' && this.chat.state === 'idle') this.chat.openFile = document.openedAs;
    else if (event.type === 'close' && this.chat.openFile === document.openedAs)
      this.chat.openFile = undefined;
  }
}
