import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Page, WindowState } from '../../shared/messages.ts';
import { act, request, usePush } from '../bridge.ts';
import { Button, Icon, IconButton, Notice } from '../components/controls.tsx';
import { FolderContext } from '../components/markdown.tsx';
import { useLoaded } from '../hooks.ts';
import { OrchestratorPage } from '../pages/orchestrator.tsx';
import { SessionsPage } from '../pages/sessions.tsx';
import { TranscriptView } from '../transcript/transcript-view.tsx';
import { useSession } from '../transcript/use-session.ts';
import { Composer } from './composer.tsx';
import { focusPage, useFocusKeeper } from './use-focus.ts';
import { Welcome } from './welcome.tsx';

const PAGES = [
  ['chat', 'comment-discussion', 'Chat'],
  ['sessions', 'history', 'Sessions'],
  ['orchestrator', 'organization', 'Orchestrator'],
] as const;

export function Sidebar({ state }: { state: WindowState }): JSX.Element {
  const [page, setPage] = useState<Page>('chat');
  const feed = useSession(state);
  const hasTurns = Boolean(feed?.view?.items.length);
  const listed = useLoaded(
    () => (state.server === 'running' ? request('llma/session/list', { scope: 'all' }) : undefined),
    [state.server, state.sessionId, hasTurns],
  );
  usePush('changed', ({ what }) => what === 'sessions' && listed.reload());
  const goTo = (next: Page): void => {
    setPage(next);
    focusPage();
  };
  usePush('intent', ({ intent }) => intent.page && goTo(intent.page));
  useFocusKeeper();
  useEffect(() => {
    // In a field that has text, Escape is the field's own.
    const leave = ({ key, target }: KeyboardEvent): void => {
      if (key === 'Escape' && page !== 'chat' && !(target as HTMLInputElement).value) goTo('chat');
    };
    document.addEventListener('keydown', leave);
    return () => document.removeEventListener('keydown', leave);
  }, [page]);
  const session = listed.value?.sessions.find(({ sessionId }) => sessionId === state.sessionId);
  const isScratch = session ? session.scope === 'scratch' : state.scratch || !state.folder;
  const folder = session ? session.folder : isScratch ? undefined : state.folder;
  const title = page === 'chat' ? (session?.title ?? 'New chat') : PAGES.find(([name]) => name === page)?.[2];
  const folderName = (session?.folder ?? state.folders.find(({ uri }) => uri === folder)?.name)
    ?.split(/[\\/]/)
    .at(-1);
  const place = isScratch ? 'no folder' : state.folders.length > 1 ? folderName : undefined;
  return (
    <FolderContext.Provider value={folder}>
      <nav class="top-bar">
        <h1 class="ellipsis" title={title}>
          {title}
        </h1>
        {page === 'chat' && place && <span class="tag">{place}</span>}
        <span class="grow" />
        {PAGES.map(([name, icon, label]) => (
          <IconButton
            key={name}
            icon={icon}
            label={label}
            pressed={page === name}
            onClick={() => setPage(name)}
          />
        ))}
      </nav>
      <ServerNotice server={state.server} hasStarted={state.models !== 'unknown'} />
      {page === 'sessions' && <SessionsPage state={state} />}
      {page === 'orchestrator' && <OrchestratorPage feed={feed} />}
      <main class="chat" hidden={page !== 'chat'}>
        {feed && (hasTurns || !feed.view || feed.error) ? (
          <TranscriptView key={feed.sessionId} feed={feed} />
        ) : (
          <Welcome state={state} />
        )}
        {state.review && <ReviewSummary {...state.review} />}
        <Composer state={state} view={feed?.view} folder={folder} />
      </main>
    </FolderContext.Provider>
  );
}

function ServerNotice({
  server,
  hasStarted,
}: {
  server: WindowState['server'];
  hasStarted: boolean;
}): JSX.Element | null {
  if (server === 'running' || (server === 'starting' && !hasStarted)) return null;
  return (
    <div class="padded">
      {server === 'starting' ? (
        <Notice level="info">The server is restarting…</Notice>
      ) : (
        <Notice level="error">
          The server has stopped. Your sessions are safe.
          <div class="buttons">
            <Button onClick={() => act('command', 'restartServer')}>Restart</Button>
            <Button onClick={() => act('command', 'showLog')}>Show the log</Button>
          </div>
        </Notice>
      )}
    </div>
  );
}

function ReviewSummary({ title, summary }: { title: string; summary: string }): JSX.Element {
  return (
    <section class="card review-summary" aria-label="Review">
      <header>
        <Icon name="checklist" />
        <strong class="grow ellipsis" title={title}>
          {title}
        </strong>
        <IconButton
          icon="close"
          label="Dismiss the review and its findings"
          onClick={() => act('showReview', 'dismiss')}
        />
      </header>
      <div>{summary}</div>
      <div class="buttons">
        <Button onClick={() => act('showReview', 'open')}>Open the report</Button>
      </div>
    </section>
  );
}
