// What every holder of a session's items needs. It imports only types, so that a webview can bundle it.
import type { Item, ItemOf, Patch, WaitingItem } from './view.ts';

/** A turn with its items. `after` holds what followed it outside any turn, such as an undo. */
export interface TurnGroup {
  /** Absent for what comes before the first turn. */
  turn?: ItemOf<'turn'>;
  items: Item[];
  after: Item[];
}

const OUTPUT_LINES = 200;

/** A patch for an item that is not there is passed over, since a client may hold only the latest turns. */
export function applyPatches(before: readonly Item[], patches: readonly Patch[]): Item[] {
  let items = [...before];
  for (const patch of patches) {
    if (patch.op === 'add') items.push(patch.item);
    else if (patch.op === 'remove') items = items.filter(({ id }) => !patch.ids.includes(id));
    else {
      const id = patch.op === 'set' ? patch.item.id : patch.id;
      const index = items.findLastIndex((item) => item.id === id);
      const item = items[index];
      if (item && patch.op === 'set') items[index] = patch.item;
      else if (item && patch.op === 'append') items[index] = withAppended(item, patch.text);
    }
  }
  return items;
}

/** A step grows by its command's output, of which the last lines are kept. */
export function withAppended(item: Item, text: string): Item {
  if (item.kind !== 'step') return 'text' in item ? { ...item, text: item.text + text } : item;
  return { ...item, output: lastLines(`${item.output ?? ''}${text}`) };
}

/** As much of a command's output as is shown. */
export function lastLines(output: string): string {
  return output
    .split('\n')
    .slice(-OUTPUT_LINES - 1)
    .join('\n');
}

/** Without the queued messages, which belong to no turn yet. */
export function groupByTurn(items: readonly Item[]): TurnGroup[] {
  const groups: TurnGroup[] = [];
  for (const item of items) {
    if (item.kind === 'queued') continue;
    if (item.kind === 'turn') groups.push({ turn: item, items: [], after: [] });
    else {
      const group = groups.at(-1) ?? { items: [], after: [] };
      if (groups.length === 0) groups.push(group);
      (item.turnId === group.turn?.turnId ? group.items : group.after).push(item);
    }
  }
  return groups;
}

export function itemsOf<Kind extends Item['kind']>(items: readonly Item[], kind: Kind): ItemOf<Kind>[] {
  return items.filter((item): item is ItemOf<Kind> => item.kind === kind);
}

/** The id under which it is answered. */
export function promptIdOf(item: WaitingItem): string {
  return item.kind === 'approval' ? item.request.approvalId : item.questionId;
}

/** Why a turn did not simply finish. */
export function endingOf({ status, error }: ItemOf<'turn'>): string | undefined {
  if (status === 'running' || status === 'done') return undefined;
  const usual = { error: 'The turn failed.', cancelled: 'Stopped.', limit: 'The step limit was reached.' };
  return error ?? usual[status];
}

/** A to-do list as lines of Markdown. */
export function todoLines(items: ItemOf<'todos'>['items']): string {
  const marks = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };
  return items.map(({ text, status }) => `- ${marks[status]} ${text.replace(/\s+/g, ' ')}`).join('\n');
}

/** The step that sets the to-do list needs no line beside the list, unless it failed. */
export function isShownAsTodos({ name, status }: ItemOf<'step'>): boolean {
  return name === 'update_todos' && (status === 'running' || status === 'done');
}

/** For front ends that show a step or a worker as a line of text. */
export const STATUS_MARKS = {
  waiting: '·',
  running: '…',
  done: '✓',
  error: '✗',
  denied: '✗',
  cancelled: '–',
  skipped: '–',
  limit: '!',
};
