import { resolve } from 'node:path';
import {
  type CodeAction,
  type CompletionItem,
  CompletionItemKind,
  type Range,
} from 'vscode-languageserver/node';
import * as z from 'zod';
import type { App } from '../../../app/app.ts';
import { UserError } from '../../../core/errors.ts';
import { lspRange } from '../../../protocol/method.ts';
import type { ActionSource } from '../action-source.ts';
import type { Client } from '../client.ts';
import type { Document, DocumentEvent } from '../documents.ts';
import { type RequestContext, validated } from '../route.ts';
import { selectedRange } from '../selection.ts';
import { pathOf, realPathOfUri, uriOf } from '../uris.ts';
import { viewOf } from './editor-view.ts';
import { OwnPages } from './own-pages.ts';
import { socketOf } from './page-folder.ts';
import type { PageAction, PageCommand } from './page-kind.ts';
import { pageNameOf } from './page-name.ts';
import type { PageService } from './page-service.ts';
import { reachPages } from './relay.ts';

type Command = (args: unknown[], context: RequestContext) => Promise<void>;

const line = z.coerce.number().int().positive();
const placeArguments = z.union([
  z.tuple([z.string(), lspRange]),
  z.tuple([z.string(), line, line, z.string().optional()]),
  z.tuple([z.string().optional()]),
]);
const orderArguments = z.tuple([z.string().optional(), z.string().optional()]);
const others = new Map<string, Promise<PageService | undefined>>();

/** The code actions on pages, and those that lead to them. */
export const pageActions: ActionSource = {
  async actions(document, { range }, context) {
    const { client } = context;
    const name = pageNameOf(document.path);
    const offer = ({ title, command, id }: PageAction): CodeAction =>
      actionOf(title, command, id === undefined ? [document.uri] : [document.uri, id]);
    if (name) {
      const pages = await serviceFor(name.owner, context);
      if (pages) return (await pages.actions(name.file, document.text)).map(offer);
      return [actionOf('Open a new chat page; this one has expired', 'llma.page.chat', [])];
    }
    const own = OwnPages.ifUsed(client);
    const aboutEdit = own?.edit.actionsIn(document).map(offer) ?? [];
    if (client.hasExtensions) return aboutEdit;
    const selected = selectedRange(client, document, range);
    const { start, end } = document.positions.spanOf(selected);
    const state = own?.chat.state ?? 'idle';
    const title =
      state === 'waiting' ? 'Chat, which waits for you' : start < end ? 'Chat about this' : 'Chat';
    return [
      ...aboutEdit,
      {
        ...actionOf(title, 'llma.page.chat', [document.uri, selected]),
        kind: state === 'waiting' ? 'quickfix' : 'refactor',
      },
      ...(state === 'idle' ? [] : [offer({ title: 'Stop the chat', command: 'llma.page.stop' })]),
    ];
  },
  commands: {
    async 'llma.page.chat'(args, context) {
      const { document, range } = placeOf('llma.page.chat', args, context);
      await OwnPages.of(context).openChat(document, range && document?.positions.spanOf(range));
    },
    async 'llma.page.edit'(args, context) {
      const { document, range, instruction } = placeOf('llma.page.edit', args, context);
      if (range && !document) throw new UserError(`${String(args[0])} is not a file that llma has open.`);
      const target = range && document && { buffer: document, span: document.positions.spanOf(range) };
      await OwnPages.of(context).openEdit(target, instruction?.trim());
    },
    'llma.page.send': order('llma.page.send'),
    'llma.page.run': order('llma.page.run'),
    'llma.page.approve': order('llma.page.approve'),
    'llma.page.always': order('llma.page.always'),
    'llma.page.deny': order('llma.page.deny'),
    'llma.page.stop': order('llma.page.stop'),
    'llma.page.accept': order('llma.page.accept'),
    'llma.page.reject': order('llma.page.reject'),
  },
};

export async function observePage(
  app: App,
  client: Client,
  { type, document }: DocumentEvent,
): Promise<void> {
  const name = pageNameOf(document.path);
  if (!name || type === 'save') return;
  const view = type === 'close' ? undefined : viewOf(client, document);
  (await serviceFor(name.owner, { app, client }))?.observe(name.file, view);
}

export async function pageCompletions(
  document: Document,
  offset: number,
  context: RequestContext,
): Promise<CompletionItem[]> {
  const name = pageNameOf(document.path);
  const pages = name && (await serviceFor(name.owner, context));
  if (!pages) return [];
  const { prefix, items } = await pages.complete(name.file, document.text, offset);
  return items.map(({ label, insertText, description, filterText = label }, index) => ({
    label,
    kind: CompletionItemKind.Text,
    detail: description,
    filterText,
    sortText: String(index).padStart(4, '0'),
    textEdit: document.positions.lspEdit({ start: offset - prefix.length, end: offset, text: insertText }),
  }));
}

async function serviceFor(
  owner: string,
  { app, client }: Pick<RequestContext, 'app' | 'client'>,
): Promise<PageService | undefined> {
  const own = OwnPages.ifUsed(client);
  if (own?.folder.owner === owner) return own;
  const other =
    others.get(owner) ??
    reachPages(socketOf(app.environment, owner), () => others.set(owner, Promise.resolve(undefined)));
  others.set(owner, other);
  return other;
}

function order(command: PageCommand): Command {
  return async (args, context) => {
    const [where, id] = validated(command, orderArguments, args);
    const document = where === undefined ? lastPage(context) : documentNamed(where, context);
    const name = document && pageNameOf(document.path);
    if (!name) return OwnPages.of(context).run('', { command, id });
    const pages = await serviceFor(name.owner, context);
    if (!pages) throw new UserError('This page has expired, as llma was restarted; open a new one.');
    await pages.run(name.file, { command, id, text: document.text });
  };
}

function lastPage({ documents }: RequestContext): Document | undefined {
  return [...documents.values()].findLast(({ path }) => pageNameOf(path));
}

/** By a URI, or by a path as an editor's key binding gives it: relative, or starting with `~`. */
function documentNamed(name: string, { app, documents }: RequestContext): Document | undefined {
  const path = resolve(pathOf(name).replace(/^~(?=[\\/])/, () => app.environment.home));
  const real = realPathOfUri(uriOf(path));
  const open = [...documents.values()];
  const relative = `/${name.replaceAll('\\', '/')}`;
  const byEnd = open.filter(({ openedAs }) => openedAs.replaceAll('\\', '/').endsWith(relative));
  return (
    documents.get(name) ?? (byEnd.length === 1 ? byEnd[0] : open.find((document) => document.path === real))
  );
}

function placeOf(
  command: string,
  args: unknown[],
  context: RequestContext,
): { document?: Document; range?: Range; instruction?: string } {
  const [where, from, to, instruction] = validated(command, placeArguments, args);
  const named = where === undefined ? undefined : documentNamed(where, context);
  const document = named && !pageNameOf(named.path) ? named : undefined;
  if (typeof from !== 'number') return { document, range: from };
  const range = { start: { line: from - 1, character: 0 }, end: { line: to ?? from, character: 0 } };
  return { document, range, instruction };
}

function actionOf(name: string, command: PageCommand, args: unknown[]): CodeAction {
  const title = `llma: ${name}`;
  // One kind for all, since editors sort by it, and the order keeps an approval from being the default.
  return { title, kind: 'quickfix', command: { title, command, arguments: args } };
}
