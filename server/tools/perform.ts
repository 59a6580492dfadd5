// Takes one prepared step through the policy and the user's approval, and carries it out.
import { stripVTControlCharacters } from 'node:util';
import type { Approver } from '../agent/approver.ts';
import type { ChangeTracker } from '../agent/checkpoint.ts';
import type { ApprovalRequest } from '../core/approval.ts';
import { unlessAborted } from '../core/async.ts';
import { type ChangePreview, previewOf } from '../core/change-set.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { EventOf, Journal } from '../core/events/index.ts';
import type { Settings } from '../core/settings/index.ts';
import { fenced } from '../core/text.ts';
import { FILE_WRITING_TOOLS } from '../core/tool-names.ts';
import { checkKindOf } from '../policy/check-commands.ts';
import { READING_CONSENT } from '../policy/commands.ts';
import type { Consent, Consents } from '../policy/consents.ts';
import { type Action, type Decision, decide } from '../policy/decide.ts';
import { hideDotenvValues } from '../policy/dotenv-values.ts';
import type { Rights } from '../policy/rights.ts';
import type { Sandbox } from '../process/sandbox/index.ts';
import { type Confinement, type Executable, type Execution, execute } from './execute.ts';
import { watchForNewErrors } from './get-diagnostics.ts';
import { LiveOutput, type Stream } from './live-output.ts';
import { refusalToOverwrite, sightingsAfter } from './seen-files.ts';
import { addedSyntaxReport } from './syntax-report.ts';
import type { Effect, ToolContext } from './tool.ts';
import type { BackgroundCommands } from './background.ts';

/** Everything that one agent's steps need. */
export interface StepContext extends ToolContext {
  journal: Journal;
  approver: Pick<Approver, 'approve'>;
  changes: ChangeTracker;
  consents: Consents;
  unattended: boolean;
  /** The user has approved the step beforehand, by writing it into their own settings. */
  isApproved?: boolean;
  isolated: boolean;
  background: BackgroundCommands;
  hooks(): { hook: Settings['hooks'][number]; isUsers: boolean }[];
  /** The rules for these files, beyond those in the system prompt. */
  rulesFor(names: string[]): Promise<string[]>;
  sandboxHome: string;
  /** Folders outside the workspace that the sandbox may read. */
  sandboxReadable: string[];
  /** Both are asked at each step: a setting may change, and a skill narrows the rights. */
  settings(): Settings;
  rights(): Rights;
  sandbox(): Promise<Sandbox | undefined>;
}

export interface Step {
  callId: string;
  tool: string;
  title: string;
  effect: Effect;
}

export type StepResult = Pick<
  EventOf<'tool-result'>,
  'status' | 'text' | 'diff' | 'check' | 'maskedCheck' | 'seen'
> & {
  /** The output, where `text` holds only its two ends. It is not logged. */
  whole?: string;
  /** The files that the step edited. */
  edited?: string[];
};

const APPROVAL_KINDS = {
  write: 'write',
  command: 'command',
  code: 'command',
  mcp: 'mcp',
  fetch: 'fetch',
  read: 'fetch',
  talk: 'fetch',
} as const;

/** Takes a prepared effect through the policy, the user's approval if need be, and then carries it out. */
export async function perform(step: Step, context: StepContext, signal: AbortSignal): Promise<StepResult> {
  const { effect } = step;
  const sandbox = 'program' in effect ? await context.sandbox() : undefined;
  const judge = (): Decision =>
    decide(actionOf(step), {
      ...context,
      settings: context.settings(),
      rights: context.rights(),
      paths: context.workspace.policy,
      consents: context.consents.list(),
      hasSandbox: sandbox !== undefined,
    });
  let decision: Decision = context.isApproved ? { verdict: 'allow' } : judge();
  if (decision.verdict === 'refuse') throw new UserError(decision.reason);
  const preview = effect.kind === 'write' ? previewOf(effect.changeSet) : undefined;
  if (
    effect.kind === 'write' &&
    effect.changeSet.files.every(({ base, edits }) => base.text !== null && edits.length === 0)
  ) {
    return { status: 'done', text: 'The file already has this content; nothing changed.' };
  }
  if (effect.kind === 'write' && effect.replacesAll) {
    for (const { base } of effect.changeSet.files) {
      const refusal = await refusalToOverwrite(base, context, context.resultChars());
      if (refusal) return { status: 'error', ...refusal };
    }
  }
  let remark = '';
  if (decision.verdict === 'ask') {
    let settled: Decision | undefined;
    const request = requestFor(step, decision, preview);
    const answer = await context.approver.approve(context.journal, request, signal, () => {
      settled = judge();
      return settled.verdict === 'allow';
    });
    remark = answer.feedback ? `\nThe user says: ${answer.feedback}` : '';
    if (answer.decision === 'deny')
      return { status: 'denied', text: `The user denied this step, so it was not done.${remark}` };
    if (answer.decision === 'always' && decision.always.length > 0) {
      await context.consents.add(decision.always);
      // The prompt promised that a command which only reads would run read-only.
      const now = judge();
      if (now.verdict === 'allow' && now.sandbox === 'read-only') settled = now;
    }
    if (settled?.verdict === 'allow') decision = settled;
  }
  signal.throwIfAborted();
  const confinement = sandbox &&
    decision.sandbox && {
      sandbox,
      isReadOnly: decision.sandbox === 'read-only',
      home: context.sandboxHome,
      readable: context.sandboxReadable,
      network: context.background.network,
    };
  const result = await carryOut(step, context, confinement, signal);
  return preview
    ? {
        ...result,
        text: `Done (+${preview.added} −${preview.removed}).${result.text}${remark}`,
        diff: preview.diff,
        edited: effect.kind === 'write' ? effect.changeSet.files.map(({ base }) => base.name) : [],
      }
    : { ...result, text: result.text + remark };
}

