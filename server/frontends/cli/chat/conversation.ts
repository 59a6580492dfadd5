// Formats a session's items as the lines of `llma chat`.
import { type Component, Markdown, Text } from '@earendil-works/pi-tui';
import { oneLine } from '../../../core/text.ts';
import { describeUsage } from '../../../core/usage.ts';
import type { Item, ItemOf } from '../../../core/view.ts';
import { endingOf, groupByTurn, itemsOf, STATUS_MARKS, todoLines } from '../../../core/view-items.ts';
import { printable } from '../terminal.ts';
import { paintDiff, type Theme } from './theme.ts';

const SHOWN_TURNS = 50;
const OUTPUT_LINES = 6;
const DECISIONS = {
  waiting: '',
  once: 'Approved',
  always: 'Always allowed',
  deny: 'Denied',
  unanswered: 'Not answered',
};

export class Conversation implements Component {
  /** An item never changes, so it is laid out once. */
  #parts = new WeakMap<Item, Component[]>();

  constructor(
    private readonly theme: Theme,
    private readonly items: () => readonly Item[],
  ) {}

  render(width: number): string[] {
    const all = this.items();
    // The first turn shown moves in steps, since each move draws the whole screen again.
    const groups = groupByTurn(all);
    const first = Math.max(0, Math.floor(groups.length / SHOWN_TURNS) - 1) * SHOWN_TURNS;
    const shown = groups
      .slice(first)
      .flatMap(({ turn, items, after }) => [...items, ...(turn ? [turn] : []), ...after]);
    return [...shown, ...itemsOf(all, 'queued')].flatMap((item) => {
      const parts = this.#parts.get(item) ?? this.#partsOf(item);
      this.#parts.set(item, parts);
      return parts.flatMap((part) => part.render(width));
    });
  }

  invalidate(): void {
    this.#parts = new WeakMap();
  }

  #partsOf(item: Item): Component[] {
    const worker = item.workerId ? `[${item.workerId}] ` : '';
    switch (item.kind) {
      case 'message': {
        const labels = item.attachments?.map(({ label }) => label).join(', ');
        return [
          GAP,
          ...this.#line(['bold', 'cyan'], item.text.replace(/^/gm, '> ')),
          ...this.#line('dim', labels && `with ${labels}`),
          GAP,
        ];
      }
      case 'queued':
        return this.#line(
          'cyan',
          `Queued${item.when === 'turn-end' ? ' for the end of the turn' : ''}: ${item.text}`,
        );
      case 'text':
        return worker ? [] : [markdown(this.theme, item.text)];
      case 'reasoning':
        return this.#line('dim', worker ? '' : 'Thinking…');
      case 'step':
        return this.#step(item, worker);
      case 'approval':
        return this.#approval(item, worker);
      case 'question': {
        const options = item.options?.map((option, index) => `\n  ${index + 1}. ${option}`).join('') ?? '';
        return [
          ...this.#line('bold', `${worker}${item.question}${options}`),
          ...this.#line('cyan', item.answer && `> ${item.answer}`),
        ];
      }
      case 'worker':
        return item.isGate
          ? []
          : this.#line(
              item.error ? 'yellow' : 'dim',
              `${STATUS_MARKS[item.status]} ${worker}${oneLine(item.error ?? item.title, 200)}`,
            );
      case 'todos':
        return this.#line('cyan', worker ? '' : todoLines(item.items));
      case 'verdicts':
        return item.criteria.flatMap(({ id, met, isUnknown, text, note }) =>
          this.#line(
            met ? 'green' : 'yellow',
            `${met ? '✓' : isUnknown ? '?' : '✗'} ${id}: ${text} (${note})`,
          ),
        );
      case 'notice':
        return this.#line(item.level === 'info' ? 'dim' : 'yellow', `${worker}${item.text}`);
      case 'undo':
        return this.#line(item.hasKept ? 'yellow' : 'dim', item.text);
      case 'summary':
        return this.#line('dim', `${worker}Older messages were summarised.`);
      case 'turn':
        return item.status === 'running' ? [] : this.#ending(item);
      default:
        item.kind satisfies 'instruction' | 'plan' | 'run';
        return [];
    }
  }

  #step({ status, title, output, result = '' }: ItemOf<'step'>, worker: string): Component[] {
    const tail = (status === 'running' ? (output ?? '') : status === 'error' ? result : '').trimEnd();
    const lines =
      tail &&
      tail
        .split('\n')
        .slice(-OUTPUT_LINES)
        .map((line) => `  │ ${oneLine(line, 200)}`)
        .join('\n');
    const hasFailed = status === 'error' || status === 'denied';
    return [
      ...this.#line(hasFailed ? 'yellow' : 'dim', `${STATUS_MARKS[status]} ${worker}${title}`),
      ...this.#line('dim', lines),
    ];
  }

  /** Never cut short: the user approves all of it. */
  #approval({ request, status, feedback }: ItemOf<'approval'>, worker: string): Component[] {
    const { detail, diff, command, title } = request;
    return [
      ...(detail ? [markdown(this.theme, detail)] : []),
      ...(diff ? [new Text(paintDiff(this.theme, printable(diff)), 0, 0)] : []),
      ...this.#line('cyan', command && `$ ${command}`),
      ...this.#line(
        'dim',
        DECISIONS[status] && `${DECISIONS[status]}: ${worker}${title}${feedback ? ` (${feedback})` : ''}`,
      ),
    ];
  }

  #ending(turn: ItemOf<'turn'>): Component[] {
    const { outcome, usage } = turn;
    return [
      ...this.#line(turn.status === 'error' ? 'red' : 'yellow', endingOf(turn)),
      ...this.#line(outcome?.check?.passed === false ? 'yellow' : 'bold', outcome?.text),
      ...this.#line('dim', usage.inputTokens > 0 ? describeUsage(usage) : ''),
    ];
  }

  #line(style: Parameters<Theme['paint']>[0], text: string | undefined): Component[] {
    return text ? [new Text(this.theme.paint(style, printable(text)), 0, 0)] : [];
  }
}

const GAP: Component = { render: () => [''], invalidate: () => undefined };

export function markdown(theme: Theme, text: string): Markdown {
  return new Markdown(printable(text), 0, 0, theme.markdown);
}
