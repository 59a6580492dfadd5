import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { WorkflowNode } from '../../shared/protocol.ts';
import { Icon, IconButton } from '../components/controls.tsx';
import { type Status, StatusIcon } from '../components/status.tsx';
import { counted, times } from '../format.ts';
import {
  connected,
  KINDS,
  moved,
  NODE_SIZE,
  type Point,
  positionsOf,
  removed,
  tidied,
} from './graph-edits.ts';
import type { Editing } from './use-autosave.ts';
import { drag, useViewport, type Viewport } from './use-viewport.ts';

const GRID = 4;
const ARROW_STEPS: Record<string, Point> = {
  ArrowLeft: { x: -16, y: 0 },
  ArrowRight: { x: 16, y: 0 },
  ArrowUp: { x: 0, y: -16 },
  ArrowDown: { x: 0, y: 16 },
};

export type LiveStatus = { status: Status; progress?: string };

interface BoardProps {
  editing: Editing;
  selected: string | undefined;
  onSelect: (id: string | undefined) => void;
  /** The node was chosen by keyboard, which should go on to its panel. */
  onOpen: (id: string) => void;
  /** By node, while this workflow is the chat's latest run. */
  live: ReadonlyMap<string, LiveStatus>;
}

export function Board(props: BoardProps): JSX.Element {
  const { workflow, change } = props.editing;
  const positions = useMemo(() => positionsOf(workflow), [workflow]);
  const [tidyCount, setTidyCount] = useState(0);
  const viewport = useViewport(positions, `${workflow.nodes.length} ${tidyCount}`);
  const tidy = (): void => {
    change(tidied(workflow));
    setTidyCount(tidyCount + 1);
  };
  const [wire, setWire] = useState<[Point, Point]>();
  const { x, y, scale } = viewport.view;
  const onPointerDown = (event: PointerEvent): void => {
    if ((event.target as Element).closest('button, .edge')) return;
    props.onSelect(undefined);
    viewport.pan(event);
  };
  return (
    <div class="board" ref={viewport.frame} onPointerDown={onPointerDown} onWheel={viewport.onWheel}>
      <div class="world" style={{ transform: `translate(${x}px, ${y}px) scale(${scale})` }}>
        <svg class="edges" aria-hidden="true">
          {workflow.nodes.flatMap(({ id, needs = [] }) =>
            needs.map((need) => (
              <Edge
                key={`${need} ${id}`}
                from={positions.get(need)}
                to={positions.get(id)}
                onRemove={() => change(connected(workflow, need, id, false))}
              />
            )),
          )}
          {wire && <path class="wire" d={curve(...wire)} />}
        </svg>
        {workflow.nodes.map((node) => (
          <NodeBox
            key={node.id}
            {...props}
            node={node}
            at={positions.get(node.id) ?? { x: 0, y: 0 }}
            viewport={viewport}
            onWire={setWire}
          />
        ))}
      </div>
      <div class="board-tools">
        <IconButton icon="zoom-in" label="Zoom in" onClick={() => viewport.zoom(1.2)} />
        <IconButton icon="zoom-out" label="Zoom out" onClick={() => viewport.zoom(1 / 1.2)} />
        <IconButton icon="screen-full" label="Fit to the view" onClick={viewport.fit} />
        <IconButton icon="wand" label="Tidy the layout" onClick={tidy} />
      </div>
    </div>
  );
}

interface NodeProps extends BoardProps {
  node: WorkflowNode;
  at: Point;
  viewport: Viewport;
  onWire: (wire: [Point, Point] | undefined) => void;
}

interface Gestures {
  held: boolean;
  move: (start: PointerEvent) => void;
  connect: (start: PointerEvent) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

function useGestures({
  node: { id },
  at,
  editing: { workflow, change },
  viewport,
  onWire,
}: NodeProps): Gestures {
  const [held, setHeld] = useState(false);
  const move = (start: PointerEvent): void => {
    const snap = (from: number, by: number): number =>
      Math.round((from + by / viewport.view.scale) / GRID) * GRID;
    setHeld(true);
    drag(
      start,
      ({ x, y }) =>
        change(moved(workflow, id, { x: snap(at.x, x), y: snap(at.y, y) }), `drag ${start.timeStamp}`),
      () => setHeld(false),
    );
  };
  const connect = (start: PointerEvent): void =>
    drag(
      start,
      (_, event) => onWire([outlet(at), viewport.pointAt(event)]),
      ({ clientX, clientY }) => {
        onWire(undefined);
        const target = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('.node')?.dataset.id;
        if (target && target !== id) change(connected(workflow, id, target, true));
      },
    );
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = ARROW_STEPS[event.key];
    if (step) change(moved(workflow, id, { x: at.x + step.x, y: at.y + step.y }), `nudge ${id}`);
    else if (event.key === 'Delete' || event.key === 'Backspace') change(removed(workflow, id));
    else return;
    event.preventDefault();
  };
  return { held, move, connect, onKeyDown };
}

