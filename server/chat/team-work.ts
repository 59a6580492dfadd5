// Starts and resumes the work of several agents: Plan mode, `@orchestrate` and workflows.
import { isDeepStrictEqual } from 'node:util';
import type { AgentOutcome } from '../agent/loop.ts';
import type { AgentSpec } from '../agent/turn-context.ts';
import { clip } from '../core/clipped-text.ts';
import { DIRECTIVE_WORD, type Directive, RESUMPTION } from '../core/directive.ts';
import { UserError } from '../core/errors.ts';
import type { EventOf, Journal, SessionEvent } from '../core/events/index.ts';
import { LIMITS } from '../core/limits.ts';
import { fenced } from '../core/text.ts';
import { messagesFrom } from '../session/replay.ts';
import { currentMessage, eventsSinceMessage, isTyped, planEnd } from '../session/turns.ts';
import { adoptChain, adoptPlan } from '../workflow/adopt.ts';
import { BUILT_IN_WORKFLOWS, chainGraph, PLAN_RUN, planGraph } from '../workflow/built-in.ts';
import type { WorkflowEntry } from '../workflow/library.ts';
import { LoggedRun } from '../workflow/logged-run.ts';
import { requireMeans } from '../workflow/model-job.ts';
import { ProjectSite } from '../workflow/project-site.ts';
import { addRemark } from '../workflow/remarks.ts';
import type { Run } from '../workflow/run.ts';
import type { RunScope } from '../workflow/run-context.ts';
import { runGraph } from '../workflow/run-graph.ts';
import { StoredRun } from '../workflow/run-store.ts';
import { untrustedClaim } from '../workflow/trust.ts';
import { Workflows } from '../workflow/workflows.ts';
import { WorktreeSite } from '../workflow/worktree-site.ts';
import type { Task } from './modes.ts';
import type { Turn } from './turn.ts';

const ONLY_GO_ON = /^\s*(continue|go on|resume|ok|yes)?[\s.!]*$/i;
const AFTER_THE_PLAN =
  'The plan is carried out, so messages now go to the agent. Send `/plan TASK` to start a new plan.';

/** Runs the graph that the message starts or takes up. Undefined when the message is for the agent. */
export async function runTeam(
  turn: Turn,
  task: Task,
  directive: Directive | undefined,
  agent: AgentSpec,
): Promise<AgentOutcome | undefined> {
  const { journal, signal } = turn;
  const scope = { turn, signal, limits: agent.limits };
  const isContinued = eventsSinceMessage(journal).some(({ type }) => type === 'run');
  const resumed = await takeUp(turn, task, directive, isContinued);
  const run = resumed ?? (isContinued ? undefined : await begin(turn, scope, task, directive));
  if (!run && task.mode === 'plan') handOverToAgent(journal);
  if (!run) return undefined;
  try {
    const requireTrustNow = async (): Promise<void> => {
      if (run instanceof StoredRun && resumed) await requireLastingTrust(turn, run);
    };
    // Applying a finished patch starts no program.
    if (!(run instanceof StoredRun && run.record.result)) await requireTrustNow();
    // A continued turn has given its remark already.
    if (resumed && !isContinued) await addRemark(journal, run, remarkOf(journal));
    // A plan goes on with whichever model the user has chosen now.
    if (run instanceof LoggedRun) run.record.model = agent.model;
    const site =
      run instanceof StoredRun ? await WorktreeSite.start(turn, run, signal) : new ProjectSite(turn);
    const outcome = await runGraph(
      { ...scope, images: imagesFor(journal, run), beforeRework: requireTrustNow },
      run,
      site,
    );
    if (outcome && run.record.name === PLAN_RUN && run.record.status === 'done')
      journal.record({ type: 'notice', level: 'info', text: AFTER_THE_PLAN });
    return outcome;
  } finally {
    if (run instanceof StoredRun) run.release();
  }
}

function handOverToAgent(journal: Journal): void {
  journal.record({ type: 'stage', stage: 'finished' });
  journal.record({ type: 'notice', level: 'info', text: AFTER_THE_PLAN });
}

