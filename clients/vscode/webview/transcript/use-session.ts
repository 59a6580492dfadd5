import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { WindowState } from '../../shared/messages.ts';
import { request, usePush } from '../bridge.ts';
import { SessionFeed } from './session-feed.ts';

/** The window's current session. However fast events come, it is drawn once a frame. */
export function useSession({ sessionId, server }: WindowState): SessionFeed | undefined {
  const [, setFrame] = useState(0);
  const isScheduled = useRef(false);
  const redraw = (): void => {
    if (isScheduled.current) return;
    isScheduled.current = true;
    requestAnimationFrame((time) => {
      isScheduled.current = false;
      setFrame(time);
    });
  };
  const feed = useMemo(
    () =>
      sessionId
        ? new SessionFeed(sessionId, (params) => request('llma/session/load', params), redraw)
        : undefined,
    [sessionId],
  );
  usePush('event', (push) => push.sessionId === feed?.sessionId && feed.receive(push.event));
  useEffect(() => {
    if (server !== 'running') return undefined;
    const refresh = (): void => void feed?.refresh();
    refresh();
    window.addEventListener('focus', refresh);
    return () => window.removeEventListener('focus', refresh);
  }, [feed, server]);
  return feed;
}
