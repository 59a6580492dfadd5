// A message that the user sent, which can be edited and sent again.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ItemOf } from '../../shared/protocol.ts';
import { act } from '../bridge.ts';
import { Button, Icon, IconButton } from '../components/controls.tsx';
import { baseName } from '../format.ts';

const ATTACHMENT_ICONS = {
  'open-file': 'file',
  selection: 'selection',
  file: 'file',
  folder: 'folder',
  diagnostics: 'warning',
  diff: 'diff',
  image: 'file-media',
};

function focus(element: HTMLElement | null): void {
  queueMicrotask(() => element?.focus());
}

export function UserMessage({ message }: { message: ItemOf<'message'> }): JSX.Element {
  const { seq, mode, tag, isSteering } = message;
  const [draft, setDraft] = useState<string>();
  // Once the turn is withdrawn this editor goes with it; after a refusal the new wording is still here.
  const resend = (): void => act('send', { text: draft ?? '', mode, replaces: seq });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.shiftKey) return;
    if (event.key === 'Escape') setDraft(undefined);
    if (event.key !== 'Enter') return;
    event.preventDefault();
    if (draft?.trim()) resend();
  };
  if (draft !== undefined)
    return (
      <div class="card">
        <textarea
          aria-label="Edit the message"
          ref={focus}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="muted small">Everything after this message is withdrawn. Files stay as they are.</div>
        <div class="buttons">
          <Button primary disabled={!draft.trim()} onClick={resend}>
            Send again
          </Button>
          <Button onClick={() => setDraft(undefined)}>Cancel</Button>
        </div>
      </div>
    );
  return (
    <div class="user">
      <div class="user-text">{message.text}</div>
      {message.images?.map(({ mimeType, data }, index) => (
        <img key={index} class="thumbnail" alt="Attached" src={`data:${mimeType};base64,${data}`} />
      ))}
      {(tag || message.attachments?.length) && (
        <div class="chips">
          {tag && <span class="tag">{tag}</span>}
          {message.attachments?.map(({ kind, label }) => (
            <span key={label} class="chip" title={label}>
              <Icon name={ATTACHMENT_ICONS[kind]} />
              <span class="ellipsis">{baseName(label)}</span>
            </span>
          ))}
        </div>
      )}
      {!isSteering && (
        <div class="on-hover user-actions">
          <IconButton icon="edit" label="Edit and send again" onClick={() => setDraft(message.text)} />
        </div>
      )}
    </div>
  );
}
