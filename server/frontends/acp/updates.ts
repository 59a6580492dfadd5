// Formats a session's items and patches as the protocol's updates.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Item, ItemOf, Patch } from '../../core/view.ts';
import { groupByTurn, type TurnGroup } from '../../core/view-items.ts';
import type { Cards } from './cards.ts';
import { unfencedPlan } from './plan-text.ts';
import { planEntriesOf } from './plan-view.ts';

type ChunkKind = 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk';

const IN_PLAN: Item['kind'][] = ['turn', 'plan', 'verdicts', 'worker', 'todos'];

export class Updates {
  /** How many of the coming messages the client has sent, and so shows by itself. */
  ownMessages = 0;
  /** Clients join neighbouring chunks, so a new paragraph must be marked. */
  #followsText = false;
  /** The latest answer as it was streamed. The protocol cannot take a part of it back. */
  #streamed = '';
  #isPlanning = false;
  #plan = '[]';
  #usage = '';
  #endedAt: number | undefined;

  constructor(readonly cards: Cards) {}

  /** `items` are the session's, with the patch applied. */
  of(patch: Patch, items: readonly Item[]): SessionUpdate[] {
    if (patch.op === 'remove') return [];
    if (patch.op === 'append') {
      const item = items.findLast(({ id }) => id === patch.id);
      if (item?.kind === 'step') return this.cards.of(item, patch.text);
      if (!item || item.workerId) return [];
      if (item.kind !== 'text') return [chunk('agent_thought_chunk', patch.text)];
      const sent = this.#shownAnswer().length;
      this.#streamed += patch.text;
      const more = this.#shownAnswer().slice(sent);
      return more ? [chunk('agent_message_chunk', more)] : [];
    }
    const { item } = patch;
    const isNew = patch.op === 'add' || item.kind === 'notice';
    const turnStart = items.findLastIndex(({ kind }) => kind === 'turn');
    const plan = IN_PLAN.includes(item.kind)
      ? groupByTurn(items.slice(turnStart)).flatMap((group) => this.#planOf(group))
      : [];
    const ending = item.kind === 'turn' && item.undo !== 'undone' ? this.#ofTurn(item) : [];
    return [...this.#cardOf(item), ...plan, ...(isNew ? this.#words(item) : []), ...ending];
  }

  /** With the user's answers and the turns' errors too, which the client shows by itself in a live turn. */
  replay(all: readonly Item[]): SessionUpdate[] {
    const show = (item: Item): SessionUpdate[] => {
      const said = item.kind === 'question' ? item.answer : item.kind === 'approval' && item.feedback;
      return [
        ...this.#cardOf(item),
        ...this.#words(item),
        ...(said ? [chunk('user_message_chunk', said)] : []),
      ];
    };
    return groupByTurn(all).flatMap((group) => [
      ...group.items.flatMap(show),
      ...this.#planOf(group),
      ...(group.turn ? this.#ofTurn(group.turn) : []),
      ...(group.turn?.error ? [this.remark(`> ${group.turn.error}`)] : []),
      ...group.after.flatMap((item) =>
        item.kind === 'undo' ? this.remark(`> ${keepingNames(item.text)}`) : show(item),
      ),
    ]);
  }

  /** A paragraph of its own. */
  remark(text: string): SessionUpdate {
    const gap = this.#followsText ? '\n\n' : '';
    this.#followsText = true;
    return chunk('agent_message_chunk', gap + text);
  }

  #shownAnswer(): string {
    return this.#isPlanning ? unfencedPlan(this.#streamed) : this.#streamed;
  }

  #cardOf(item: Item): SessionUpdate[] {
    const updates = this.cards.of(item.kind === 'approval' ? this.#withoutRepeat(item) : item);
    if (updates[0]?.sessionUpdate === 'tool_call') this.#followsText = false;
    return updates;
  }

  #withoutRepeat(approval: ItemOf<'approval'>): Item {
    const { kind, detail } = approval.request;
    const isAbove = kind === 'plan' && detail && this.#streamed.includes(detail.trim());
    return isAbove
      ? { ...approval, request: { ...approval.request, detail: 'The plan is above.' } }
      : approval;
  }

  #words(item: Item): SessionUpdate[] {
    if (item.kind === 'notice') return [this.remark(`> ${keepingNames(item.text)}`)];
    if (item.kind === 'question') return [this.remark(questionText(item))];
    if (item.workerId) return [];
    if (item.kind === 'reasoning') return [chunk('agent_thought_chunk', item.text)];
    if (item.kind === 'text') {
      this.#streamed = item.text;
      return [this.remark(this.#shownAnswer())];
    }
    if (item.kind !== 'message') return [];
    if (!item.isSteering) this.#isPlanning = item.mode === 'plan';
    this.#followsText = false;
    if (this.ownMessages > 0) {
      this.ownMessages--;
      return [];
    }
    const images = (item.images ?? []).map(
      (image): SessionUpdate => ({
        sessionUpdate: 'user_message_chunk',
        content: { type: 'image', ...image },
      }),
    );
    return [chunk('user_message_chunk', item.text), ...images];
  }

  #ofTurn({ context, outcome, endSeq }: ItemOf<'turn'>): SessionUpdate[] {
    const updates: SessionUpdate[] = [];
    const figures = JSON.stringify(context ?? {});
    if (context?.maxTokens && figures !== this.#usage)
      updates.push({
        sessionUpdate: 'usage_update',
        used: Math.round(context.usedTokens),
        size: context.maxTokens,
      });
    if (outcome && endSeq !== this.#endedAt) updates.push(this.remark(`**Outcome:** ${outcome.text}`));
    [this.#usage, this.#endedAt] = [figures, endSeq];
    return updates;
  }

  /** Nothing while the list stays as it is. A turn with no plan leaves the last one in place. */
  #planOf(group: TurnGroup): SessionUpdate[] {
    const entries = planEntriesOf(group);
    if (entries.length === 0 || JSON.stringify(entries) === this.#plan) return [];
    this.#plan = JSON.stringify(entries);
    return [{ sessionUpdate: 'plan', entries }];
  }
}

/** Markdown would show `__init__.py` in one of llma's own sentences as a bold "init". */
export function keepingNames(text: string): string {
  return text.replace(/(`+)[\s\S]*?\1|__/g, (found) => (found === '__' ? '\\_\\_' : found));
}

function chunk(sessionUpdate: ChunkKind, text: string): SessionUpdate {
  return { sessionUpdate, content: { type: 'text', text } };
}

function questionText({ question, options = [] }: ItemOf<'question'>): string {
  const list = options.map((option, index) => `${index + 1}. ${option}`).join('\n');
  const how = `*Answer in your next message${list && ', in words or with a number'}.*`;
  return [`**${question}**`, list, how].filter(Boolean).join('\n\n');
}
