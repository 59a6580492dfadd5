import type { JSX, RefObject } from 'preact';
import { useRef } from 'preact/hooks';
import type { WindowState } from '../../shared/messages.ts';
import { act, perform, report, request, usePush } from '../bridge.ts';
import { Icon, IconButton } from '../components/controls.tsx';
import type { Transcript } from '../transcript/transcript.ts';
import { Attachments, addFiles, takeTransfer } from './attachments.tsx';
import { Gauge } from './gauge.tsx';
import { MessageBox } from './message-box.tsx';
import { MODES, ModeBar } from './mode-bar.tsx';
import { type ChangeDraft, type Draft, messageOf, useDraft } from './use-draft.ts';

const QUICK_ACTIONS = [
  ['wrench', 'Fix', 'Find and fix the faults in this code. @diagnostics'],
  ['lightbulb', 'Explain', '/explain'],
  ['zap', 'Optimise', '/improve Make it faster and simpler.'],
] as const;

interface ComposerProps {
  state: WindowState;
  transcript: Transcript | undefined;
  folder: string | undefined;
}

export function Composer({ state, transcript, folder }: ComposerProps): JSX.Element {
  const [draft, change] = useDraft();
  const area = useRef<HTMLTextAreaElement>(null);
  const { sessionId = '', editor } = state;
  const isRunning = state.running.includes(sessionId);
  useIntents(change, area);
  const send = (): void => {
    if (isRunning || !draft.text.trim()) return;
    const { text, files, images } = draft;
    change({ text: '', files: [], images: [] });
    perform('send', messageOf(draft, state)).catch((error: Error) => {
      // The turn never began, so the message comes back.
      change((now) => ({ text: [text, now.text].filter(Boolean).join('\n'), files, images }));
      report(error);
    });
  };
  const stop = (): void => {
    if (isRunning) request('llma/chat/stop', { sessionId }).catch(report);
  };
  return (
    <div
      class="composer"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => takeTransfer(change, event.dataTransfer, true) && event.preventDefault()}
    >
      {editor && state.models === 'some' && !isRunning && (editor.selection || !transcript?.turns.length) && (
        <QuickActions draft={draft} state={state} />
      )}
      <ModeBar draft={draft} change={change} state={state} folder={folder} />
      <div class="input-box">
        <Attachments draft={draft} change={change} editor={editor} />
        <MessageBox
          area={area}
          text={draft.text}
          placeholder={MODES[draft.mode].placeholder}
          sessionId={state.sessionId}
          previous={transcript?.turns.at(-1)?.user?.text}
          change={change}
          onSend={send}
          onEscape={stop}
        />
        <div class="row">
          <Tools state={state} change={change} />
          {transcript?.context && <Gauge {...transcript.context} />}
          {isRunning ? (
            <IconButton class="send" icon="debug-stop" label="Stop" onClick={stop} />
          ) : (
            <IconButton
              class="send"
              icon="arrow-up"
              label="Send"
              disabled={!draft.text.trim()}
              onClick={send}
            />
          )}
        </div>
      </div>
    </div>
  );
}

/** What commands and other views put into the draft. */
function useIntents(change: ChangeDraft, area: RefObject<HTMLTextAreaElement | null>): void {
  usePush('intent', ({ intent: { page, mode, workflow, insert, files = [] } }) => {
    change((now) => ({
      mode: mode ?? now.mode,
      workflow: workflow ?? now.workflow,
      text: insert ? `${now.text}${/\S$/.test(now.text) ? ' ' : ''}${insert}` : now.text,
    }));
    addFiles(change, files);
    if (page === 'chat') requestAnimationFrame(() => area.current?.focus());
  });
}

function Tools({ state, change }: { state: WindowState; change: ChangeDraft }): JSX.Element {
  const model = state.model ?? state.defaultModel;
  const attach = (): void => void perform('pickFiles', null).then((files) => addFiles(change, files), report);
  return (
    <>
      <IconButton icon="add" label="Attach a file" onClick={attach} />
      <button
        type="button"
        class="text-button model"
        title={`Model: ${model ?? 'not chosen'}`}
        onClick={() => act('command', 'selectProvider')}
      >
        <span class="ellipsis">{model?.split('/').at(-1) ?? 'Choose a model'}</span>
        <Icon name="chevron-down" />
      </button>
      <span class="grow" />
    </>
  );
}

/** They work on the selection, else on the file in view, and leave the draft alone. */
function QuickActions({ draft, state }: { draft: Draft; state: WindowState }): JSX.Element {
  const send = (text: string): void =>
    act(
      'send',
      messageOf(
        {
          ...draft,
          text,
          mode: draft.mode === 'agent' ? 'agent' : 'ask',
          files: [],
          images: [],
          withoutUri: undefined,
        },
        state,
      ),
    );
  return (
    <div class="chips quick-actions">
      {QUICK_ACTIONS.map(([icon, label, text]) => (
        <button key={label} type="button" class="chip" onClick={() => send(text)}>
          <Icon name={icon} />
          {label}
        </button>
      ))}
    </div>
  );
}
