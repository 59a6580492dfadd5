// Formats a session's items as Markdown lines, for editors that show a chat as text.
import type { ApprovalRequest } from '../../core/approval.ts';
import { clip } from '../../core/clipped-text.ts';
import { LIMITS } from '../../core/limits.ts';
import { fenced, headOf, oneLine } from '../../core/text.ts';
import { describeUsage } from '../../core/usage.ts';
import type { BackgroundCommand, Item, ItemOf, WaitingItem } from '../../core/view.ts';
import {
  groupByTurn,
  isShownAsTodos,
  itemsOf,
  STATUS_MARKS,
  type TurnGroup,
  todoLines,
} from '../../core/view-items.ts';
import { withFencesClosed } from '../../session/markdown.ts';

interface Block {
  text: string;
  /** Lines under `text` that an editor may fold away. */
  detail?: string;
  /** An editor without folds shows the detail too. */
  isNotable?: boolean;
  /** The detail is to be read, not skimmed, so it is cut no shorter than in a fold. */
  isLong?: boolean;
  /** The latest lines of a command that is running. They are never folded. */
  output?: string;
  isWaiting?: boolean;
  kind?: 'step' | 'prose';
}

export interface Drawing {
  lines: string[];
  /** The first and last line of each, from 0. */
  folds: [number, number][];
  /** The first line of what waits for the user. */
  waitingLine?: number;
}

const DETAIL_CHARS = { folded: 8000, flat: 1500 };
const LIVE_OUTPUT = { lines: 8, lineChars: 200 };
const DECISIONS = {
  once: '✓ Approved',
  always: '✓ Always allowed',
  deny: '✗ Denied',
  unanswered: '– Not answered',
};

/** The latest blocks that fit. `folded` has every detail, and `flat` only what matters. */
export function drawTranscript(
  items: readonly Item[],
  style: 'folded' | 'flat',
  background: readonly BackgroundCommand[] = [],
): Drawing {
  const shown: { block: Block; text: string }[] = [];
  const drawing: Drawing = { lines: [], folds: [] };
  const { lines, folds } = drawing;
  let size = 0;
  for (const block of blocksLastFirst(items, background)) {
    if (size >= LIMITS.transcriptChars.value) {
      lines.push('*Earlier messages are not shown.*');
      break;
    }
    const text = textOf(block, style);
    if (text) shown.push({ block, text });
    size += text.length;
  }
  let previous: Block | undefined;
  for (const { block, text } of shown.reverse()) {
    if (lines.length > 0 && !(block.kind === 'step' && previous?.kind === 'step')) lines.push('');
    const start = lines.length;
    for (const line of plainText(text).split('\n')) lines.push(line);
    if (block.detail && style === 'folded') folds.push([start, lines.length - 1]);
    if (block.isWaiting) drawing.waitingLine = start;
    if (block.output) lines.push(...outputLines(block.output));
    previous = block;
  }
  return drawing;
}

/** Never cut short: the user approves all of it. */
export function promptText(item: WaitingItem): string {
  if (item.kind === 'question') {
    const options = item.options?.map((option, index) => `\n${index + 1}. ${oneLine(option, 200)}`) ?? [];
    return plainText(`**Question:** ${item.question.trimEnd()}${options.join('')}`);
  }
  const asker = item.workerId ? ` (${item.workerId})` : '';
  return plainText(
    `**Approve?**${asker} ${oneLine(item.request.title, 300)}\n\n${approvalBody(item.request)}`.trim(),
  );
}

/** With LF endings, and with nothing that a terminal would obey or that would reorder a line. */
export function plainText(text: string): string {
  return text
    .toWellFormed()
    .replaceAll('\r\n', '\n')
    .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, '\ufffd');
}

