import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { NODE_SIZE, type Point } from './graph-edits.ts';

const MARGIN = 32;
const CLICK_SLACK_PX = 3;

export interface Viewport {
  frame: RefObject<HTMLDivElement | null>;
  view: Point & { scale: number };
  fit: () => void;
  zoom: (factor: number) => void;
  pan: (start: PointerEvent) => void;
  onWheel: (event: WheelEvent) => void;
  /** The pointer's place in the graph's own coordinates. */
  pointAt: (event: MouseEvent) => Point;
}

/** The graph stays fitted to its frame until the user pans or zooms. `shape` changes when it should be fitted again. */
export function useViewport(positions: ReadonlyMap<string, Point>, shape: unknown): Viewport {
  const frame = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ x: 0, y: 0, scale: 1 });
  const latest = useRef({ positions, isFitted: true }).current;
  latest.positions = positions;
  const box = (): DOMRect => frame.current?.getBoundingClientRect() ?? new DOMRect();
  const fit = (): void => {
    latest.isFitted = true;
    if (latest.positions.size > 0 && box().width > 0) setView(fitted([...latest.positions.values()], box()));
  };
  const leave = (next: Viewport['view']): void => {
    latest.isFitted = false;
    setView(next);
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => latest.isFitted && fit());
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [shape]);
  const zoom = (factor: number, around: Point = { x: box().width / 2, y: box().height / 2 }): void => {
    const scale = Math.min(2, Math.max(0.2, view.scale * factor));
    const ratio = scale / view.scale;
    leave({ scale, x: around.x - (around.x - view.x) * ratio, y: around.y - (around.y - view.y) * ratio });
  };
  const inFrame = ({ clientX, clientY }: MouseEvent): Point => ({
    x: clientX - box().left,
    y: clientY - box().top,
  });
  return {
    frame,
    view,
    fit,
    zoom,
    pan: (start) => drag(start, ({ x, y }) => leave({ ...view, x: view.x + x, y: view.y + y })),
    onWheel(event) {
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) zoom(Math.exp(-event.deltaY / 300), inFrame(event));
      else leave({ ...view, x: view.x - event.deltaX, y: view.y - event.deltaY });
    },
    pointAt: (event) => ({
      x: (inFrame(event).x - view.x) / view.scale,
      y: (inFrame(event).y - view.y) / view.scale,
    }),
  };
}

/** Follows the pointer until it is released. `onMove` gets how far it has come, in screen pixels. */
export function drag(
  start: PointerEvent,
  onMove: (by: Point, event: PointerEvent) => void,
  onEnd?: (event: PointerEvent) => void,
): void {
  if (start.button !== 0) return;
  start.stopPropagation();
  (start.currentTarget as Element).setPointerCapture(start.pointerId);
  const ended = new AbortController();
  const options = { signal: ended.signal };
  let hasMoved = false;
  const move = (event: PointerEvent): void => {
    const by = { x: event.clientX - start.clientX, y: event.clientY - start.clientY };
    hasMoved ||= Math.hypot(by.x, by.y) > CLICK_SLACK_PX;
    if (hasMoved) onMove(by, event);
  };
  const end = (event: PointerEvent): void => {
    ended.abort();
    onEnd?.(event);
  };
  window.addEventListener('pointermove', move, options);
  window.addEventListener('pointerup', end, options);
  window.addEventListener('pointercancel', end, options);
}

function fitted(points: Point[], { width, height }: DOMRect): Viewport['view'] {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [wide, high] = [Math.max(...xs) - left + NODE_SIZE.width, Math.max(...ys) - top + NODE_SIZE.height];
  const scale = Math.max(0.2, Math.min(1, (width - 2 * MARGIN) / wide, (height - 2 * MARGIN) / high));
  return {
    scale,
    x: Math.round((width - wide * scale) / 2 - left * scale),
    y: Math.round((height - high * scale) / 2 - top * scale),
  };
}
