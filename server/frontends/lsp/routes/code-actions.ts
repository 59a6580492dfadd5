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
    const wanted = actions.filter(
      ({ kind }) => only?.some((named) => `${kind}.`.startsWith(named && `${named}.`)) ?? true,
    );
    // For its menu, Zed names every kind that it knows.
    const isMenu = isZed(context.client) || (isHelix(context.client) && !only);
    if (!isMenu || sources !== SOURCES) return wanted;
    const { start, end } = document.positions.spanOf(selectedRange(context.client, document, params.range));
    return shortMenu(wanted, start < end);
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
