// Keeps the card of a step that started a background command current, also after its turn has ended.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { fenced, splitLines } from '../../core/text.ts';
import type { BackgroundCommand, Item } from '../../core/view.ts';
import { itemsOf } from '../../core/view-items.ts';
import { textContent } from './diffs.ts';

/** The card counts as completed meanwhile, since Zed's Stop button on a running one would not reach the command. */
export class BackgroundCards {
  /** By the command's id. */
  readonly #known = new Map<string, { stepId: string | undefined; shown: BackgroundCommand }>();

  constructor(private readonly hasTerminals: boolean) {}

  has(stepId: string): boolean {
    return [...this.#known.values()].some((known) => known.stepId === stepId);
  }

  of(command: BackgroundCommand, items: readonly Item[]): SessionUpdate[] {
    const known = this.#known.get(command.id);
    if (known?.shown === command) return [];
    const stepId = known ? known.stepId : this.#starterOf(command, items);
    this.#known.set(command.id, { stepId, shown: command });
    if (!stepId) return [];
    const { id, status, output, ending } = command;
    const hint = `[In the background; "/processes stop ${id}" ends it.]\n`;
    const card = {
      sessionUpdate: 'tool_call_update',
      toolCallId: stepId,
      ...(status === 'error' && { status: 'failed' as const }),
    } as const;
    if (!this.hasTerminals)
      return [{ ...card, content: [textContent(fenced(`${output}${ending ?? hint}`.trimEnd()))] }];
    const data = (known ? added(known.shown.output, output) : hint + output) + (ending ? `${ending}\n` : '');
    const exit = { terminal_id: stepId, ...(status === 'done' && { exit_code: 0 }) };
    return [
      {
        ...card,
        ...(!known && { content: [{ type: 'terminal', terminalId: stepId }] }),
        _meta: { terminal_output: { terminal_id: stepId, data }, ...(ending && { terminal_exit: exit }) },
      },
    ];
  }

  /** A command appears while the step that starts it runs. Several workers may each be running one. */
  #starterOf({ command }: BackgroundCommand, items: readonly Item[]): string | undefined {
    const running = itemsOf(items, 'step').filter(
      ({ id, name, status }) => name === 'run_terminal' && status === 'running' && !this.has(id),
    );
    return (running.findLast(({ title }) => title.includes(command)) ?? running.at(-1))?.id;
  }
}

/** Both are the last lines of one output, and a terminal only grows. */
function added(before: string, now: string): string {
  let kept = before;
  for (const line of splitLines(before)) {
    if (now.startsWith(kept)) break;
    kept = kept.slice(line.length);
  }
  return now.slice(kept.length);
}
