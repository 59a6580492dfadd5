// The window's current session, as the server's items. However fast patches come, it is drawn once a frame.
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { applyPatches } from '../../../../server/core/view-items.ts';
import type { WindowState } from '../../shared/messages.ts';
import type { Result } from '../../shared/protocol.ts';
import { request, usePush } from '../bridge.ts';

const FIRST_TURNS = 20;

export interface Feed {
  sessionId: string;
  /** Absent until it has loaded. */
  view?: Result<'llma/session/watch'>;
  error?: string;
  loadEarlier(): void;
}

export function useSession({ sessionId, server }: WindowState): Feed | undefined {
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
  const feed = useMemo(() => (sessionId ? feedOf(sessionId, redraw) : undefined), [sessionId]);
  usePush('session', ({ change: { sessionId: changed, patches, ...status } }) => {
    if (changed !== feed?.sessionId || !feed.view) return;
    const { items, hasEarlier, background } = feed.view;
    feed.view = { background, ...status, hasEarlier, items: applyPatches(items, patches) };
    redraw();
  });
  useEffect(() => {
    if (server === 'running') feed?.load();
  }, [feed, server]);
  return feed;
}

function feedOf(sessionId: string, redraw: () => void): Feed & { load(): void } {
  let turns = FIRST_TURNS;
  let loads = 0;
  const finish = (loaded: Pick<Feed, 'view' | 'error'>): void => {
    loads--;
    Object.assign(feed, loaded);
    redraw();
  };
  const feed: Feed & { load(): void } = {
    sessionId,
    load() {
      loads++;
      request('llma/session/watch', { sessionId, turns, ask: false }).then(
        (view) => finish({ view, error: undefined }),
        (error: Error) => finish({ error: error.message }),
      );
    },
    loadEarlier() {
      if (loads > 0 || !feed.view?.hasEarlier) return;
      turns = FIRST_TURNS + feed.view.items.filter(({ kind }) => kind === 'turn').length;
      feed.load();
    },
  };
  return feed;
}