function NodeBox(props: NodeProps): JSX.Element {
  const { node, at, editing, selected, onSelect, onOpen, live } = props;
  const { held, move, connect, onKeyDown } = useGestures(props);
  const { id, kind } = node;
  const problem = editing.problems.find((found) => found.node === id)?.message;
  const running = live.get(id);
  const subtitle =
    node.command ??
    [KINDS[kind].label, node.runner === 'builtin' ? undefined : node.runner, node.model]
      .filter(Boolean)
      .join(' · ');
  return (
    <button
      type="button"
      class={`node ${kind} ${problem ? 'invalid' : ''} ${held ? 'held' : ''} is-${running?.status ?? 'idle'}`}
      data-id={id}
      aria-pressed={selected === id}
      title={problem}
      style={{
        left: `${at.x}px`,
        top: `${at.y}px`,
        width: `${NODE_SIZE.width}px`,
        height: `${NODE_SIZE.height}px`,
      }}
      onClick={({ detail }) => (detail === 0 ? onOpen(id) : onSelect(id))}
      onPointerDown={move}
      onKeyDown={onKeyDown}
    >
      <Icon name={KINDS[kind].icon} class="kind" />
      <span class="grow node-text">
        <strong class="ellipsis">{node.title || id}</strong>
        <span class="muted small ellipsis">{running?.progress ?? subtitle}</span>
      </span>
      {running && <StatusIcon status={running.status} />}
      <RuleMarks node={node} />
      {problem && (
        <span class="node-problem ellipsis">
          {problem.replace(`Node "${id}" `, '').replace(/^./, (first) => first.toUpperCase())}
        </span>
      )}
      <span class="port" title="Drag to the node that should run after this one" onPointerDown={connect} />
    </button>
  );
}

function RuleMarks({ node: { when, retries, fallback, onFailure } }: { node: WorkflowNode }): JSX.Element {
  const mark = (icon: string, meaning: string, count?: number): JSX.Element => (
    <span class="mark" role="img" title={meaning} aria-label={meaning}>
      <Icon name={icon} />
      {count}
    </span>
  );
  return (
    <span class="marks">
      {when && mark('filter', 'Has a condition')}
      {!!retries && mark('refresh', `Tries again ${times(retries).toLowerCase()}`, retries)}
      {!!fallback?.length &&
        mark('arrow-swap', `Has ${counted(fallback.length, 'fallback')}`, fallback.length)}
      {onFailure && mark('reply', `Sends back to ${onFailure.backTo}`, onFailure.times ?? 1)}
    </span>
  );
}

function Edge({
  from,
  to,
  onRemove,
}: {
  from?: Point;
  to?: Point;
  onRemove: () => void;
}): JSX.Element | null {
  if (!from || !to) return null;
  const [start, end] = [outlet(from), { x: to.x + NODE_SIZE.width / 2, y: to.y - 7 }];
  return (
    <g class="edge">
      <path class="reach" d={curve(start, end)} />
      <path d={curve(start, end)} />
      <path class="arrow" d={`M${end.x - 4} ${end.y}h8l-4 6z`} />
      <g
        class="cut"
        transform={`translate(${(start.x + end.x) / 2} ${(start.y + end.y) / 2})`}
        onClick={onRemove}
      >
        <title>Remove this connection</title>
        <circle r="8" />
        <path d="M-3 -3l6 6m0 -6l-6 6" />
      </g>
    </g>
  );
}

function outlet({ x, y }: Point): Point {
  return { x: x + NODE_SIZE.width / 2, y: y + NODE_SIZE.height };
}

function curve(from: Point, to: Point): string {
  const bend = Math.max(20, Math.abs(to.y - from.y) / 2);
  return `M${from.x} ${from.y}C${from.x} ${from.y + bend} ${to.x} ${to.y - bend} ${to.x} ${to.y}`;
}
