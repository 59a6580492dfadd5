import {
  type CodeActionParams,
  ErrorCodes,
  type ExecuteCommandParams,
  ResponseError,
} from 'vscode-languageserver/node';
import { messageOf } from '../../../core/errors.ts';
import type { CommandName } from '../../../protocol/commands.ts';
import type { ActionSource } from '../action-source.ts';
import { isHelix, isZed } from '../client.ts';
import { pageActions } from '../pages/index.ts';
import { pageNameOf } from '../pages/page-name.ts';
import { reportActions } from '../standard-presenter.ts';
import { type Route, standardRoute } from '../route.ts';
import { selectedRange } from '../selection.ts';
import { shortMenu } from '../short-menu.ts';
import { completionActions } from './completion-actions.ts';
import { editActions } from './edit-actions.ts';
import { finishChangeActions } from './finish-change.ts';
import { reviewActions } from './review.ts';
import { setupActions } from './setup-actions.ts';

const SOURCES: ActionSource[] = [
  setupActions,
  pageActions,
  reportActions,
  editActions,
  reviewActions,
  completionActions,
  finishChangeActions,
];

export const codeActionRoutes: Route[] = [
  standardRoute<CodeActionParams>('textDocument/codeAction', async (params, context) => {
    const document = context.documents.get(params.textDocument.uri);
    if (!document) return [];
    const sources = pageNameOf(document.path) ? [pageActions] : SOURCES;
    const actions = (
      await Promise.all(sources.map(async (source) => source.actions(document, params, context)))
    ).flat();
    const only = params.context?.only;
    if (only)
      return actions.filter(({ kind }) =>
        only.some((wanted) => `${kind}.`.startsWith(wanted && `${wanted}.`)),
      );
    if (!(isHelix(context.client) || isZed(context.client)) || sources !== SOURCES) return actions;
    const { start, end } = document.positions.spanOf(selectedRange(context.client, document, params.range));
    return shortMenu(actions, start < end);
  }),

  // Some editors freeze until a command is answered, so the answer never waits for the work.
  standardRoute<ExecuteCommandParams>('workspace/executeCommand', ({ command, arguments: args }, context) => {
    const run = SOURCES.find(({ commands }) => Object.hasOwn(commands, command))?.commands[
      command as CommandName
    ];
    if (!run) throw new ResponseError(ErrorCodes.InvalidParams, `llma has no command ${command}.`);
    Promise.resolve()
      .then(() => run(args ?? [], context))
      .catch((error: unknown) => context.app.host.notify('error', messageOf(error)));
    return null;
  }),
];
