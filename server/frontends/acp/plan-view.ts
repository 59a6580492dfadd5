import type { PlanEntry, SessionUpdate } from '@agentclientprotocol/sdk';
import type { SessionEvent } from '../../core/events/index.ts';

/** The client's plan list: a plan's acceptance criteria, or a workflow's nodes. */
export class PlanView {
  readonly #entries = new Map<string, PlanEntry>();
  #ofRun: string | undefined;

  /** Nothing for an event that leaves the list as it is. */
  of(event: SessionEvent): SessionUpdate[] {
    const before = JSON.stringify([...this.#entries]);
    this.#take(event);
    if (JSON.stringify([...this.#entries]) === before) return [];
    return [{ sessionUpdate: 'plan', entries: [...this.#entries.values()] }];
  }

  #take(event: SessionEvent): void {
    if (event.type === 'plan') {
      this.#entries.clear();
      for (const { id, text } of event.criteria) this.#set(id, `${id}: ${text}`, 'pending');
    } else if (event.type === 'stage' && event.stage === 'implementing') {
      for (const [id, { content, status }] of this.#entries)
        if (status === 'pending') this.#set(id, content, 'in_progress');
    } else if (event.type === 'verdicts') {
      for (const { id, text, met, note } of event.criteria)
        this.#set(
          id,
          met ? `${id}: ${text}` : `${id}: ${text} (not met: ${note})`,
          met ? 'completed' : 'pending',
        );
    } else if (event.type === 'worker' && event.node && !event.parentId) {
      if (this.#ofRun !== event.turnId) this.#entries.clear();
      this.#ofRun = event.turnId;
      const isOver = event.status === 'done' || event.status === 'skipped';
      this.#set(
        event.node,
        event.node,
        isOver ? 'completed' : event.status === 'running' ? 'in_progress' : 'pending',
      );
    } else if (event.type === 'turn-end') {
      for (const [id, { content, status }] of this.#entries)
        if (status === 'in_progress') this.#set(id, content, 'pending');
    }
  }

  #set(id: string, content: string, status: PlanEntry['status']): void {
    this.#entries.set(id, { content, status, priority: 'medium' });
  }
}