/** The unfinished run that this message goes on with, if any. */
async function takeUp(
  turn: Turn,
  task: Task,
  directive: Directive | undefined,
  isContinued: boolean,
): Promise<Run | undefined> {
  if (!isContinued && directive && 'runId' in directive) return reopen(turn, directive, task.model);
  if (!isContinued && (directive || task.newPlan)) return undefined;
  const events = turn.journal.events();
  const last = events.findLast((event) => event.type === 'run');
  const messagesSince = events
    .filter(isTyped)
    .filter(({ when, seq }) => when !== 'next-step' && seq > (last?.seq ?? 0));
  // A run that stopped at a gate or a limit is taken up by the very next message.
  const isDue = (status: string): boolean =>
    isContinued ? status !== 'done' : messagesSince.length <= 1 && ['waiting', 'limit'].includes(status);

  // Only a workflow's run has an id. Plans and chains of roles are kept in the session's log.
  if (last?.runId) {
    const kept = await new Workflows(turn.project).runs.describe(last.runId).catch(() => undefined);
    if (kept && isDue(kept.status)) return reopen(turn, { kind: 'resume', runId: kept.runId }, task.model);
  }
  const logged = LoggedRun.latest(turn.journal);
  if (!logged) return adoptOlderRun(turn, task, isContinued ? last : undefined);
  if (last?.runId) return undefined;

  const { name, status } = logged.record;
  if (name !== PLAN_RUN) return task.mode === 'agent' && isDue(status) ? logged : undefined;
  // In Plan mode a plan goes on after any stop, unless the user has since given the agent other work.
  const isOpen =
    !['done', 'rejected'].includes(status) && messagesSince.every(({ mode }) => mode !== 'agent');
  return isDue(status) || isOpen ? logged : undefined;
}

/** A chain or a plan from a log of release 0.1. `continued` is the run whose turn goes on, if any. */
function adoptOlderRun(turn: Turn, task: Task, continued: EventOf<'run'> | undefined): Run | undefined {
  const { journal } = turn;
  if (continued && !continued.runId && continued.status !== 'done')
    return adoptChain(turn, continued, briefingOf(journal).briefing);
  return task.mode === 'plan' || isPlanWaiting(journal.events()) ? adoptPlan(turn) : undefined;
}

function isPlanWaiting(events: readonly SessionEvent[]): boolean {
  return events.findLast(({ type }) => type === 'plan' || type === 'stage')?.type === 'plan';
}

async function begin(
  turn: Turn,
  scope: RunScope,
  task: Task,
  directive: Directive | undefined,
): Promise<Run | undefined> {
  const { project, journal } = turn;
  if (directive?.kind === 'workflow') return beginWorkflow(turn, scope, directive.name, task.model);
  if (directive?.kind === 'orchestrate') {
    const workflow = chainGraph(directive.how, turn.roles);
    const { briefing } = briefingOf(journal);
    return LoggedRun.begin(journal, { name: `@orchestrate:${directive.how}`, workflow, briefing });
  }
  if (task.mode !== 'plan' || (!task.newPlan && planEnd(journal.events()))) return undefined;
  // The workers get the user's own words beside the plan, which may have lost some of them.
  const workflow = planGraph(project.settings().agent.checkCommand);
  return LoggedRun.begin(journal, { name: PLAN_RUN, workflow, briefing: briefingOf(journal).task });
}

async function beginWorkflow(
  turn: Turn,
  scope: RunScope,
  named: string | undefined,
  model: string | undefined,
): Promise<StoredRun> {
  const { project, journal } = turn;
  const workflows = new Workflows(project);
  const entry = await workflows.library.runnable(named ?? (await workflows.defaultName()));
  await requireTrust(turn, entry);
  requireMeans(scope, entry.workflow);
  const reminder = await workflows.expireRuns();
  if (reminder) journal.record({ type: 'notice', level: 'warning', text: reminder });
  const { name, workflow } = entry;
  return workflows.runs.create({
    sessionId: journal.sessionId,
    name,
    workflow,
    model,
    ...briefingOf(journal),
  });
}

