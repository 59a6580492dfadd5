import type { ContextUse, EventOf, SessionEvent } from '../../shared/protocol.ts';

const OUTPUT_LINES = 200;

export interface Step {
  start: EventOf<'tool-start'>;
  /** The end of what a running command has printed. */
  output?: string;
  result?: EventOf<'tool-result'>;
}

export interface Worker {
  id: string;
  state: EventOf<'worker'>;
  task?: string;
  items: Item[];
}

export type Item =
  | { kind: 'text' | 'reasoning'; text: string; complete?: boolean }
  | { kind: 'steps'; steps: Step[] }
  | { kind: 'notice'; level: 'info' | 'warning'; text: string }
  | { kind: 'decision'; approval: EventOf<'approval'>; result?: EventOf<'approval-result'> }
  | { kind: 'answer'; question: string; answer: string | null }
  | { kind: 'worker'; worker: Worker };

/** A message and all that followed it. */
export interface Turn {
  id: string;
  seq: number;
  /** Rises with each change, so that an unchanged turn is not drawn again. */
  version: number;
  /** Absent when the turn began before the events that are loaded. */
  user?: EventOf<'user'>;
  items: Item[];
  workers: Map<string, Worker>;
  changed: Set<string>;
  model?: string;
  planPath?: string;
  stage?: EventOf<'stage'>['stage'];
  run?: EventOf<'run'>;
  verdicts?: EventOf<'verdicts'>['criteria'];
  undo?: EventOf<'undo'>;
  end?: EventOf<'turn-end'>;
}

/** A session's events, arranged for drawing. Each event costs the same however long the session is. */
export class Transcript {
  turns: Turn[] = [];
  context: ContextUse | undefined;
  #question = '';

  constructor(events: readonly SessionEvent[] = []) {
    for (const event of events) this.add(event);
  }

  add(event: SessionEvent): void {
    if (event.type === 'rewind') {
      this.turns = this.turns.filter(({ seq }) => seq < event.from);
      return;
    }
    const turn = this.#turnOf(event);
    if (!turn) return;
    turn.version++;
    if (this.#addToTurn(turn, event)) return;
    const { workerId, seq, turnId, time } = event;
    // A worker that was never announced is shown all the same.
    if (workerId !== undefined && !turn.workers.has(workerId))
      placeWorker(turn, {
        type: 'worker',
        role: workerId,
        title: workerId,
        status: 'running',
        workerId,
        seq,
        turnId,
        time,
      });
    const worker = workerId === undefined ? undefined : turn.workers.get(workerId);
    if (worker && event.type === 'user') worker.task ??= event.text;
    else addItem(worker?.items ?? turn.items, event);
  }

  #turnOf(event: SessionEvent): Turn | undefined {
    if (event.type === 'undo') return this.turns.findLast(({ id }) => id === event.undoneTurnId);
    const user = event.type === 'user' && beginsTurn(event) ? event : undefined;
    if (user || this.turns.length === 0) {
      const { turnId: id, seq } = event;
      this.turns.push({ id, seq, version: 0, user, items: [], workers: new Map(), changed: new Set() });
    }
    return this.turns.at(-1);
  }

  /** What belongs to the whole turn, whichever worker it came from. False for anything else. */
  #addToTurn(turn: Turn, event: SessionEvent): boolean {
    switch (event.type) {
      case 'worker':
        placeWorker(turn, event);
        return true;
      case 'approval':
        // A step shows its own outcome.
        if (['plan', 'patch', 'trust'].includes(event.kind))
          turn.items.push({ kind: 'decision', approval: event });
        return true;
      case 'approval-result':
        for (const item of turn.items)
          if (item.kind === 'decision' && item.approval.approvalId === event.approvalId) item.result = event;
        return true;
      case 'question':
        this.#question = event.question;
        dropFence(turn.items, 'plan-questions');
        return true;
      case 'answer':
        turn.items.push({ kind: 'answer', question: this.#question, answer: event.answer });
        return true;
      case 'plan':
        turn.planPath = event.path;
        dropFence(turn.items, 'plan');
        return true;
      case 'changes':
        for (const path of event.paths) turn.changed.add(path);
        return true;
      default:
        this.#note(turn, event);
        return false;
    }
  }

  #note(turn: Turn, event: SessionEvent): void {
    if (event.type === 'stage') turn.stage = event.stage;
    if (event.type === 'run') turn.run = event;
    if (event.type === 'verdicts') turn.verdicts = event.criteria;
    if (event.type === 'undo') turn.undo = event;
    if (event.type === 'turn-end') turn.end = event;
    if (event.type === 'reply') turn.model ??= event.model;
    if ((event.type === 'reply' || event.type === 'turn-end') && event.workerId === undefined)
      this.context = event.context ?? this.context;
  }
}

/** A message that the user typed. */
export function beginsTurn(event: SessionEvent): boolean {
  return event.type === 'user' && !event.origin && event.workerId === undefined;
}

function placeWorker(turn: Turn, state: EventOf<'worker'>): void {
  const id = state.workerId ?? '';
  const worker = turn.workers.get(id) ?? { id, state, items: [] };
  const isPlaced =
    turn.workers.has(id) && turn.items.some((item) => item.kind === 'worker' && item.worker === worker);
  worker.state = state;
  turn.workers.set(id, worker);
  // It joins the chat when it starts, so that the chat reads in order. A gate is there as its decision.
  if (!isPlaced && state.status === 'running' && !state.role.endsWith('-gate'))
    turn.items.push({ kind: 'worker', worker });
}

function addItem(items: Item[], event: SessionEvent): void {
  const last = items.at(-1);
  if (event.type === 'text' || event.type === 'reasoning') {
    if (last?.kind === event.type && !last.complete) last.text += event.text;
    else if (event.text.trim()) items.push({ kind: event.type, text: event.text });
  } else if (event.type === 'reply' && last?.kind === 'text' && !last.complete) {
    last.text = event.answer ?? last.text;
    last.complete = true;
  } else if (event.type === 'tool-start') {
    if (last?.kind === 'steps') last.steps.push({ start: event });
    else items.push({ kind: 'steps', steps: [{ start: event }] });
  } else if (event.type === 'tool-output' || event.type === 'tool-result') {
    addToStep(items, event);
  } else if (event.type === 'notice') {
    items.push({ kind: 'notice', level: event.level, text: event.text });
  } else if (event.type === 'summary') {
    items.push({
      kind: 'notice',
      level: 'info',
      text: 'The context was full, so the model no longer sees older messages in full.',
    });
  }
}

function addToStep(items: Item[], event: EventOf<'tool-output' | 'tool-result'>): void {
  const steps = items.flatMap((item) => (item.kind === 'steps' ? item.steps : []));
  const step = steps.findLast(({ start, result }) => start.callId === event.callId && !result);
  if (!step) return;
  if (event.type === 'tool-output')
    step.output = `${step.output ?? ''}${event.text}`
      .split('\n')
      .slice(-OUTPUT_LINES - 1)
      .join('\n');
  else {
    step.result = event;
    // A stopped command's result has none of its output.
    if (event.status !== 'cancelled') delete step.output;
  }
}

/** The planner's fence is about to be shown as a card. */
function dropFence(items: Item[], language: string): void {
  const last = items.at(-1);
  const at = last?.kind === 'text' ? last.text.search(new RegExp(`\`{3,}${language}\\s*\\n`)) : -1;
  if (last?.kind === 'text' && at >= 0) last.text = last.text.slice(0, at);
}
