import type * as z from 'zod';
import type { ChangeSet } from '../core/change-set.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** What a call would do, described before anything happens so that one policy can judge it. */
export type Effect =
  | { kind: 'read'; run(signal: AbortSignal): Promise<string> }
  | { kind: 'write'; changeSet: ChangeSet }
  | { kind: 'command'; command: string; timeoutSeconds: number };

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** One friendly line for the user. */
  title(input: Input): string;
  prepare(input: Input, workspace: Workspace): Effect | Promise<Effect>;
}

export function defineTool<Input>(tool: Tool<Input>): Tool {
  return tool;
}
