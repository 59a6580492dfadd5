// Formats steps, workers and approvals as the client's tool calls.
import type { SessionUpdate, ToolCall, ToolCallStatus, ToolKind } from '@agentclientprotocol/sdk';
import type { ApprovalRequest } from '../../core/approval.ts';
import { fenced } from '../../core/text.ts';
import type { Item, ItemOf } from '../../core/view.ts';
import { isShownAsTodos } from '../../core/view-items.ts';
import { BackgroundCards } from './background-cards.ts';
import { diffCard, textContent } from './diffs.ts';
import type { Peer } from './peer.ts';
import { Terminals } from './terminals.ts';

const TOOL_KINDS: Record<string, ToolKind> = {
  read_file: 'read',
  list_files: 'search',
  search_files: 'search',
  find_symbol: 'search',
  get_diagnostics: 'read',
  write_file: 'edit',
  replace_in_file: 'edit',
  patch_file: 'edit',
  run_terminal: 'execute',
  run_python: 'execute',
  web_fetch: 'fetch',
  delegate_to_agent: 'think',
  ask_model: 'think',
};
const WORKER_STATUSES: Record<ItemOf<'worker'>['status'], ToolCallStatus | undefined> = {
  waiting: undefined,
  skipped: undefined,
  running: 'in_progress',
  done: 'completed',
  error: 'failed',
  cancelled: 'failed',
  limit: 'failed',
};
const LIVE_OUTPUT_CHARS = 4000;

export class Cards {
  /** Those that are not over, by id. */
  readonly #open = new Map<string, ToolCall>();
  #asking: string | undefined;

  readonly #terminals: Terminals | undefined;
  readonly background: BackgroundCards;

  constructor(
    private readonly pathOf: (name: string) => string,
    private readonly peer: Pick<Peer, 'capabilities' | 'isZed'>,
  ) {
    if (peer.capabilities._meta?.terminal_output === true) this.#terminals = new Terminals();
    this.background = new BackgroundCards(this.#terminals !== undefined);
  }

  /** What brings the item's card up to date. `printed` is what a running command has just added. */
  of(item: Item, printed?: string): SessionUpdate[] {
    if (item.kind === 'step') return this.#step(item, printed);
    if (item.kind === 'approval') return this.#approval(item);
    return item.kind === 'worker' ? this.#worker(item) : [];
  }

  cardFor({ approvalId, title }: ApprovalRequest): ToolCall {
    return this.#open.get(this.#asking ?? '') ?? { toolCallId: approvalId, title };
  }

  #step(step: ItemOf<'step'>, printed: string | undefined): SessionUpdate[] {
    const { id, workerId, name, path, status, output, diff, result } = step;
    if (isShownAsTodos(step)) return [];
    const kind = TOOL_KINDS[name] ?? 'other';
    // A worker's path may lie in a worktree, where the user should not be led.
    const locations = path && !workerId ? [{ path: this.pathOf(path) }] : [];
    const opening = this.#open.has(id) ? undefined : { title: titleOf(step), kind, locations };
    const state = status === 'running' ? 'in_progress' : status === 'done' ? 'completed' : 'failed';
    if (this.background.has(id)) return this.#show(id, { status: state });
    if (kind === 'execute' && this.#terminals) {
      const news = this.#terminals.news(step, printed);
      return [
        ...(opening
          ? this.#show(id, { ...opening, status: 'in_progress', ...this.#terminals.open(id) })
          : []),
        ...(news || state !== 'in_progress' ? this.#show(id, { status: state, ...news }) : []),
      ];
    }
    const text = result ?? (output && latestLines(output));
    return this.#show(id, {
      ...opening,
      status: state,
      ...(diff
        ? diffCard(diff, this.pathOf)
        : text !== undefined && { content: [textContent(fenced(text))] }),
    });
  }

  #approval({ id, stepId, status, request, workerId }: ItemOf<'approval'>): SessionUpdate[] {
    const isAllowed = status === 'once' || status === 'always';
    if (stepId && status !== 'waiting')
      return isAllowed && this.#open.has(stepId) ? this.#show(stepId, { status: 'in_progress' }) : [];
    const { title, diff, command, detail } = request;
    const changes = diff ? diffCard(diff, this.pathOf) : undefined;
    const texts = [detail, command && fenced(command)].flatMap((text) => (text ? textContent(text) : []));
    if (status === 'waiting') this.#asking = stepId ?? id;
    return this.#show(stepId ?? id, {
      ...changes,
      ...(!stepId && { kind: diff ? 'edit' : 'other' }),
      title: titleOf({ workerId, title }),
      status: status === 'waiting' ? 'pending' : isAllowed ? 'completed' : 'failed',
      content: [...texts, ...(changes?.content ?? [])],
    });
  }

  #worker(worker: ItemOf<'worker'>): SessionUpdate[] {
    const status = WORKER_STATUSES[worker.status];
    if (!status || worker.isGate || worker.startSeq === undefined) return [];
    // A planner's answer is on the card that asks for its approval.
    const text = worker.error ?? (worker.role === 'planner' ? undefined : worker.answer) ?? worker.progress;
    const title = worker.title === worker.role ? worker.workerId : titleOf(worker);
    return this.#show(worker.id, { title, kind: 'think', status, content: text ? [textContent(text)] : [] });
  }

  #show(toolCallId: string, { _meta, ...fields }: Partial<ToolCall>): SessionUpdate[] {
    const known = this.#open.get(toolCallId);
    // Zed reads a title as Markdown, unless it is a command's or an edit's.
    if (fields.title && this.peer.isZed && !/^(execute|edit)$/.test(fields.kind ?? known?.kind ?? ''))
      fields.title = fields.title.replace(/[\\`*_[\]<>&~#"'-]/g, '\\$&');
    const card = { toolCallId, title: '', ...known, ...fields };
    if (card.status === 'completed' || card.status === 'failed') this.#open.delete(toolCallId);
    else this.#open.set(toolCallId, card);
    return [
      known
        ? { ...fields, _meta, sessionUpdate: 'tool_call_update', toolCallId }
        : { ...card, _meta, sessionUpdate: 'tool_call' },
    ];
  }
}

/** An update replaces a card's content, so each holds the latest whole lines. */
function latestLines(output: string): string {
  if (output.length <= LIVE_OUTPUT_CHARS) return output;
  const latest = output.slice(-LIVE_OUTPUT_CHARS);
  return latest.slice(latest.indexOf('\n') + 1) || latest;
}

function titleOf({ workerId, title }: { workerId?: string; title: string }): string {
  return workerId && workerId !== title ? `${workerId}: ${title}` : title;
}
