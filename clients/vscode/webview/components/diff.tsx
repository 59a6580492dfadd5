import type { JSX } from 'preact';
import { memo } from 'preact/compat';
import { useContext, useState } from 'preact/hooks';
import { act } from '../bridge.ts';
import { counted } from '../format.ts';
import { Highlighted } from './code.tsx';
import { IconButton } from './controls.tsx';
import { type DiffFile, type DiffLine, diffCounts, diffFiles } from './diff-lines.ts';
import { FolderContext } from './markdown.tsx';

const LINES_AT_ONCE = 200;
const SIGNS = { added: '+', removed: '−', context: ' ', gap: ' ' };

export const Diff = memo(({ diff, title, applied }: { diff: string; title: string; applied: boolean }) => {
  const folder = useContext(FolderContext);
  const open = (): void => act('openDiff', { diff, title, applied, folder });
  return (
    <>
      {diffFiles(diff).map((file) => (
        <FileDiff key={file.name} file={file} onOpen={open} />
      ))}
    </>
  );
});

export function Counts({ lines }: { lines: readonly DiffLine[] }): JSX.Element {
  const { added, removed } = diffCounts(lines);
  return (
    <span class="counts">
      <span class="plus">+{added}</span> <span class="minus">−{removed}</span>
    </span>
  );
}

function FileDiff({ file: { name, lines }, onOpen }: { file: DiffFile; onOpen: () => void }): JSX.Element {
  const [shown, setShown] = useState(LINES_AT_ONCE);
  const language = name.split('.').at(-1) ?? '';
  return (
    <div class="code-block diff">
      <div class="code-bar">
        <span class="grow ellipsis" title={name}>
          {name}
        </span>
        <Counts lines={lines} />
        <IconButton icon="diff" label="Open in the diff editor" onClick={onOpen} />
      </div>
      <pre tabIndex={0}>
        {lines.slice(0, shown).map(({ kind, text }, index) => (
          <div key={index} class={`diff-line ${kind}`}>
            <span class="sign">{SIGNS[kind]}</span>
            {kind === 'gap' ? text : <Highlighted code={text} language={language} />}
          </div>
        ))}
      </pre>
      {lines.length > shown && (
        <button type="button" class="text-button" onClick={() => setShown(shown + 5 * LINES_AT_ONCE)}>
          Show more ({counted(lines.length - shown, 'line')} left)
        </button>
      )}
    </div>
  );
}
