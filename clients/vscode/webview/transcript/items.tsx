import type { JSX } from 'preact';
import { Fold, Icon, Notice } from '../components/controls.tsx';
import { Counts, Diff } from '../components/diff.tsx';
import { diffFiles } from '../components/diff-lines.ts';
import { Link, Markdown } from '../components/markdown.tsx';
import { type Status, StatusIcon, statusName } from '../components/status.tsx';
import { counted, usageLine } from '../format.ts';
import type { Item, Step, Worker } from './transcript.ts';

const TOOL_ICONS: Record<string, string> = {
  read_file: 'file',
  list_files: 'folder',
  search_files: 'search',
  get_diagnostics: 'checklist',
  write_file: 'new-file',
  replace_in_file: 'edit',
  patch_file: 'edit',
  run_terminal: 'terminal',
  run_python: 'terminal',
  web_fetch: 'globe',
  ask_user: 'question',
  delegate_to_agent: 'organization',
};
const SUBJECTS: Record<string, string> = { plan: 'Plan', patch: 'Patch', trust: 'Trust' };

/** `live` is whether these items are still being written. */
export function Items({ items, live }: { items: readonly Item[]; live: boolean }): JSX.Element {
  return (
    <>
      {items.map((item, index) => (
        <ItemView key={index} item={item} live={live} isLast={index === items.length - 1} />
      ))}
    </>
  );
}

function ItemView({
  item,
  live,
  isLast,
}: {
  item: Item;
  live: boolean;
  isLast: boolean;
}): JSX.Element | null {
  switch (item.kind) {
    case 'text':
      return item.text.trim() ? <Markdown text={item.text} /> : null;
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
      return (
        <Steps
          steps={item.steps}
          live={live}
          open={live && (isLast || item.steps.some(({ output }) => output))}
        />
      );
    case 'notice':
      return <Notice level={item.level}>{item.text}</Notice>;
    case 'answer':
      return (
        <div class="answered">
          <div class="muted">{item.question}</div>
          {item.answer ?? <em>Not answered</em>}
        </div>
      );
    case 'decision':
      return live && !item.result ? null : <Decision {...item} />;
    case 'worker':
      return <WorkerView worker={item.worker} live={live} followed />;
  }
}

function Steps({ steps, live, open }: { steps: Step[]; live: boolean; open: boolean }): JSX.Element {
  const rows = (): JSX.Element[] =>
    steps.map((step) => <StepView key={step.start.seq} step={step} live={live} />);
  if (steps.length === 1) return <>{rows()}</>;
  const troubles = (['error', 'denied'] as const).flatMap((status) => {
    const count = steps.filter(({ result }) => result?.status === status).length;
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

function StepView({ step: { start, output, result }, live }: { step: Step; live: boolean }): JSX.Element {
  const status = result?.status ?? (live ? 'running' : 'cancelled');
  const summary = (
    <>
      {status === 'done' ? <Icon name={TOOL_ICONS[start.name] ?? 'plug'} /> : <StatusIcon status={status} />}
      <span class="ellipsis" title={start.title}>
        {start.title}
      </span>
      {result?.diff && <Counts lines={diffFiles(result.diff).flatMap(({ lines }) => lines)} />}
      {status === 'denied' && <span class="tag">denied</span>}
    </>
  );
  return (
    <Fold class="step" summary={summary} open={status === 'running' && output !== undefined}>
      {() => (
        <>
          {start.path && <Link target={start.path}>Open the file</Link>}
          {output !== undefined ? (
            <LiveOutput text={output} />
          ) : result?.diff ? (
            <Diff diff={result.diff} title={start.title} applied />
          ) : (
            <pre class="output" tabIndex={0}>
              {result?.text ?? start.title}
            </pre>
          )}
        </>
      )}
    </Fold>
  );
}

/** The reversed column keeps the last line in view, until the user scrolls up. */
function LiveOutput({ text }: { text: string }): JSX.Element {
  return (
    <pre class="output live" tabIndex={0} aria-label="Output so far">
      <span>{text}</span>
    </pre>
  );
}

function Decision({ approval, result }: Extract<Item, { kind: 'decision' }>): JSX.Element {
  const approved = result !== undefined && result.decision !== 'deny';
  const outcome = !result
    ? 'not answered'
    : approved
      ? 'approved'
      : result.feedback
        ? 'sent back'
        : 'rejected';
  const summary = (
    <>
      <StatusIcon status={approved ? 'done' : result ? 'denied' : 'cancelled'} />
      <span class="ellipsis">
        {SUBJECTS[approval.kind]} {outcome}
        {result?.feedback && `: ${result.feedback}`}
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

/** A worker that was at work when its turn broke off has stopped, whatever it last said. */
export function workerStatus({ state: { status } }: Worker, live: boolean): Status {
  return !live && (status === 'running' || status === 'waiting') ? 'cancelled' : status;
}

/** A `followed` worker is open while it runs. */
export function WorkerView({
  worker,
  live,
  followed,
}: {
  worker: Worker;
  live: boolean;
  followed?: boolean;
}): JSX.Element {
  const { state, items, task } = worker;
  const status = workerStatus(worker, live);
  const steps = items.flatMap((item) => (item.kind === 'steps' ? item.steps : []));
  const activity = status === 'running' ? (state.progress ?? steps.at(-1)?.start.title) : undefined;
  const summary = (
    <>
      <StatusIcon status={status} />
      <span class="worker-title ellipsis">{state.title}</span>
      <span class="muted ellipsis">
        {activity ??
          (status === 'done' && steps.length > 0 ? counted(steps.length, 'step') : statusName(status))}
      </span>
    </>
  );
  const hasText = items.some((item) => item.kind === 'text');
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
          <Items items={items} live={status === 'running'} />
          {!hasText && state.answer && <Markdown text={state.answer} />}
          {state.error && <Notice level="error">{state.error}</Notice>}
          {state.usage?.inputTokens ? <div class="muted small">{usageLine(state.usage)}</div> : null}
          {items.length === 0 && !task && !state.answer && !state.error && (
            <div class="muted">No output.</div>
          )}
        </>
      )}
    </Fold>
  );
}
