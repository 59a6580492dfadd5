// The view model: events go in, and items and patches come out. It does no I/O, and front ends only format it.
import type { EventOf, SessionEvent } from '../../core/events/index.ts';
import { listOf } from '../../core/text.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import type { Item, ItemOf, Patch, WaitingItem } from '../../core/view.ts';
import { RETRY_NOTICE } from '../replay.ts';
import { INTERRUPTED, isTyped, opensTurn } from '../turns.ts';
import { ItemList } from './item-list.ts';
import { withoutPlan, withoutQuestions } from './plan-fence.ts';

const STANDS_ALONE = ['plan', 'patch', 'trust'];
const ENDS_RETRYING: SessionEvent['type'][] = ['text', 'reasoning', 'reply', 'turn-end'];
const GATES = ['plan-gate', 'patch-gate'];

export class SessionView {
  readonly #list = new ItemList();
  /** The ids of the items that a later event of this turn will change, by what they stand for. */
  readonly #open = new Map<string, string>();
  #turnId = '';
  #parts: Usage[] = [];
  #planPath: string | undefined;

  /** Events from before `createdAt` were copied by a fork, which does not copy what undo needs. */
  constructor(private readonly createdAt = 0) {}

  get items(): readonly Item[] {
    return this.#list.all;
  }

  get lastTurn(): ItemOf<'turn'> | undefined {
    return this.#turn(this.#turnId);
  }

  get waiting(): WaitingItem | undefined {
    const id = this.#open.get('prompt');
    const item = this.#list.get(id, 'approval') ?? this.#list.get(id, 'question');
    return item?.status === 'waiting' ? item : undefined;
  }

  take(event: SessionEvent): Patch[] {
    this.#take(event);
    return this.#list.takePatches();
  }

  /** For a turn whose process has died. Its `turn-end` comes only when someone next writes to the log. */
  interrupt(): Patch[] {
    this.#interrupt();
    return this.#list.takePatches();
  }

