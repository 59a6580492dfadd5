import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Actions, Call, FORWARDED, Push } from '../shared/messages.ts';
import type { Params, Result } from '../shared/protocol.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: Call | 'ready'): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

type PushOf<Type extends Push['type']> = Extract<Push, { type: Type }>;
type Argument<Name extends keyof Actions> = Parameters<Actions[Name]>[0];

const vscode = acquireVsCodeApi();
const replies = new Map<number, (reply: PushOf<'reply'>) => void>();
const listeners = new Set<{ type: Push['type']; handle: (push: never) => void }>();
/** These can arrive before the view that wants them is drawn. */
const early: PushOf<'intent' | 'report'>[] = [];
let lastId = 0;

window.addEventListener('message', ({ data: push }: MessageEvent<Push>) => {
  if (push.type === 'reply') return replies.get(push.id)?.(push);
  const interested = [...listeners].filter(({ type }) => type === push.type);
  for (const { handle } of interested) handle(push as never);
  if (interested.length === 0 && (push.type === 'intent' || push.type === 'report')) early.push(push);
});

export function announceReady(): void {
  vscode.postMessage('ready');
}

export function usePush<Type extends Push['type']>(type: Type, handle: (push: PushOf<Type>) => void): void {
  const latest = useRef(handle);
  latest.current = handle;
  useLayoutEffect(() => {
    const listener = { type, handle: (push: PushOf<Type>) => latest.current(push) };
    listeners.add(listener);
    if (early[0]?.type === type) for (const push of early.splice(0)) listener.handle(push as PushOf<Type>);
    return () => void listeners.delete(listener);
  }, [type]);
}

export function request<Name extends (typeof FORWARDED)[number]>(
  name: Name,
  params: Params<Name>,
): Promise<Result<Name>> {
  return call(name, params);
}

export function perform<Name extends keyof Actions>(
  name: Name,
  argument: Argument<Name>,
): Promise<Awaited<ReturnType<Actions[Name]>>> {
  return call(name, argument);
}

/** For a click: a failure is shown to the user. */
export function act<Name extends keyof Actions>(name: Name, argument: Argument<Name>): void {
  perform(name, argument).catch(report);
}

export function report(error: Error): void {
  void call('showError', error.message);
}

/** Survives a reload of the window. */
export function recall<Value>(key: string): Value | undefined {
  return vscode.getState()?.[key] as Value | undefined;
}

export function remember(key: string, value: unknown): void {
  vscode.setState({ ...vscode.getState(), [key]: value });
}

function call<Value>(name: string, params: unknown): Promise<Value> {
  const id = ++lastId;
  vscode.postMessage({ id, name, params });
  return new Promise((resolve, reject) => {
    replies.set(id, ({ result, error }) => {
      replies.delete(id);
      if (error === undefined) resolve(result as Value);
      else reject(new Error(error));
    });
  });
}