function approvalBody({ detail, command, diff }: ApprovalRequest): string {
  return [
    detail && withFencesClosed(detail.trim()),
    command && fenced(command, 'sh'),
    diff && fenced(diff, 'diff'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function* blocksLastFirst(
  items: readonly Item[],
  background: readonly BackgroundCommand[],
): Generator<Block> {
  yield* background.map(backgroundBlock).reverse();
  for (const { text, when } of itemsOf(items, 'queued').reverse())
    yield {
      text: quoted(`**Queued${when === 'turn-end' ? ' for the end of the turn' : ''}:** ${text}`),
      kind: 'prose',
    };
  for (const group of groupByTurn(items).reverse()) yield* blocksOfTurn(group).reverse();
}

function blocksOfTurn({ turn, items, after }: TurnGroup): Block[] {
  const blocks = (some: Item[]): Block[] => some.flatMap((item) => blocksOf(item, items));
  const ordered = turn?.status === 'running' ? withTodosInView(items) : items;
  return [...blocks(ordered), ...(turn ? endingBlocks(turn) : []), ...blocks(after)];
}

/** While the turn runs, its to-do list stays just above the current step, so that it does not scroll away. */
function withTodosInView(items: Item[]): Item[] {
  const others = items.filter(({ kind }) => kind !== 'todos');
  const current = others.findIndex(
    (item) => !item.workerId && 'status' in item && (item.status === 'running' || item.status === 'waiting'),
  );
  return others.toSpliced(current < 0 ? others.length : current, 0, ...itemsOf(items, 'todos'));
}

function blocksOf(item: Item, ofTurn: readonly Item[]): Block | Block[] {
  const { workerId } = item;
  switch (item.kind) {
    case 'message': {
      const attached = item.attachments?.map(({ label }) => `\`${label}\``).join(', ');
      return [
        { text: `## You${item.mode === 'ask' || item.isSteering ? '' : ` (${item.mode})`}` },
        { text: item.text, kind: 'prose' },
        { text: attached ? `*With* ${attached}` : '' },
        { text: '## llma' },
      ];
    }
    case 'text':
      return workerId ? [] : { text: item.text, kind: 'prose' };
    case 'reasoning':
      return workerId ? [] : { text: '- Thinking', detail: item.text, kind: 'step' };
    case 'summary':
      return workerId ? [] : { text: '- Older messages were summarised', detail: item.text, kind: 'step' };
    case 'step':
      return workerId || isShownAsTodos(item) ? [] : stepBlock(item);
    case 'worker':
      return workerBlock(
        item,
        itemsOf(ofTurn, 'step').filter((step) => step.workerId === workerId),
      );
    case 'approval':
      return approvalBlock(item);
    case 'question':
      return [
        { text: promptText(item), kind: 'prose', isWaiting: item.status === 'waiting' },
        {
          text: item.status === 'answered' ? `**Your answer:** ${item.answer ?? '(none)'}` : '',
          kind: 'prose',
        },
      ];
    case 'run':
      return {
        text: `**${item.name}**${item.runId ? ` (run ${item.runId})` : ''}: ${item.status}, ${item.finished} of ${item.total}`,
      };
    case 'todos':
      return workerId ? [] : { text: todoLines(item.items), kind: 'prose' };
    case 'verdicts':
      return verdictsBlock(item);
    case 'notice':
    case 'undo':
      return { text: quoted(workerId ? `${workerId}: ${item.text}` : item.text) };
    default:
      item.kind satisfies 'turn' | 'queued' | 'instruction' | 'plan';
      return [];
  }
}

function stepLine({ status, title }: ItemOf<'step'>): string {
  return `- ${STATUS_MARKS[status]} ${oneLine(title, 200)}${status === 'denied' ? ' (denied)' : ''}`;
}

function stepBlock(step: ItemOf<'step'>): Block {
  const { name, status, diff, result = '', output } = step;
  const block: Block = {
    text: stepLine(step),
    kind: 'step',
    output: status === 'running' ? output : undefined,
  };
  if (status === 'denied' || !(diff ?? result.trim())) return block;
  const detail = diff ? fenced(diff, 'diff') : fenced(result.trimEnd());
  return { ...block, detail, isNotable: Boolean(diff) || status === 'error' || name.startsWith('run_') };
}

/** A page shows the output only after a failure, since each new line would be one more edit to undo. */
function backgroundBlock({ id, command, status, output, ending }: BackgroundCommand): Block {
  const state = ending ?? `\`/processes stop ${id}\` ends it.`;
  return {
    text: `- ${STATUS_MARKS[status]} In the background: ${oneLine(command, 200)} (${oneLine(state, 200).replace(/\.$/, '')})`,
    detail: output && fenced(output.trimEnd()),
    isNotable: status === 'error',
    kind: 'step',
  };
}

/** A worker's steps have no lines of their own. */
function workerBlock(worker: ItemOf<'worker'>, ownSteps: ItemOf<'step'>[]): Block {
  const { role, title, status, progress, steps, error, answer } = worker;
  const note =
    error ?? (status === 'running' ? progress : steps ? `${steps} step${steps === 1 ? '' : 's'}` : undefined);
  const name = `**${role}**${title === role ? '' : `: ${oneLine(title, 100)}`}`;
  const done = ownSteps.filter((step) => step.status !== 'running').map(stepLine);
  return {
    text: `- ${STATUS_MARKS[status]} ${name}${note ? ` (${oneLine(note, 300)})` : ''}`,
    detail: [...done, answer].filter(Boolean).join('\n'),
    output: ownSteps.findLast((step) => step.status === 'running')?.output,
    kind: 'step',
  };
}

function approvalBlock(item: ItemOf<'approval'>): Block {
  const { request, status, feedback, workerId } = item;
  if (status === 'waiting') return { text: promptText(item), isWaiting: true };
  const isGate = ['plan', 'patch', 'trust'].includes(request.kind);
  // A step's own line says how it ended.
  if (!isGate && !feedback && status !== 'always' && !workerId) return { text: '' };
  const detail = isGate ? approvalBody(request) : undefined;
  const isPlan = request.kind === 'plan';
  if (isPlan && status === 'deny' && feedback)
    return { text: `- ↻ Plan sent back: ${oneLine(feedback, 400)}`, detail, kind: 'step' };
  const text = `- ${DECISIONS[status]}: ${oneLine(request.title, 200)}${feedback ? ` (${oneLine(feedback, 400)})` : ''}`;
  return { text, detail, kind: 'step', isNotable: isPlan, isLong: isPlan };
}

function endingBlocks({ status, error, outcome, usage }: ItemOf<'turn'>): Block[] {
  if (status === 'running') return [];
  return [
    status !== 'done' && `**${status === 'error' ? 'Failed' : 'Stopped'}.** ${error ?? ''}`.trim(),
    outcome && `**Outcome:** ${outcome.text}`,
    usage.inputTokens > 0 && `*${describeUsage(usage)}*`,
  ].flatMap((text) => (text ? { text } : []));
}

function outputLines(output: string): string[] {
  const latest = output.replace(/\n$/, '').split('\n').slice(-LIVE_OUTPUT.lines);
  const text = fenced(latest.map((line) => headOf(line, LIVE_OUTPUT.lineChars)).join('\n'));
  return plainText(text)
    .split('\n')
    .map((line) => `  ${line}`);
}

/** One line for a review that finds all well, since the turn's answer lists the criteria. */
function verdictsBlock({ criteria }: ItemOf<'verdicts'>): Block {
  const count = criteria.filter(({ met }) => met).length;
  const isNotable = count < criteria.length;
  const lines = criteria.map(
    ({ id, met, isUnknown, text, note }) =>
      `- ${met ? '✓' : isUnknown ? '?' : '✗'} ${id}: ${oneLine(`${text} (${note})`, 400)}`,
  );
  const text = `- ${isNotable ? '✗' : '✓'} ${count} of ${criteria.length} criteria met`;
  return { text, detail: lines.join('\n'), isNotable, kind: 'step' };
}

function textOf({ text, detail, isNotable, isLong, kind }: Block, style: 'folded' | 'flat'): string {
  if (kind === 'prose') return withFencesClosed(text.replace(/^\s*\n/, '').trimEnd());
  if (!detail?.trim() || (style === 'flat' && !isNotable)) return text;
  return `${text}\n${withFencesClosed(clip(detail.trim(), DETAIL_CHARS[isLong ? 'folded' : style])).replace(/^(?=.)/gm, '  ')}`;
}

function quoted(text: string): string {
  return text.trim().replace(/^/gm, '> ');
}
