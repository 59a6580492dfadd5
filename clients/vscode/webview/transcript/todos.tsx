// An agent's to-do list, which folds to its count and the item in hand.
import type { JSX } from 'preact';
import type { ItemOf } from '../../shared/protocol.ts';
import { Fold, Icon } from '../components/controls.tsx';
import { StatusIcon } from '../components/status.tsx';

export function Todos({ items, live }: { items: ItemOf<'todos'>['items']; live: boolean }): JSX.Element {
  const done = items.filter(({ status }) => status === 'completed').length;
  const current = items.find(({ status }) => status === 'in_progress');
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="ellipsis">
        To-dos: {done} of {items.length}
      </span>
      {live && <span class="grow ellipsis muted current">{current?.text}</span>}
    </>
  );
  return (
    <Fold class="todos" summary={summary} open={done < items.length}>
      {() => (
        <ul class="tree" aria-label="To-do list">
          {items.map(({ text, status }, index) => (
            <li key={`${index} ${text}`} class="verdict">
              <StatusIcon
                status={
                  status === 'completed' ? 'done' : status === 'in_progress' && live ? 'running' : 'waiting'
                }
              />
              <span>{text}</span>
            </li>
          ))}
        </ul>
      )}
    </Fold>
  );
}
