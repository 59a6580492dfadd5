import type { JSX } from 'preact';
import type { WindowState } from '../../shared/messages.ts';
import { act } from '../bridge.ts';
import { Button, Empty } from '../components/controls.tsx';

const EDIT_KEY = navigator.userAgent.includes('Mac') ? '⌘I' : 'Ctrl+I';

export function Welcome({ state }: { state: WindowState }): JSX.Element {
  if (state.models === 'none')
    return (
      <Empty icon="sparkle" title="Choose a model">
        <p>llma works with your own models. Your code goes only where you send it.</p>
        <div class="stack">
          <Button primary icon="device-desktop" onClick={() => act('command', 'setUpLocalModel')}>
            Run one on this machine
          </Button>
          <Button icon="key" onClick={() => act('command', 'addProvider')}>
            Use a provider
          </Button>
        </div>
      </Empty>
    );
  return (
    <Empty icon="sparkle" title="What shall we work on?">
      <dl class="tips">
        <dt>
          <kbd>@</kbd>
        </dt>
        <dd>Add a file, the diff or problems</dd>
        <dt>
          <kbd>/</kbd>
        </dt>
        <dd>Run a command or a skill</dd>
        <dt>
          <kbd>{EDIT_KEY}</kbd>
        </dt>
        <dd>Edit the selection in place</dd>
      </dl>
    </Empty>
  );
}
