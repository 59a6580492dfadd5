// Draws the rows of a turn, or of one of its workers.
import type { JSX } from 'preact';
import { itemsOf } from '../../../../server/core/view-items.ts';
import type { Item, ItemOf } from '../../shared/protocol.ts';
import { Fold, Icon, Notice } from '../components/controls.tsx';
import { Counts, Diff } from '../components/diff.tsx';
import { diffFiles } from '../components/diff-lines.ts';
import { Link, Markdown } from '../components/markdown.tsx';
import { StatusIcon, statusName } from '../components/status.tsx';
import { counted, usageLine } from '../format.ts';
import { type Row, rowsOf } from './rows.ts';
import { Todos } from './todos.tsx';
import { UserMessage } from './user-message.tsx';

const TOOL_ICONS: Record<string, string> = {
  read_file: 'file',
  list_files: 'folder',
  search_files: 'search',
  find_symbol: 'symbol-method',
  get_diagnostics: 'checklist',
  write_file: 'new-file',
  replace_in_file: 'edit',
  patch_file: 'edit',
  run_terminal: 'terminal',
  run_python: 'terminal',
  read_process: 'terminal',
  stop_process: 'debug-stop',
  update_todos: 'checklist',
  web_fetch: 'globe',
  ask_user: 'question',
  delegate_to_agent: 'organization',
};
const SUBJECTS: Record<string, string> = { plan: 'Plan', patch: 'Patch', trust: 'Trust' };

interface ItemsProps {
  /** All of the turn's. */
  items: readonly Item[];
  workerId?: string;
  /** Whether they are still being written. */
  live: boolean;
}

export function Items({ items, workerId, live }: ItemsProps): JSX.Element {
  // While the turn runs, the main agent's to-dos are in the dock.
  const rows = rowsOf(live && !workerId ? items.filter(({ kind }) => kind !== 'todos') : items, workerId);
  return (
    <>
      {rows.map((row, index) => (
        <RowView key={row.id} item={row} items={items} live={live} isLast={index === rows.length - 1} />
      ))}
    </>
  );
}

function RowView({
  item,
  items,
  live,
  isLast,
}: ItemsProps & { item: Row; isLast: boolean }): JSX.Element | null {
  switch (item.kind) {
    case 'message':
      return <UserMessage message={item} />;
    case 'text':
      return item.text.trim() ? <Markdown text={item.text} /> : null;
    case 'summary':
      return (
        <Fold class="muted" summary="Earlier messages were summarised">
          {() => <Markdown text={item.text} />}
        </Fold>
      );
    case 'undo':
      return item.hasKept ? <Notice level="warning">{item.text}</Notice> : null;
    case 'reasoning':
      return (
        <Fold
          class="muted"
          open={live && isLast}
          summary={
            <>
              <Icon name="lightbulb" />
              {live && isLast ? 'Thinking…' : 'Reasoning'}
            </>
          }
        >
          {() => <Markdown text={item.text} />}
        </Fold>
      );
    case 'steps':
      return <Steps steps={item.steps} open={live && (isLast || item.steps.some(({ output }) => output))} />;
    case 'notice':
      return <Notice level={item.level}>{withCode(item.text)}</Notice>;
    case 'todos':
      return <Todos items={item.items} live={live} />;
    case 'question':
      return (
        <div class="answered">
          <div class="muted">{item.question}</div>
          {item.answer ?? <em>Not answered</em>}
        </div>
      );
    case 'approval':
      return <Decision {...item} />;
    case 'worker':
      return <WorkerView worker={item} items={items} followed />;
    default:
      return null;
  }
}

