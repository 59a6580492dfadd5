// What stays in view above the message box: the running turn's to-dos, the background commands and the queued messages.
import type { JSX } from 'preact';
import { itemsOf } from '../../../../server/core/view-items.ts';
import type { BackgroundCommand, ItemOf } from '../../shared/protocol.ts';
import { Fold, Icon, IconButton } from '../components/controls.tsx';
import { StatusIcon, statusName } from '../components/status.tsx';
import { LiveOutput } from '../transcript/items.tsx';
import { Todos } from '../transcript/todos.tsx';
import type { Feed } from '../transcript/use-session.ts';

type Run = (command: string) => void;

export function Dock({ view, run }: { view: Feed['view']; run: Run }): JSX.Element {
  const { items = [], background = [], running } = view ?? {};
  const turnId = running && itemsOf(items, 'turn').at(-1)?.turnId;
  const todos = itemsOf(items, 'todos').findLast((list) => list.turnId === turnId && !list.workerId);
  const queued = itemsOf(items, 'queued');
  return (
    <div class="dock">
      {todos && <Todos key={turnId} items={todos.items} live />}
      {background.length > 0 && (
        <section aria-label="Background commands">
          {background.map((command) => (
            <Background key={command.id} {...command} run={run} />
          ))}
        </section>
      )}
      {queued.length > 0 && (
        <section class="queue" aria-label="Queued messages">
          {queued.map((message) => (
            <Queued key={message.id} {...message} run={run} />
          ))}
        </section>
      )}
    </div>
  );
}

function Background({
  id,
  command,
  status,
  output,
  ending,
  run,
}: BackgroundCommand & { run: Run }): JSX.Element {
  const summary = (
    <>
      {status === 'running' ? (
        <Icon name="terminal" class="status running" />
      ) : (
        <StatusIcon status={status} />
      )}
      <span class="grow ellipsis" title={`In the background: ${command}`}>
        {command}
      </span>
      <span class="tag">{statusName(status).toLowerCase()}</span>
    </>
  );
  return (
    <div class="background">
      <Fold summary={summary}>
        {() => (
          <>
            {output ? <LiveOutput text={output} /> : <span class="muted">No output.</span>}
            {ending && <span class="muted small">{ending}</span>}
          </>
        )}
      </Fold>
      {status === 'running' && (
        <IconButton
          icon="stop-circle"
          label={`Stop ${command}`}
          onClick={() => run(`/processes stop ${id}`)}
        />
      )}
    </div>
  );
}

function Queued({ steerId, text, when, run }: ItemOf<'queued'> & { run: Run }): JSX.Element {
  return (
    <div class="row queued">
      <Icon name={when === 'turn-end' ? 'watch' : 'comment'} class="muted" />
      <span class="grow ellipsis" title={text}>
        {text}
      </span>
      <span class="tag">{when === 'turn-end' ? 'for the end' : 'queued'}</span>
      <IconButton icon="close" label="Take it back" onClick={() => run(`/unqueue ${steerId}`)} />
    </div>
  );
}
