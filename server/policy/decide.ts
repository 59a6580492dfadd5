import type { Settings } from '../core/settings/index.ts';
import { ACTING_TOOLS, FILE_WRITING_TOOLS, matchesName, toolMeantBy } from '../core/tool-names.ts';
import { consentsFor, isPreapproved } from './commands.ts';
import type { Consent } from './consents.ts';
import type { PathPolicy } from './paths.ts';
import type { Rights } from './rights.ts';

/** What a prepared tool call would do. */
export type Action = { tool: string } & (
  | { kind: 'read' | 'talk' | 'code' | 'mcp' }
  | { kind: 'write'; paths: string[] }
  | { kind: 'command'; command: string }
  | { kind: 'fetch'; isPrivate: boolean }
);

export interface Situation {
  settings: Settings;
  rights: Rights;
  paths: PathPolicy;
  consents: readonly Consent[];
  /** `--yes`. */
  unattended: boolean;
  /** The workspace is a worktree, whose changes the user will see at the patch gate. */
  isolated: boolean;
  hasSandbox: boolean;
}

export type Decision =
  | { verdict: 'refuse'; reason: string }
  | { verdict: 'allow'; sandboxed: boolean }
  /** `always` is what that answer would remember. `reserved` is for the user in person alone. */
  | { verdict: 'ask'; sandboxed: boolean; always: Consent[]; reserved?: string };

const ALLOW = { verdict: 'allow', sandboxed: false } as const;
const NO_SANDBOX = 'This machine has no sandbox, so it would run with all your rights.';

/** The one policy. It is pure: the toolbox carries out what it decides. */
export function decide(action: Action, situation: Situation): Decision {
  const { settings, paths, consents, unattended, hasSandbox } = situation;
  const names = action.kind === 'write' ? FILE_WRITING_TOOLS : [action.tool];
  const confirms =
    settings.agent.requireConfirmation &&
    confirmedTools(settings).some((pattern) => names.some((name) => matchesName(pattern, name)));
  const asks = confirms && !consents.some(({ kind, value }) => kind === 'tool' && names.includes(value));
  const byTool: Exclude<Decision, { verdict: 'refuse' }> = asks
    ? { verdict: 'ask', sandboxed: false, always: [{ kind: 'tool', value: action.tool }] }
    : ALLOW;
  switch (action.kind) {
    case 'write':
      return decideWrite(action.paths, situation) ?? byTool;
    case 'command':
      if (isPreapproved(action.command, settings.apply.allowedCommands, consents, paths)) return ALLOW;
      if (confirms && !unattended)
        return { verdict: 'ask', sandboxed: false, always: consentsFor(action.command, paths) };
      return hasSandbox ? { verdict: 'allow', sandboxed: true } : reserved(NO_SANDBOX);
    case 'code':
      return hasSandbox ? { ...(unattended ? ALLOW : byTool), sandboxed: true } : reserved(NO_SANDBOX);
    case 'fetch':
      return action.isPrivate ? reserved('This address is on your machine or your private network.') : byTool;
    default:
      return byTool;
  }
}

/** A misspelt name must not leave the tool that was meant unguarded. */
function confirmedTools({ apply: { requireConfirmation } }: Settings): readonly string[] {
  return requireConfirmation.some(toolMeantBy)
    ? [...requireConfirmation, ...ACTING_TOOLS]
    : requireConfirmation;
}

function decideWrite(files: string[], { paths, rights, isolated }: Situation): Decision | undefined {
  const { writable } = rights;
  if (writable && files.some((path) => !writable.includes(paths.nameOf(path)))) {
    return { verdict: 'refuse', reason: `You may write only ${writable.join(', ')}.` };
  }
  if (files.some((path) => paths.isProtected(path)))
    return reserved('This file controls git, your editor or llma itself.');
  return isolated ? ALLOW : undefined;
}

function reserved(why: string): Decision {
  return { verdict: 'ask', sandboxed: false, always: [], reserved: why };
}
