import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Report, WindowState } from '../../shared/messages.ts';
import { usePush } from '../bridge.ts';
import { CopyButton } from '../components/controls.tsx';
import { FolderContext, Markdown } from '../components/markdown.tsx';

/** A review's report, or an explanation. */
export function ReportPage({ state }: { state: WindowState }): JSX.Element | null {
  const [report, setReport] = useState<Report>();
  usePush('report', (push) => setReport(push.report));
  if (!report) return null;
  return (
    <main class="scroller wide report">
      <div class="row">
        <h1 class="grow">{report.title}</h1>
        <CopyButton text={report.markdown} label="Copy as Markdown" />
      </div>
      <FolderContext.Provider value={report.folder ?? state.folder}>
        <Markdown text={report.markdown.replace(`# ${report.title}\n`, '')} />
      </FolderContext.Provider>
    </main>
  );
}