  /** A warning about the log itself, which no event holds. */
  warn(id: string, text: string): Patch[] {
    const origin = { seq: this.items.at(-1)?.seq ?? 0, turnId: this.#turnId };
    this.#list.add(origin, { kind: 'notice', level: 'warning', text }, id);
    return this.#list.takePatches();
  }

  #take(event: SessionEvent): void {
    const list = this.#list;
    const { workerId: role, type } = event;
    // The line that announced a worker may be missing, and its items still need a place.
    if (role && type !== 'worker' && !this.#open.has(`worker ${role}`))
      this.#worker({ ...event, type: 'worker', role, title: role, status: 'done' } as EventOf<'worker'>);
    if (ENDS_RETRYING.includes(type)) this.#dropRetryNotice(role);
    switch (event.type) {
      case 'user':
        return this.#message(event);
      case 'queued':
        return void list.add(event, {
          kind: 'queued',
          steerId: event.steerId,
          text: event.text,
          when: event.when,
        });
      case 'unqueued':
        return this.#unqueue(event.steerId);
      case 'text':
      case 'reasoning':
        return this.#piece(event);
      case 'reply':
        return this.#reply(event);
      case 'usage':
        return this.#spend(event);
      case 'tool-start':
      case 'tool-output':
      case 'tool-result':
        return this.#step(event);
      case 'approval':
        return this.#approval(event);
      case 'approval-result': {
        const asked = list.get(this.#open.get(`asked ${event.approvalId}`), 'approval');
        return list.change(asked, { status: event.decision, feedback: event.feedback ?? undefined });
      }
      case 'question':
        return this.#question(event);
      case 'answer': {
        const asked = list.get(this.#open.get(`asked ${event.questionId}`), 'question');
        return list.change(asked, { status: 'answered', answer: event.answer ?? undefined });
      }
      case 'worker':
        return this.#worker(event);
      case 'run': {
        const { name, runId, status, finished, total } = event;
        const progress = { name, runId, status, finished, total };
        const known = list.get(this.#open.get(`run ${name}`), 'run');
        if (known) return list.change(known, progress);
        if (runId) this.#open.set('workflow', runId);
        return void this.#open.set(`run ${name}`, list.add(event, { kind: 'run', ...progress }));
      }
      case 'plan':
        return this.#plan(event);
      case 'stage':
        return list.change(this.#turn(event.turnId), { stage: event.stage });
      case 'verdicts':
        return void list.add(event, { kind: 'verdicts', criteria: event.criteria });
      case 'notice':
        return this.#notice(event);
      case 'summary':
        if (event.text) list.add(event, { kind: 'summary', text: event.text });
        return;
      case 'changes':
        return this.#changes(event);
      case 'undo':
      case 'redo':
        return this.#undo(event);
      case 'rewind':
        list.remove(({ seq }) => seq >= event.from);
        this.#turnId = this.items.findLast(({ kind }) => kind === 'turn')?.turnId ?? '';
        return;
      case 'continue':
        return this.#continue();
      case 'todos': {
        // It moves to the end, where the user is looking.
        const before = this.#open.get(`todos ${role}`);
        list.remove(({ id }) => id === before);
        return void this.#open.set(`todos ${role}`, list.add(event, { kind: 'todos', items: event.items }));
      }
      case 'surroundings':
      case 'mask':
      case 'run-state':
        return;
      case 'turn-end':
        return this.#end(event);
      default:
        // A type from a later release shows nothing.
        event satisfies never;
    }
  }

  #turn(turnId: string): ItemOf<'turn'> | undefined {
    return this.#list.get(`turn-${turnId}`, 'turn');
  }

  #message(event: EventOf<'user'>): void {
    const { text, mode, turnId, workflow, orchestrate, attachments, images, steerId } = event;
    if (opensTurn(event)) {
      this.#interrupt();
      this.#open.clear();
      [this.#turnId, this.#parts] = [turnId, []];
      const turn = { status: 'running', mode, startTime: event.time, usage: totalUsage([]) } as const;
      this.#list.add(event, { kind: 'turn', ...turn, changed: [] }, `turn-${turnId}`);
    }
    this.#endSpeech(event);
    if (!isTyped(event)) {
      // Outside a turn, it only tells the model of an undo, which has its own item.
      if (this.#turn(turnId)) this.#list.add(event, { kind: 'instruction', text });
      return;
    }
    if (steerId) this.#unqueue(steerId);
    const tag = workflow || (orchestrate && 'subagents') || (mode === 'ask' ? undefined : mode);
    const manner = steerId ? { isSteering: true as const } : { tag };
    this.#list.add(event, { kind: 'message', text, mode, ...manner, attachments, images });
  }

  #unqueue(steerId: string): void {
    this.#list.remove((item) => item.kind === 'queued' && item.steerId === steerId);
  }

  #piece(event: EventOf<'text' | 'reasoning'>): void {
    const key = `${event.type} ${event.workerId}`;
    const open = this.#list.get(this.#open.get(key), event.type);
    if (open) this.#list.append(open, event.text);
    else if (event.text.trim())
      this.#open.set(key, this.#list.add(event, { kind: event.type, text: event.text }));
  }

  #reply(event: EventOf<'reply'>): void {
    const { answer, workerId, model, context } = event;
    let id = this.#open.get(`text ${workerId}`);
    if (answer !== undefined && id) this.#list.change(this.#list.get(id, 'text'), { text: answer });
    else if (answer?.trim()) id = this.#list.add(event, { kind: 'text', text: answer });
    this.#endSpeech(event);
    if (!workerId) this.#open.set('reply', id ?? '');
    this.#spend(event, workerId ? {} : { model, ...(context && { context }) });
  }

  #endSpeech({ workerId }: SessionEvent): void {
    for (const kind of ['text', 'reasoning']) this.#open.delete(`${kind} ${workerId}`);
  }

  #spend(event: EventOf<'reply' | 'usage'>, more: Partial<ItemOf<'turn'>> = {}): void {
    const turn = this.#turn(event.turnId);
    this.#parts = [totalUsage([...this.#parts, event.usage])];
    this.#list.change(turn, { usage: totalUsage(this.#parts), model: turn?.model ?? event.model, ...more });
  }

