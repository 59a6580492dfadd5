import { type JSX, render } from 'preact';
import { useState } from 'preact/hooks';
import type { ViewKind, WindowState } from '../shared/messages.ts';
import { announceReady, usePush } from './bridge.ts';
import { CanvasPage } from './canvas/canvas-page.tsx';
import { Sidebar } from './chat/sidebar.tsx';
import { HistoryPage } from './pages/history.tsx';
import { ReportPage } from './pages/report.tsx';

const VIEWS = { chat: Sidebar, history: HistoryPage, canvas: CanvasPage, report: ReportPage };

function App(): JSX.Element | null {
  const [state, setState] = useState<WindowState>();
  usePush('state', (push) => setState(push.state));
  const View = VIEWS[document.body.dataset.view as ViewKind];
  return state ? <View state={state} /> : null;
}

render(<App />, document.getElementById('root') as HTMLElement);
announceReady();
