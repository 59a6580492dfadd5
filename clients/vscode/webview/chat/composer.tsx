// The message box, with what stands around it. What Enter does is the server's decision.
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { itemsOf } from '../../../../server/core/view-items.ts';
import type { ChatInput, WindowState } from '../../shared/messages.ts';
import { act, perform, report, request, usePush } from '../bridge.ts';
import { Icon, IconButton } from '../components/controls.tsx';
import { Markdown } from '../components/markdown.tsx';
import type { Feed } from '../transcript/use-session.ts';
import { Attachments, addFiles, takeTransfer } from './attachments.tsx';
import { Dock } from './dock.tsx';
import { Gauge } from './gauge.tsx';
import { MessageBox } from './message-box.tsx';
import { MODES, ModeBar } from './mode-bar.tsx';
import { type ChangeDraft, type Draft, messageOf, useDraft } from './use-draft.ts';

const QUICK_ACTIONS = [
  ['wrench', 'Fix', 'Find and fix the faults in this code. @diagnostics'],
  ['lightbulb', 'Explain', '/explain'],
  ['zap', 'Optimise', '/improve Make it faster and simpler.'],
] as const;

const STEERING_HINT = 'Steer the running turn…';

interface ComposerProps {
  state: WindowState;
  view: Feed['view'];
  folder: string | undefined;
}

export function Composer({ state, view, folder }: ComposerProps): JSX.Element {
  const [draft, change] = useDraft();
  const area = useRef<HTMLTextAreaElement>(null);
  const { sessionId = '', editor } = state;
  const { running: isRunning = false, items = [] } = view ?? {};
  const [note, setNote] = useState<string>();
  useIntents(change);
  // Plan mode ends when its plan is carried out.
  useEffect(() => {
    if (view?.mode === 'agent') change(({ mode }) => (mode === 'plan' ? { mode: 'agent' } : {}));
  }, [view?.mode]);
  const putBack = (text: string): void =>
    change((now) => ({ text: [text, now.text].filter(Boolean).join('\n') }));
  const enter = async (input: ChatInput): Promise<boolean> => {
    setNote(undefined);
    const reply = await perform('send', input);
    setNote(reply.note);
    if (reply.draft) putBack(reply.draft);
    if (input.mode && reply.mode !== input.mode) change({ mode: reply.mode });
    return reply.started;
  };
  const send = (text: string): void => {
    if (!draft.text.trim()) return;
    const { files, images } = draft;
    change({ text: '', files: [], images: [] });
    // Attachments go only with a message that starts a turn.
    enter(messageOf({ ...draft, text }, state)).then(
      (started) => started || change({ files, images }),
      (error: Error) => {
        putBack(draft.text);
        change({ files, images });
        report(error);
      },
    );
  };
  const runCommand = (text: string): void => {
    perform('send', { text, command: true }).then((reply) => reply.draft && putBack(reply.draft), report);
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
      {editor && state.models === 'some' && !isRunning && (editor.selection || items.length === 0) && (
        <QuickActions draft={draft} state={state} />
      )}
      {note && (
        <div class="note" role="status">
          <Markdown text={note} />
        </div>
      )}
      <Dock view={view} run={runCommand} />
      <ModeBar draft={draft} change={change} state={state} folder={folder} />
      <div class="input-box">
        <Attachments draft={draft} change={change} editor={editor} />
        <MessageBox
          area={area}
          text={draft.text}
          placeholder={isRunning ? STEERING_HINT : MODES[draft.mode].placeholder}
          sessionId={state.sessionId}
          previous={itemsOf(items, 'message').at(-1)?.text}
          change={change}
          onSend={() => send(draft.text)}
          onEscape={stop}
        />
        <div class="row">
          <Tools state={state} change={change} />
          {view?.context && <Gauge {...view.context} />}
          {isRunning && draft.text.trim() && (
            <IconButton
              icon="watch"
              label="Send when the turn has done its work"
              onClick={() => send(`/later ${draft.text}`)}
            />
          )}
          {isRunning && <IconButton class="send" icon="debug-stop" label="Stop" onClick={stop} />}
          {(!isRunning || draft.text.trim()) && (
            <IconButton
              class="send"
              icon="arrow-up"
              label="Send"
              disabled={!draft.text.trim()}
              onClick={() => send(draft.text)}
            />
          )}
        </div>
      </div>
    </div>
  );
}

/** What commands and other views put into the draft. */
function useIntents(change: ChangeDraft): void {
  usePush('intent', ({ intent: { mode, workflow, insert, files = [] } }) => {
    change((now) => ({
      mode: mode ?? now.mode,
      workflow: workflow ?? now.workflow,
      text: insert ? `${now.text}${/\S$/.test(now.text) ? ' ' : ''}${insert}` : now.text,
    }));
    addFiles(change, files);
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