  #step(event: EventOf<'tool-start' | 'tool-output' | 'tool-result'>): void {
    const key = `step ${event.workerId} ${event.callId}`;
    if (event.type === 'tool-start') {
      const { name, title, path } = event;
      const id = this.#list.add(event, { kind: 'step', name, title, path, status: 'running' });
      this.#endSpeech(event);
      return void this.#open.set(key, id).set(`step ${event.workerId}`, id);
    }
    const step = this.#list.get(this.#open.get(key), 'step');
    if (event.type === 'tool-output') return step && this.#list.append(step, event.text);
    const { name, status, text: result, diff } = event;
    this.#open.delete(key);
    if (step) this.#list.change(step, { status, result, diff, output: undefined });
    else this.#list.add(event, { kind: 'step', name, title: name, status, result, diff });
  }

  #approval(event: EventOf<'approval'>): void {
    const { type: _type, seq: _seq, turnId: _turnId, time: _time, workerId, ...request } = event;
    const step = this.#list.get(this.#open.get(`step ${workerId}`), 'step');
    const stepId = step?.status === 'running' && !STANDS_ALONE.includes(request.kind) ? step.id : undefined;
    const isPlan = request.kind === 'plan' && !request.reserved;
    if (isPlan) this.#trimReply((reply) => withoutPlan(reply, request.detail ?? ''));
    const planPath = isPlan && !this.#open.has('workflow') ? this.#planPath : undefined;
    const id = this.#list.add(event, { kind: 'approval', request, status: 'waiting', stepId, planPath });
    this.#open.set('prompt', id).set(`asked ${request.approvalId}`, id);
    if (isPlan) this.#open.set('plan approval', id);
  }

  #question(event: EventOf<'question'>): void {
    const { questionId, question, options } = event;
    this.#trimReply(withoutQuestions);
    const id = this.#list.add(event, { kind: 'question', questionId, question, options, status: 'waiting' });
    this.#open.set('prompt', id).set(`asked ${questionId}`, id);
  }

  #trimReply(trim: (reply: string) => string): void {
    const reply = this.#list.get(this.#open.get('reply'), 'text');
    if (reply && trim(reply.text) !== reply.text) this.#list.change(reply, { text: trim(reply.text) });
  }

  #plan(event: EventOf<'plan'>): void {
    const gate = this.#list.get(this.#open.get('plan approval'), 'approval');
    // The same file again: the user edited it before approving.
    if (gate && gate.planPath === event.path && gate.status !== 'deny')
      this.#list.change(gate, { request: { ...gate.request, detail: event.text } });
    this.#planPath = event.path;
    this.#list.add(event, { kind: 'plan', criteria: event.criteria });
  }

  #worker(event: EventOf<'worker'>): void {
    const { role, title, parentId, status, node, progress, steps, usage, answer, error } = event;
    const key = `worker ${event.workerId}`;
    const known = this.#list.get(this.#open.get(key), 'worker');
    const startSeq =
      known?.startSeq ?? (status === 'waiting' || status === 'skipped' ? undefined : event.seq);
    const state = { role, title, parentId, status, node, progress, steps, usage, answer, error, startSeq };
    if (known) return this.#list.change(known, state);
    const isGate = (node !== undefined && GATES.includes(role)) || undefined;
    this.#open.set(key, this.#list.add(event, { kind: 'worker', ...state, isGate }));
  }

  #notice(event: EventOf<'notice'>): void {
    const { level, text, key, workerId } = event;
    const slot = `notice ${workerId} ${key}`;
    const before = this.#list.get(this.#open.get(slot), 'notice');
    const last = this.items.findLast((item) => item.workerId === workerId && item.kind !== 'queued');
    if (key && before && before === last) this.#list.change(before, { level, text });
    else this.#open.set(slot, this.#list.add(event, { kind: 'notice', level, text }));
  }

  /** It speaks of a wait, so it is true only until that is over. */
  #dropRetryNotice(workerId: string | undefined): void {
    const slot = `notice ${workerId} ${RETRY_NOTICE}`;
    const shown = this.#open.get(slot);
    if (this.#open.delete(slot)) this.#list.remove(({ id }) => id === shown);
  }

  #changes({ turnId, paths, time }: EventOf<'changes'>): void {
    const turn = this.#turn(turnId);
    const changed = [...new Set([...(turn?.changed ?? []), ...paths])];
    this.#list.change(turn, {
      changed,
      undone: undefined,
      undo: time < this.createdAt ? undefined : 'available',
    });
  }

  #undo(event: EventOf<'undo' | 'redo'>): void {
    const { restored, kept } = event;
    const isUndo = event.type === 'undo';
    const turn = this.#turn(isUndo ? event.undoneTurnId : event.redoneTurnId);
    const others = turn?.undone?.filter((path) => !restored.includes(path)) ?? [];
    const undone = isUndo ? [...others, ...restored] : others;
    if (turn?.undo)
      this.#list.change(turn, { undo: isUndo && !event.isPartial ? 'undone' : 'available', undone });
    // Version 0.1.0 recorded no remark.
    const remark =
      event.remark ?? (kept.length > 0 && `Left alone, because of later changes: ${kept.join(', ')}.`);
    const text = `${isUndo ? 'Undone' : 'Redone'}: ${listOf(restored) || 'nothing'}.${remark ? ` ${remark}` : ''}`;
    this.#list.add(event, { kind: 'undo', text, hasKept: Boolean(remark) });
  }

  #continue(): void {
    const unfinished = [...this.#open].flatMap(([key, id]) =>
      /^(text|reasoning) /.test(key) ? [[key, id]] : [],
    );
    this.#list.remove(({ id }) => unfinished.some(([, other]) => other === id));
    for (const [key = ''] of unfinished) this.#open.delete(key);
    const ending = { error: undefined, wasWaiting: undefined, outcome: undefined };
    this.#list.change(this.lastTurn, { status: 'running', ...ending, endTime: undefined, endSeq: undefined });
  }

  #end({ turnId, status, error, outcome, usage, context, time, seq, workerId }: EventOf<'turn-end'>): void {
    const turn = this.#turn(turnId);
    if (!turn || workerId) return;
    const wasWaiting = turn.wasWaiting ?? (this.waiting && status === 'error' ? true : undefined);
    this.#closeItems(turn);
    const figures = { outcome, usage, context: context ?? turn.context };
    this.#list.change(turn, { status, error, ...figures, wasWaiting, endTime: time, endSeq: seq });
  }

  #interrupt(): void {
    const turn = this.lastTurn;
    if (turn?.status !== 'running') return;
    const wasWaiting = this.waiting ? true : undefined;
    this.#closeItems(turn);
    this.#list.change(turn, { status: 'error', error: INTERRUPTED, wasWaiting });
  }

  /** Nothing of a turn that is over may look as if it were at work, or waiting. */
  #closeItems(turn: ItemOf<'turn'>): void {
    for (const item of this.#list.from(turn.id)) {
      if (item.kind === 'step' && item.status === 'running') this.#list.change(item, { status: 'cancelled' });
      else if (item.kind === 'worker' && (item.status === 'running' || item.status === 'waiting'))
        this.#list.change(item, { status: 'cancelled', progress: undefined });
      else if ((item.kind === 'approval' || item.kind === 'question') && item.status === 'waiting')
        this.#list.change(item, { status: 'unanswered' });
    }
  }
}
