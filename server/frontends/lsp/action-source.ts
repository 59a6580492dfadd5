import type { CodeAction, CodeActionParams } from 'vscode-languageserver/node';
import type { CommandName } from '../../protocol/commands.ts';
import type { Document } from './documents.ts';
import type { RequestContext } from './route.ts';

/** One feature's code actions, and the commands behind them. */
export interface ActionSource {
  /** Must be instant, and never call a model. */
  actions(
    document: Document,
    params: CodeActionParams,
    context: RequestContext,
  ): CodeAction[] | Promise<CodeAction[]>;
  /** These run after `executeCommand` has been answered, so they may be slow. A failure is shown to the user. */
  commands: Partial<Record<CommandName, (args: unknown[], context: RequestContext) => Promise<void> | void>>;
}