/** A notice may quote a program's output, so it is not read as Markdown; only its backticks count. */
function withCode(text: string): (string | JSX.Element)[] {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

function Steps({ steps, open }: { steps: ItemOf<'step'>[]; open: boolean }): JSX.Element {
  const rows = (): JSX.Element[] => steps.map((step) => <StepView key={step.id} step={step} />);
  if (steps.length === 1) return <>{rows()}</>;
  const troubles = (['error', 'denied'] as const).flatMap((status) => {
    const count = steps.filter((step) => step.status === status).length;
    return count > 0 ? `, ${count} ${statusName(status).toLowerCase()}` : [];
  });
  return (
    <Fold
      class="steps"
      open={open}
      summary={
        <>
          <Icon name="tools" />
          {counted(steps.length, 'step')}
          {troubles}
        </>
      }
    >
      {rows}
    </Fold>
  );
}

function StepView({ step }: { step: ItemOf<'step'> }): JSX.Element {
  const { status, output, diff } = step;
  const summary = (
    <>
      {status === 'done' ? <Icon name={TOOL_ICONS[step.name] ?? 'plug'} /> : <StatusIcon status={status} />}
      <span class="ellipsis" title={step.title}>
        {step.title}
      </span>
      {diff && <Counts lines={diffFiles(diff).flatMap(({ lines }) => lines)} />}
      {status === 'denied' && <span class="tag">denied</span>}
    </>
  );
  return (
    <Fold class="step" summary={summary} open={status === 'running' && output !== undefined}>
      {() => (
        <>
          {step.path && <Link target={step.path}>Open the file</Link>}
          {output !== undefined ? (
            <LiveOutput text={output} />
          ) : diff ? (
            <Diff diff={diff} title={step.title} applied />
          ) : (
            <pre class="output" tabIndex={0}>
              {step.result ?? step.title}
            </pre>
          )}
        </>
      )}
    </Fold>
  );
}

/** The reversed column keeps the last line in view, until the user scrolls up. */
export function LiveOutput({ text }: { text: string }): JSX.Element {
  return (
    <pre class="output live" tabIndex={0} aria-label="Output so far">
      <span>{text}</span>
    </pre>
  );
}

function Decision({ request: approval, status, feedback }: ItemOf<'approval'>): JSX.Element {
  const approved = status === 'once' || status === 'always';
  const refusal = status === 'unanswered' ? 'not answered' : feedback ? 'sent back' : 'rejected';
  const summary = (
    <>
      <StatusIcon status={approved ? 'done' : status === 'deny' ? 'denied' : 'cancelled'} />
      <span class="ellipsis" title={feedback}>
        {SUBJECTS[approval.kind] ?? 'Step'} {approved ? 'approved' : refusal}
        {feedback && `: ${feedback}`}
      </span>
    </>
  );
  return (
    <Fold summary={summary}>
      {() => (
        <>
          {approval.detail && <Markdown text={approval.detail} />}
          {approval.diff && <Diff diff={approval.diff} title={approval.title} applied={approved} />}
        </>
      )}
    </Fold>
  );
}

interface WorkerProps {
  worker: ItemOf<'worker'>;
  items: readonly Item[];
  /** It is open while it runs. */
  followed?: boolean;
}

export function WorkerView({ worker, items, followed }: WorkerProps): JSX.Element {
  const { status, workerId } = worker;
  const own = items.filter((item) => item.workerId === workerId && item !== worker);
  const steps = itemsOf(own, 'step');
  const task = itemsOf(own, 'instruction')[0]?.text;
  const activity = status === 'running' ? (worker.progress ?? steps.at(-1)?.title) : undefined;
  const summary = (
    <>
      <StatusIcon status={status} />
      <span class="worker-title ellipsis">{worker.title}</span>
      <span class="muted ellipsis">
        {activity ??
          (status === 'done' && steps.length > 0 ? counted(steps.length, 'step') : statusName(status))}
      </span>
    </>
  );
  const hasText = own.some((item) => item.kind === 'text');
  return (
    <Fold class="worker" summary={summary} open={followed && (status === 'running' || status === 'error')}>
      {() => (
        <>
          {task && (
            <Fold
              class="muted"
              summary={
                <>
                  <Icon name="note" />
                  Task
                </>
              }
            >
              {() => (
                <pre class="output" tabIndex={0}>
                  {task}
                </pre>
              )}
            </Fold>
          )}
          <Items items={followed ? items : own} workerId={workerId} live={status === 'running'} />
          {!hasText && worker.answer && <Markdown text={worker.answer} />}
          {worker.error && <Notice level="error">{worker.error}</Notice>}
          {worker.usage?.inputTokens ? <div class="muted small">{usageLine(worker.usage)}</div> : null}
          {own.length === 0 && !worker.answer && !worker.error && <div class="muted">No output.</div>}
        </>
      )}
    </Fold>
  );
}
