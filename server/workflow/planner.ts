// The planner's work. In Plan mode it talks in the chat itself, and its plan is saved in the project.
import { randomBytes } from 'node:crypto';
import type { AgentSpec } from '../agent/turn-context.ts';
import { changeToText } from '../core/change-set.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { tell } from '../session/turns.ts';
import { PLANS_FOLDER } from '../workspace/workspace.ts';
import { applyChangeSet } from '../workspace/write.ts';
import { runModelJob } from './model-job.ts';
import { criteriaIn, fenceBody, planIn, type PlanQuestion, questionsIn } from './plan-format.ts';
import { reportStage } from './progress.ts';
import {
  ASK_FOR_THE_FENCE,
  GUIDED_PLAN_QUESTION,
  PLANNER_PROMPT,
  plannerTask,
  type Revision,
  revisionRequest,
} from './prompts.ts';
import type { StepResult } from './run.ts';
import { type NodeJob, type RunContext, RunHalted } from './run-context.ts';

export async function writePlan(context: RunContext, job: NodeJob, revision?: Revision): Promise<StepResult> {
  if (!context.site.isProject) {
    const result = await runModelJob(context, { ...job, task: plannerTask(context, job.node, revision) });
    return { ...result, output: fenceBody(result.output, 'plan') ?? result.output };
  }
  return context.run.step(`job:${job.key}`, async () => {
    const { journal } = context.turn;
    reportStage(context, 'planning');
    const request = revision && revisionRequest(revision);
    const isAsked = journal
      .events()
      .some((event) => event.turnId === journal.turnId && event.type === 'user' && event.text === request);
    if (request && !isAsked) tell(journal, request);
    const output = await talkUntilPlanned(context);
    await savePlan(context, output);
    return { status: 'passed', output, commit: job.commit, time: Date.now() };
  });
}

/** Tells the session of a plan that has a file, unless it knows this text already. */
export function announcePlan({ run, turn: { journal } }: RunContext, text: string): void {
  const path = run.record.planPath;
  const known = journal.events().findLast((event) => event.type === 'plan');
  if (path && (known?.path !== path || known.text !== text))
    journal.record({ type: 'plan', path, text, criteria: criteriaIn(text) });
}

async function talkUntilPlanned(context: RunContext): Promise<string> {
  const { turn, signal } = context;
  for (let isReminded = false; ; ) {
    const { status, text } = await turn
      .runAgent(turn.journal, plannerSpec(context), signal)
      .catch((error: unknown) => {
        signal.throwIfAborted();
        throw new UserError(`The planner failed: ${messageOf(error)}`, { cause: error });
      });
    if (status !== 'done') throw new RunHalted('limit', '', text);
    const [plan, questions] = [planIn(text), questionsIn(text)];
    if (questions.length > 0) await putQuestions(context, questions, text);
    else if (plan) return plan;
    else if (isReminded) await offerToGoOn(context);
    else tell(turn.journal, ASK_FOR_THE_FENCE);
    isReminded = questions.length === 0 && !isReminded;
  }
}

function plannerSpec({ turn, run, limits = [] }: RunContext): AgentSpec {
  const own = turn.roles.find(({ name }) => name === 'planner');
  return {
    instructions: own ? `${own.prompt}\n\n${PLANNER_PROMPT}` : PLANNER_PROMPT,
    guided: { question: GUIDED_PLAN_QUESTION },
    model: run.record.model,
    limits: [...limits, { access: 'read' }, { tools: own?.tools, deniedTools: own?.deniedTools }],
  };
}

/** Where the user gives no answer, the turn ends, and their next message serves as one. */
async function putQuestions(
  { turn, signal }: RunContext,
  questions: PlanQuestion[],
  reply: string,
): Promise<void> {
  const answers: string[] = [];
  for (const question of questions) {
    const answer = await turn.approver.ask(turn.journal, question, signal);
    if (answer === null && answers.length === 0) throw new RunHalted('waiting', '', reply);
    answers.push(`${question.question}\n${answer ?? '(No answer.)'}`);
  }
  tell(turn.journal, `${answers.join('\n\n')}\n\nNow write the plan.`);
}

/** Returns when the user refuses with a remark, so that the planner tries again. */
async function offerToGoOn({ turn: { approver, journal }, signal }: RunContext): Promise<void> {
  const failure = 'The planner failed: its reply holds no plan.';
  journal.record({ type: 'notice', level: 'warning', text: failure });
  const title = 'The planner failed. Go on without a plan, with the usual approvals';
  const request = { kind: 'plan', title, detail: failure, reserved: true } as const;
  const { decision, feedback } = await approver.approve(journal, request, signal);
  if (feedback) tell(journal, `The user says: ${feedback}`);
  if (decision === 'deny' && feedback) return;
  if (decision === 'deny') throw new UserError(failure);
  tell(journal, 'Do the task directly, without a plan.');
  throw new RunHalted('done', '');
}

/** Each revision goes into the task's one file. */
async function savePlan(context: RunContext, text: string): Promise<void> {
  const { run, turn } = context;
  const fresh = `${PLANS_FOLDER}/plan_${new Date().toLocaleDateString('sv')}_${randomBytes(3).toString('hex')}.md`;
  const file = await turn.workspace.read(run.record.planPath ?? fresh);
  await run.update({ planPath: file.path });
  await applyChangeSet(turn.workspace, { label: 'Save the plan', files: [changeToText(file, `${text}\n`)] });
  announcePlan(context, text);
}
