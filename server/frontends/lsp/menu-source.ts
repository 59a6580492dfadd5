import type { CompletionItem, CompletionParams } from 'vscode-languageserver/node';
import type { Document } from './documents.ts';
import { pageNameOf } from './pages/page-name.ts';
import type { RequestContext } from './route.ts';

/** A feature that fills the completion menu in documents of its own, which get no suggestions from the model. */
export interface MenuSource {
  /** Asked on every key, so it must be instant and load nothing. */
  owns(document: Document, context: RequestContext): boolean;
  /** Every editor asks after `/` and `@`. Import heavy code lazily. */
  items(document: Document, params: CompletionParams, context: RequestContext): Promise<CompletionItem[]>;
}

export const MENU_SOURCES: MenuSource[] = [
  {
    owns: ({ path }) => pageNameOf(path) !== undefined,
    items: async (document, { position }, context) =>
      (await import('./pages/index.ts')).pageCompletions(
        document,
        document.positions.offsetAt(position),
        context,
      ),
  },
];
