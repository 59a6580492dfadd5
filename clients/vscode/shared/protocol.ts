// The server's own schemas, as types only, so that none of its code is bundled here.
import type * as z from 'zod';
import type { agentMethods } from '../../../server/protocol/agent.ts';
import type { chatMethods } from '../../../server/protocol/chat.ts';
import type { completionMethods } from '../../../server/protocol/completion.ts';
import type { dialogMethods } from '../../../server/protocol/dialogs.ts';
import type { editMethods } from '../../../server/protocol/edit.ts';
import type { historyMethods } from '../../../server/protocol/history.ts';
import type { reviewMethods } from '../../../server/protocol/review.ts';
import type { sessionMethods } from '../../../server/protocol/sessions.ts';
import type { setupMethods } from '../../../server/protocol/setup.ts';
import type { workflowMethods } from '../../../server/protocol/workflow.ts';

export type { ContextUse, Usage } from '../../../server/core/usage.ts';
export type { BackgroundCommand, Item, ItemOf, WaitingItem } from '../../../server/core/view.ts';
export type { NodeKind, RunnerName, Workflow, WorkflowNode } from '../../../server/core/workflow.ts';

type MethodIn<Group> = Group extends unknown ? Group[keyof Group] : never;
type AnyMethod = MethodIn<
  | typeof agentMethods
  | typeof chatMethods
  | typeof completionMethods
  | typeof dialogMethods
  | typeof editMethods
  | typeof historyMethods
  | typeof reviewMethods
  | typeof sessionMethods
  | typeof setupMethods
  | typeof workflowMethods
>;
type Methods = { [Method in AnyMethod as Method['name']]: Method };

export type MethodName = keyof Methods;
export type Params<Name extends MethodName> = z.input<Methods[Name]['params']>;
export type Result<Name extends MethodName> = z.output<Methods[Name]['result']>;
export type Range = Params<'llma/edit/propose'>['range'];
