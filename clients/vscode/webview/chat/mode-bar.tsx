import type { JSX } from 'preact';
import type { ChatMode, WindowState } from '../../shared/messages.ts';
import { act, request, usePush } from '../bridge.ts';
import { IconButton, Notice, Select } from '../components/controls.tsx';
import { useLoaded } from '../hooks.ts';
import type { ChangeDraft, Draft } from './use-draft.ts';

export const MODES: Record<ChatMode, { label: string; meaning: string; placeholder: string }> = {
  ask: { label: 'Ask', meaning: 'Answers, and changes nothing', placeholder: 'Ask about your code' },
  agent: {
    label: 'Agent',
    meaning: 'Edits files and runs commands, with your approval',
    placeholder: 'Describe a task',
  },
  plan: {
    label: 'Plan',
    meaning: 'Writes a plan for you to approve, then builds and checks it',
    placeholder: 'Describe what to plan',
  },
  subagents: {
    label: 'Subagents',
    meaning: 'An architect, a coder and a reviewer',
    placeholder: 'Describe a task for the team',
  },
  workflow: {
    label: 'Workflow',
    meaning: 'Agents work in worktrees and give you one patch',
    placeholder: 'Describe a task for the workflow',
  },
};

const STRATEGIES = [
  ['sequential', 'Sequential: one after another'],
  ['parallel', 'Parallel: all at once'],
  ['pipeline', 'Pipeline: each builds on the last'],
] as const;

interface ModeProps {
  draft: Draft;
  change: ChangeDraft;
  state: WindowState;
  folder: string | undefined;
}

export function ModeBar(props: ModeProps): JSX.Element {
  const { draft, change, state } = props;
  return (
    <>
      <div class="modes" role="radiogroup" aria-label="Mode">
        {Object.entries(MODES).map(([mode, { label, meaning }]) => (
          <label key={mode} title={meaning}>
            <input
              type="radio"
              name="mode"
              checked={draft.mode === mode}
              onChange={() => change({ mode: mode as ChatMode })}
            />
            {label}
          </label>
        ))}
      </div>
      {!state.trusted && draft.mode !== 'ask' && (
        <Notice level="warning">
          Only Ask works in Restricted Mode.{' '}
          <button type="button" class="link" onClick={() => act('manageTrust', null)}>
            Manage trust
          </button>
        </Notice>
      )}
      {draft.mode === 'subagents' && (
        <Select
          label="Strategy"
          value={draft.strategy}
          options={STRATEGIES}
          onChange={(strategy) => change({ strategy })}
        />
      )}
      {draft.mode === 'workflow' && <WorkflowChoice {...props} />}
    </>
  );
}

function WorkflowChoice({ draft, change, state, folder }: ModeProps): JSX.Element {
  const { value, error, reload } = useLoaded(
    () => (folder && state.server === 'running' ? request('llma/workflow/list', { folder }) : undefined),
    [folder, state.server],
  );
  usePush('changed', ({ what }) => what === 'workflows' && reload());
  if (!folder) return <Notice level="info">A workflow needs a folder.</Notice>;
  if (error) return <Notice level="error">{error}</Notice>;
  const options = (value?.workflows ?? []).map(
    ({ name, problems }) => [name, problems.length > 0 ? `${name} (has problems)` : name] as const,
  );
  return (
    <div class="row">
      <Select
        label="Workflow"
        value={draft.workflow || (value?.default ?? '')}
        options={options}
        onChange={(workflow) => change({ workflow })}
      />
      <IconButton
        icon="type-hierarchy-sub"
        label="Open the workflow canvas"
        onClick={() => act('command', 'openWorkflows')}
      />
    </div>
  );
}
