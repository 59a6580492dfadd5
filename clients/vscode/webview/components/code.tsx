import hljs from 'highlight.js/lib/common';
import type { JSX } from 'preact';
import { memo } from 'preact/compat';
import { act } from '../bridge.ts';
import { CopyButton, IconButton } from './controls.tsx';

/** Longer code is shown plain: it would be highlighted again for each piece that streams in. */
const HIGHLIGHTED_CHARS = 20_000;

/** The one place that sets HTML: highlight.js's own spans around text that it has escaped. */
export function Highlighted({ code, language }: { code: string; language: string }): JSX.Element {
  if (code.length > HIGHLIGHTED_CHARS || !hljs.getLanguage(language)) return <code>{code}</code>;
  return (
    <code
      dangerouslySetInnerHTML={{ __html: hljs.highlight(code, { language, ignoreIllegals: true }).value }}
    />
  );
}

export const CodeBlock = memo(({ code, language }: { code: string; language: string }) => (
  <div class="code-block">
    <div class="code-bar">
      <span class="grow ellipsis">{language}</span>
      <button
        type="button"
        class="text-button"
        title="Merge into the open file, and show the diff"
        onClick={() => act('applyCode', code)}
      >
        Apply
      </button>
      <IconButton icon="insert" label="Insert at the cursor" onClick={() => act('insertCode', code)} />
      <CopyButton text={code} label="Copy the code" />
    </div>
    <pre tabIndex={0}>
      <Highlighted code={code} language={language} />
    </pre>
  </div>
));
