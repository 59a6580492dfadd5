import type { Route } from '../route.ts';
import { agentRoutes } from './agent.ts';
import { chatRoutes } from './chat.ts';
import { codeActionRoutes } from './code-actions.ts';
import { editRoutes } from './edit.ts';
import { reviewRoutes } from './review.ts';
import { workflowRoutes } from './workflows.ts';
import { setupRoutes } from './setup.ts';
import { transcriptRoutes } from './transcript.ts';

/** Every route but those of completion and sessions, which `dispatch.ts` loads alone. */
export const ROUTES: Route[] = [
  ...codeActionRoutes,
  ...editRoutes,
  ...reviewRoutes,
  ...chatRoutes,
  ...transcriptRoutes,
  ...setupRoutes,
  ...agentRoutes,
  ...workflowRoutes,
];