async function reopen(
  { project, journal }: Turn,
  { kind, runId }: Extract<Directive, { runId: string }>,
  model: string | undefined,
): Promise<StoredRun> {
  const run = await new Workflows(project).runs.open(runId);
  const { record } = run;
  const refusal =
    (record.status === 'done' && `Run ${runId} has been applied already.`) ||
    (kind === 'apply' && !record.result && `Run ${runId} has not reached its patch gate; resume it instead.`);
  if (refusal) {
    run.release();
    throw new UserError(refusal);
  }
  Object.assign(record, { sessionId: journal.sessionId, model: model ?? record.model });
  return run;
}

/** Trust may have been withdrawn since the run began. It is the run's own graph that goes on, whatever its file says by now. */
function requireLastingTrust(turn: Turn, { record: { name, workflow } }: StoredRun): Promise<void> {
  const builtIn = isDeepStrictEqual(
    JSON.parse(JSON.stringify(BUILT_IN_WORKFLOWS.get(name) ?? null)),
    workflow,
  );
  return requireTrust(turn, { name, workflow, builtIn, problems: [] });
}

async function requireTrust(
  { project, journal, signal, approver }: Turn,
  entry: WorkflowEntry,
): Promise<void> {
  const { trust } = project.config;
  const claim = untrustedClaim(entry, trust);
  if (!claim) return;
  const request = {
    kind: 'trust',
    title: `Trust the workflow ${claim.name} of ${project.root}`,
    detail: fenced(claim.programs),
    always: 'these programs, until they change',
    reserved: true,
  } as const;
  const { decision } = await approver.approve(journal, request, signal);
  if (decision === 'deny')
    throw new UserError(
      `The workflow "${claim.name}" starts programs, so it needs your trust; run "llma trust" in ${project.root}.`,
    );
  await trust.grant(claim.subject, claim.programs, decision);
}

/** Workers start with no history, so they get the message with its attachments, and the answer before it. */
function briefingOf(journal: Journal): { task: string; briefing: string } {
  const events = journal.events();
  const message = currentMessage(events);
  const task = (message?.prompt ?? message?.text ?? '').replace(DIRECTIVE_WORD, '').trim();
  const earlier = messagesFrom(events.filter(({ seq }) => seq < (message?.seq ?? 0))).findLast(
    ({ role }) => role === 'assistant',
  );
  const before =
    earlier && `The user was last told:\n${fenced(clip(earlier.content, LIMITS.handoverChars.value / 10))}`;
  return {
    task,
    briefing: [before, message?.context, ...skillOf(journal), task].filter(Boolean).join('\n\n'),
  };
}

/** What a message that resumes a run says besides "go on", with its attachments. */
function remarkOf(journal: Journal): string | undefined {
  const message = currentMessage(journal.events());
  const said = message?.prompt ?? message?.text ?? '';
  const words = said.replace(RESUMPTION, '').trim();
  const attaches = message?.attachments?.some(({ kind }) => kind !== 'open-file');
  const before = journal.events().filter(isTyped).at(-2);
  // Sending the task again is another way to say "go on".
  if ((ONLY_GO_ON.test(words) || said === before?.text) && !attaches) return undefined;
  return [message?.context, ...skillOf(journal), words].filter(Boolean).join('\n\n');
}

function skillOf(journal: Journal): string[] {
  return eventsSinceMessage(journal).flatMap((event) =>
    event.type === 'user' && event.origin ? event.text : [],
  );
}

/** Those of every message that began or resumed the run. */
function imagesFor(journal: Journal, run: Run): EventOf<'user'>['images'] {
  const events = journal.events();
  const turns = new Set(
    events.flatMap((event) => (event.type === 'run' && run.id && event.runId === run.id ? event.turnId : [])),
  );
  turns.add(journal.turnId);
  return events.filter(isTyped).flatMap(({ turnId, images = [] }) => (turns.has(turnId) ? images : []));
}
