import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { WindowState } from '../../shared/messages.ts';
import type { Params, Result } from '../../shared/protocol.ts';
import { act, perform, report, request, usePush } from '../bridge.ts';
import { Button, Empty, IconButton, Notice, SearchBox, Select } from '../components/controls.tsx';
import { StatusIcon, statusName } from '../components/status.tsx';
import { clock, counted, dayName, dollars, duration, tokens } from '../format.ts';
import { useLoaded } from '../hooks.ts';

const PAGE_RUNS = 200;
const MODES = [
  ['', 'Every mode'],
  ['chat', 'Chat'],
  ['edit', 'Edit'],
  ['review', 'Review'],
  ['agent', 'Agent'],
  ['workflow', 'Workflow'],
] as const;
const STATUSES = [
  ['', 'Every status'],
  ...(['done', 'error', 'cancelled', 'limit'] as const).map(
    (status) => [status, statusName(status)] as const,
  ),
] as const;

type History = Result<'llma/history/list'>;

export function HistoryPage({ state }: { state: WindowState }): JSX.Element {
  const [filter, setFilter] = useState<Params<'llma/history/list'>>({ limit: PAGE_RUNS });
  const { value, error, reload } = useLoaded(
    () => (state.server === 'running' ? request('llma/history/list', filter) : undefined),
    [filter, state.server],
  );
  usePush('changed', reload);
  const isFiltered = Boolean(filter.query || filter.mode || filter.status);
  return (
    <main class="scroller wide">
      <h1>Run history</h1>
      {value && <Totals days={value.days} />}
      <div class="row filters">
        <SearchBox
          label="Search tasks and errors"
          value={filter.query ?? ''}
          onInput={(query) => setFilter({ ...filter, query: query || undefined })}
        />
        <Select
          label="Mode"
          value={filter.mode ?? ''}
          options={MODES}
          onChange={(mode) => setFilter({ ...filter, mode: mode || undefined })}
        />
        <Select
          label="Status"
          value={filter.status ?? ''}
          options={STATUSES}
          onChange={(status) => setFilter({ ...filter, status: status || undefined })}
        />
        <IconButton icon="refresh" label="Refresh" onClick={reload} />
        <IconButton
          icon="trash"
          label="Clear the history"
          onClick={() => void perform('clearHistory', null).then(reload, report)}
        />
      </div>
      {error && <Notice level="error">{error}</Notice>}
      {value &&
        (value.runs.length > 0 ? (
          <Runs runs={value.runs} />
        ) : (
          <Empty icon="graph" title={isFiltered ? 'Nothing matches' : 'No runs yet'} />
        ))}
      {value && value.runs.length === filter.limit && (
        <Button onClick={() => setFilter({ ...filter, limit: value.runs.length + PAGE_RUNS })}>
          Show more
        </Button>
      )}
    </main>
  );
}

function Totals({ days }: Pick<History, 'days'>): JSX.Element {
  const sum = (key: Exclude<keyof History['days'][number], 'day'>): number =>
    days.reduce((total, day) => total + day[key], 0);
  const unpriced = sum('unpricedRuns');
  const figures = [
    ['Runs', sum('runs').toLocaleString('en')],
    ['Tokens in', tokens(sum('inputTokens'))],
    ['Tokens out', tokens(sum('outputTokens'))],
    [unpriced > 0 ? `Cost, without ${counted(unpriced, 'unpriced run')}` : 'Cost', dollars(sum('costUsd'))],
  ];
  return (
    <dl class="figures">
      {figures.map(([label, figure]) => (
        <div key={label} class="card">
          <dt class="muted small">{label}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

function Runs({ runs }: Pick<History, 'runs'>): JSX.Element {
  return (
    <table class="runs">
      <thead>
        <tr>
          <th aria-label="Status" />
          {['Task', 'When', 'Mode', 'Model'].map((name) => (
            <th key={name}>{name}</th>
          ))}
          {['Steps', 'Tokens', 'Cost', 'Time'].map((name) => (
            <th key={name} class="right">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {runs.map(
          ({ time, status, task, error, sessionId, mode, model, steps, usage, durationMs }, index) => (
            <tr key={index}>
              <td>
                <StatusIcon status={status} />
              </td>
              <td class="task" title={task}>
                {sessionId && task ? (
                  <button
                    type="button"
                    class="link ellipsis"
                    onClick={() => act('openSession', { sessionId })}
                  >
                    {task}
                  </button>
                ) : (
                  <div class="ellipsis">{task || <em class="muted">A deleted session</em>}</div>
                )}
                {error && (
                  <div class="muted small ellipsis" title={error}>
                    {error}
                  </div>
                )}
              </td>
              <td>
                {dayName(time)}, {clock(time)}
              </td>
              <td>{mode}</td>
              <td title={model}>{model?.split('/').at(-1)}</td>
              <td class="right">{steps || ''}</td>
              <td class="right">{tokens(usage.inputTokens + usage.outputTokens)}</td>
              <td class="right">{usage.costUsd === undefined ? '–' : dollars(usage.costUsd)}</td>
              <td class="right">{duration(durationMs)}</td>
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}
