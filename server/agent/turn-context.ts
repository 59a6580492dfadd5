// What a running turn offers to the code that works in it. Plans, workflows and checks are written against this.
import type { Rules } from '../context/rules.ts';
import type { Definition } from '../context/definitions.ts';
import type { EventOf, Journal } from '../core/events/index.ts';
import type { RightsLimit } from '../policy/rights.ts';
import type { Project } from '../project/project.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Approver } from './approver.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { AgentOutcome } from './loop.ts';

/** A copy of the project, whose changes reach it only through the patch gate. */
export interface Worktree {
  workspace: Workspace;
  /** Outside the worktree; git needs to read it in the sandbox too. */
  gitDir: string;
  /** The environment of its commands. */
  variables: NodeJS.ProcessEnv;
  prepareForCommands(): Promise<void>;
  /** Runs `leave` once the job in this worktree is over. */
  onLeave(leave: () => Promise<void>): void;
  /** An agent wrote this file on purpose, so it counts even if git ignores it. */
  noteEdit(path: string): void;
}

/** Counts an agent's working time. */
export interface Clock {
  standStill<T>(waiting: Promise<T>): Promise<T>;
}

/** Who an agent is, and what it may do. */
export interface AgentSpec {
  instructions: string;
  /** What differs when llma leads, and the model gets no tools. */
  guided?: {
    instructions?: string;
    /** For an agent that only reads: what the model is asked last, below the code that it is shown. */
    question?: string;
  };
  /** The model leads, whatever `agent.strategy` says. */
  neverGuided?: boolean;
  /** Each narrows the turn's own rights. */
  limits?: RightsLimit[];
  model?: string;
  /** Work here instead of in the project. Edits there need no approval. */
  worktree?: Worktree;
  /** How many delegations lie above this agent. */
  depth?: number;
  /** Stands still while this agent, or a delegate of it, waits for the user. */
  clock?: Clock;
}

export interface OwnCommand {
  command: string;
  /** In seconds. */
  timeout?: number;
  worktree?: Worktree;
  /** Its end tells whether the work is right. */
  isCheck?: boolean;
}

export interface TurnContext {
  readonly project: Project;
  readonly workspace: Workspace;
  /** The main agent's. */
  readonly journal: Journal;
  readonly approver: Approver;
  readonly changes: Checkpoint;
  /** The project's own roles. */
  readonly roles: readonly Definition[];
  /** Read once for the turn. */
  rules(): Promise<Rules>;
  /** Runs an agent on what `journal` holds. */
  runAgent(journal: Journal, spec: AgentSpec, signal: AbortSignal): Promise<AgentOutcome>;
  /** Runs a command that no model chose, as `run_terminal` would, through the policy. */
  runCommand(
    journal: Journal,
    command: OwnCommand,
    signal: AbortSignal,
  ): Promise<Pick<EventOf<'tool-result'>, 'status' | 'text' | 'check'>>;
  /** Delivers the messages that wait for the next step, and gives their words. */
  takeMessages(): Promise<string[]>;
  /** Removes keys. */
  redact(text: string): string;
}
