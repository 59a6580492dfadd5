import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { LIMITS } from '../../../../server/core/limits.ts';
import { Graph, titleOf } from '../../../../server/workflow/graph.ts';
import type { RunnerName, Workflow, WorkflowNode } from '../../shared/protocol.ts';
import { Button, IconButton, Select } from '../components/controls.tsx';
import { times } from '../format.ts';
import { Field, RUNNERS, Section } from './fields.tsx';
import { type Condition, withCondition } from './graph-edits.ts';

const MOST = LIMITS.nodeRepeats.value;
const COUNTS = Array.from({ length: MOST }, (_, index) => [String(index + 1), times(index + 1)] as const);
const OUTCOMES = [
  ['', 'Any'],
  ['passed', 'Passed'],
  ['failed', 'Failed'],
  ['skipped', 'Skipped'],
] as const;

export interface RuleProps {
  node: WorkflowNode;
  workflow: Workflow;
  /** Changes to the same `field`, one after another, are one undo step. */
  set: (patch: Partial<WorkflowNode>, field?: string) => void;
}

export function ConditionRule({ node, workflow, set }: RuleProps): JSX.Element {
  const { when = {} } = node;
  const change = (part: Condition, field?: string): void => set({ when: withCondition(when, part) }, field);
  const watched = earlierNodes(workflow, node, when.node, ({ kind }) => kind !== 'plan-gate');
  return (
    <Section title="Run only if">
      <Field label="An earlier node">
        <Select
          label="An earlier node"
          value={when.node ?? ''}
          options={[['', 'None'], ...watched]}
          onChange={(id) => change({ node: id })}
        />
      </Field>
      {when.node !== undefined && (
        <div class="nested">
          <Field label="Has the outcome">
            <Select
              label="Has the outcome"
              value={when.is ?? ''}
              options={OUTCOMES}
              onChange={(is) => change({ is: is || undefined })}
            />
          </Field>
          <Field label="And its output contains">
            <input
              placeholder="Anything"
              value={when.says ?? ''}
              onInput={({ currentTarget }) => change({ says: currentTarget.value }, 'says')}
            />
          </Field>
        </div>
      )}
      <Field label={when.node === undefined ? 'A changed file matches' : 'And a changed file matches'}>
        <Globs globs={when.changed ?? []} onChange={(changed) => change({ changed }, 'changed')} />
      </Field>
    </Section>
  );
}

/** Keeps what is typed, empty lines included, for as long as it means the same globs. */
function Globs({ globs, onChange }: { globs: string[]; onChange: (globs: string[]) => void }): JSX.Element {
  const [typed, setTyped] = useState('');
  const globsIn = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);
  const saved = globs.join('\n');
  return (
    <textarea
      class="short"
      placeholder="One glob a line: src/**"
      spellcheck={false}
      value={globsIn(typed).join('\n') === saved ? typed : saved}
      onInput={({ currentTarget: { value } }) => {
        setTyped(value);
        onChange(globsIn(value));
      }}
    />
  );
}

export function FailureRules(props: RuleProps): JSX.Element {
  const { node, set } = props;
  const { kind } = node;
  return (
    <Section title="If it fails">
      <Field label={kind === 'reviewer' ? 'Try again after an error' : 'Try again'}>
        <Select
          label="Try again"
          value={String(node.retries ?? 0)}
          options={[['0', 'Never'], ...COUNTS]}
          onChange={(count) => set({ retries: Number(count) || undefined })}
        />
      </Field>
      {kind !== 'command' && <Fallbacks {...props} />}
      {(kind === 'command' || kind === 'reviewer') && <SendBack {...props} />}
      {kind === 'command' && (
        <label class="row">
          <input
            type="checkbox"
            checked={node.allowFailure ?? false}
            onChange={({ currentTarget }) => set({ allowFailure: currentTarget.checked || undefined })}
          />
          Let the run go on
        </label>
      )}
    </Section>
  );
}

function Fallbacks({ node: { fallback = [] }, set }: RuleProps): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  /** The button that was pressed may be gone, and the keyboard must not lose its place. */
  const toFocus = useRef('');
  useLayoutEffect(() => {
    if (toFocus.current)
      [...(list.current?.querySelectorAll<HTMLElement>(toFocus.current) ?? [])].at(-1)?.focus();
    toFocus.current = '';
  });
  const resize = (resized: typeof fallback, focus: string): void => {
    toFocus.current = focus;
    set({ fallback: resized.length > 0 ? resized : undefined });
  };
  const change = (at: number, part: (typeof fallback)[number], field?: string): void =>
    set({ fallback: fallback.map((other, index) => (index === at ? { ...other, ...part } : other)) }, field);
  return (
    <div class="field" ref={list}>
      {fallback.length > 0 && <span class="muted small">Then fall back to, in order</span>}
      {fallback.map(({ runner = '' as const, model = '' }, index) => (
        <div key={index} class="fallback">
          <Select<RunnerName | ''>
            label={`Fallback ${index + 1}: runner`}
            value={runner}
            options={[['', 'The same runner'], ...(Object.entries(RUNNERS) as [RunnerName, string][])]}
            onChange={(chosen) => change(index, { runner: chosen || undefined })}
          />
          <input
            aria-label={`Fallback ${index + 1}: model`}
            placeholder="Its default model"
            value={model}
            onInput={({ currentTarget }) =>
              change(index, { model: currentTarget.value || undefined }, `fallback ${index}`)
            }
          />
          <IconButton
            icon="close"
            label={`Remove fallback ${index + 1}`}
            onClick={() =>
              resize(
                fallback.filter((_, at) => at !== index),
                '.button',
              )
            }
          />
        </div>
      ))}
      {fallback.length < MOST && (
        <div class="buttons">
          <Button icon="add" onClick={() => resize([...fallback, {}], 'select')}>
            Add a fallback
          </Button>
        </div>
      )}
    </div>
  );
}

function SendBack({ node, workflow, set }: RuleProps): JSX.Element {
  const { onFailure } = node;
  const agents = earlierNodes(workflow, node, onFailure?.backTo, ({ kind }) => kind === 'agent');
  return (
    <>
      <Field label={node.kind === 'reviewer' ? 'Send requested changes back to' : 'Then send it back to'}>
        <Select
          label="Send back to"
          value={onFailure?.backTo ?? ''}
          options={[['', 'Nobody'], ...agents]}
          onChange={(backTo) => set({ onFailure: backTo ? { ...onFailure, backTo } : undefined })}
        />
      </Field>
      {onFailure && (
        <div class="nested">
          <Field label="At most">
            <Select
              label="Send back at most"
              value={String(onFailure.times ?? 1)}
              options={COUNTS}
              onChange={(count) => set({ onFailure: { ...onFailure, times: Number(count) } })}
            />
          </Field>
        </div>
      )}
    </>
  );
}

/** The nodes that a rule may name. The one that it does name is always listed, so that a wrong choice shows. */
function earlierNodes(
  workflow: Workflow,
  node: WorkflowNode,
  chosen: string | undefined,
  suits: (other: WorkflowNode) => boolean,
): (readonly [string, string])[] {
  const graph = new Graph(workflow);
  const offered = graph.before(node).filter((other) => other !== node && suits(other));
  const options = offered.map((other) => [other.id, titleOf(other)] as const);
  if (chosen === undefined || offered.some(({ id }) => id === chosen)) return options;
  return [...options, [chosen, graph.node(chosen)?.title || chosen]];
}
