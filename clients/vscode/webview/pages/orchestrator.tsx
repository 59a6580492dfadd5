import type { JSX } from 'preact';
import type { WindowState } from '../../shared/messages.ts';
import { act, report, request } from '../bridge.ts';
import { Button, Empty } from '../components/controls.tsx';
import { StatusIcon } from '../components/status.tsx';
import { duration, usageLine } from '../format.ts';
import { WorkerView } from '../transcript/items.tsx';
import type { Turn, Worker } from '../transcript/transcript.ts';

/** Each of the session's runs that had workers, newest first. */
export function OrchestratorPage({
  state,
  turns,
}: {
  state: WindowState;
  turns: readonly Turn[];
}): JSX.Element {
  const { sessionId = '', running, prompts } = state;
  const runs = turns.filter(({ workers }) => workers.size > 0).reverse();
  if (runs.length === 0)
    return (
      <Empty icon="organization" title="No workers in this chat">
        <p>Plans, subagents and workflows show their workers here.</p>
        <Button onClick={() => act('showChat', { page: 'chat', mode: 'subagents' })}>Start subagents</Button>
      </Empty>
    );
  const isLive = (turn: Turn): boolean => running.includes(sessionId) && turn === turns.at(-1) && !turn.end;
  return (
    <main class="scroller orchestrator">
      {runs.map((turn) => (
        <section key={turn.seq} class="run">
          <Run turn={turn} live={isLive(turn)} />
          {isLive(turn) && (
            <div class="buttons">
              {prompts.some((prompt) => prompt.sessionId === sessionId) && (
                <Button primary onClick={() => act('showChat', { page: 'chat' })}>
                  Answer in the chat
                </Button>
              )}
              <Button onClick={() => void request('llma/chat/stop', { sessionId }).catch(report)}>
                Stop
              </Button>
            </div>
          )}
        </section>
      ))}
    </main>
  );
}

function Run({
  turn: { user, workers, run, end, verdicts },
  live,
}: {
  turn: Turn;
  live: boolean;
}): JSX.Element {
  const all = [...workers.values()];
  const finished = run?.finished ?? all.filter(({ state }) => state.status === 'done').length;
  const total = run?.total ?? all.length;
  const facts = [run?.name, `${finished} of ${total} done`, end && user && duration(end.time - user.time)];
  return (
    <>
      <strong class="ellipsis" title={user?.text}>
        {user?.text}
      </strong>
      <div class="muted small">{facts.filter(Boolean).join(' · ')}</div>
      <progress aria-label="Progress" value={finished} max={total} />
      <Tree workers={all} level={all.filter(({ state }) => !workers.has(state.parentId ?? ''))} live={live} />
      {verdicts?.map(({ id, text, met, note }) => (
        <div key={id} class="verdict" title={note}>
          <StatusIcon status={met ? 'done' : 'error'} />
          <span>
            {id}: {text}
          </span>
        </div>
      ))}
      {end && <div class="muted small">{usageLine(end.usage)}</div>}
    </>
  );
}

function Tree({
  workers,
  level,
  live,
}: {
  workers: Worker[];
  level: Worker[];
  live: boolean;
}): JSX.Element | null {
  if (level.length === 0) return null;
  return (
    <ul class="tree">
      {level.map((worker) => (
        <li key={worker.id}>
          <WorkerView worker={worker} live={live} />
          <Tree
            workers={workers}
            level={workers.filter(({ state }) => state.parentId === worker.id)}
            live={live}
          />
        </li>
      ))}
    </ul>
  );
}