async function carryOut(
  { callId, effect }: Step,
  context: StepContext,
  confinement: Confinement | undefined,
  signal: AbortSignal,
): Promise<StepResult> {
  const { workspace, changes, projectRoot } = context;
  if (effect.kind === 'write') {
    const newErrors = await watchForNewErrors(
      workspace,
      effect.changeSet.files.map(({ base }) => base.path),
      signal,
    );
    const seen = await sightingsAfter(effect.changeSet.files, context);
    await changes.write(effect.changeSet, signal);
    // The edit is made, so a stop from here on must not report it as undone.
    const reports = Promise.all([addedSyntaxReport(effect.changeSet, context), newErrors().catch(() => '')]);
    return { status: 'done', text: (await unlessAborted(reports, signal).catch(() => [])).join(''), seen };
  }
  if ('program' in effect) {
    const { ok, text, whole } = await changes.watch<Omit<Execution, 'ending'>>(
      () =>
        effect.background
          ? startInBackground(effect, context, confinement)
          : executeLive(callId, effect, context, confinement, signal),
      signal,
      { line: effect.kind === 'command' ? effect.source : undefined, isReadOnly: confinement?.isReadOnly },
    );
    const shown = hideDotenvValues(projectRoot, text);
    if (signal.aborted && !ok) return { status: 'cancelled', text: shown };
    const more = {
      whole: whole && hideDotenvValues(projectRoot, whole),
      ...(!effect.background && asCheck(effect, ok, context)),
    };
    return { status: ok ? 'done' : 'error', text: shown, ...more };
  }
  const run = (): Promise<string> => effect.run(signal);
  if (effect.kind === 'read') return { status: 'done', text: await run(), seen: effect.seen };
  if (effect.kind !== 'mcp') return { status: 'done', text: await run() };
  const text = await changes.watch(run, signal).catch((error: unknown) => {
    throw new UserError(hideDotenvValues(projectRoot, messageOf(error)));
  });
  return { status: 'done', text: hideDotenvValues(projectRoot, text) };
}

/** What the end of a command tells of the work. */
function asCheck(
  { kind, source: command, isCheck }: Executable,
  passed: boolean,
  context: StepContext,
): Pick<StepResult, 'check' | 'maskedCheck'> {
  const found = isCheck
    ? 'check'
    : kind === 'command' &&
      checkKindOf(command, context.settings().agent.checkCommand, context.workspace.root);
  if (found === 'check') return { check: { command, passed, ...(context.isolated && { inWorktree: true }) } };
  return found ? { maskedCheck: command } : {};
}

function startInBackground(
  effect: Executable,
  context: StepContext,
  confinement: Confinement | undefined,
): ReturnType<BackgroundCommands['start']> {
  return context.background.start(effect.source, async (signal, onText) => {
    const onOutput = (text: string, stream: Stream): void => onText(stripVTControlCharacters(text), stream);
    return execute(effect, context, confinement, { signal, onOutput });
  });
}

async function executeLive(
  callId: string,
  effect: Executable,
  context: StepContext,
  confinement: Confinement | undefined,
  signal: AbortSignal,
): ReturnType<typeof execute> {
  const live = new LiveOutput(
    (lines) => hideDotenvValues(context.projectRoot, lines),
    // The journal removes keys.
    (text) => context.journal.record({ type: 'tool-output', callId, text }),
  );
  try {
    const result = await execute(effect, context, confinement, {
      signal,
      onOutput: (text, stream) => live.add(text, stream),
    });
    if (!signal.aborted) live.finish();
    return result;
  } finally {
    live.close();
  }
}

function actionOf({ tool, effect }: Step): Action {
  switch (effect.kind) {
    case 'write':
      return { tool, kind: 'write', paths: effect.changeSet.files.map(({ base }) => base.path) };
    case 'command':
      return { tool, kind: 'command', command: effect.source, unsandboxed: effect.unsandboxed };
    case 'fetch':
      return { tool, kind: 'fetch', isPrivate: effect.isPrivate };
    default:
      return { tool, kind: effect.kind };
  }
}

function requestFor(
  { title, effect }: Step,
  decision: Extract<Decision, { verdict: 'ask' }>,
  preview?: ChangePreview,
): Omit<ApprovalRequest, 'approvalId'> {
  const details = [
    decision.reserved,
    effect.kind === 'mcp' && fenced(JSON.stringify(effect.input, null, 2), 'json'),
  ];
  return {
    kind: APPROVAL_KINDS[effect.kind],
    title: preview ? `${title} (+${preview.added} −${preview.removed})` : title,
    diff: preview?.diff,
    command: 'source' in effect ? effect.source : effect.kind === 'fetch' ? effect.url : undefined,
    detail: details.filter(Boolean).join('\n\n') || undefined,
    always: decision.always.map(describeConsent).join(', ') || undefined,
    reserved: decision.reserved ? true : undefined,
  };
}

function describeConsent({ kind, value }: Consent): string {
  if (kind === 'tool' && value === READING_CONSENT.value)
    return 'commands that only read, in a read-only sandbox';
  if (kind === 'tool') return FILE_WRITING_TOOLS.includes(value) ? 'edits to files' : value;
  return kind === 'prefix' ? `"${value} …" with other files and harmless options` : 'this exact command';
}
