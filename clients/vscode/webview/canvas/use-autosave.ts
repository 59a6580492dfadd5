import { useEffect, useRef, useState } from 'preact/hooks';
import type { Result, Workflow } from '../../shared/protocol.ts';
import { request } from '../bridge.ts';

const SAVE_AFTER_MS = 400;

export type Entry = Result<'llma/workflow/save'>;

interface Steps {
  past: Workflow[];
  now: Workflow;
  future: Workflow[];
  gesture: string;
}

export interface Editing {
  workflow: Workflow;
  problems: Entry['problems'];
  saving: boolean;
  error?: string;
  /** Changes with the same `gesture`, one after another, are one undo step. */
  change: (workflow: Workflow, gesture?: string) => void;
  undo?: () => void;
  redo?: () => void;
  /** Resolves once nothing is left to save. */
  flush: () => Promise<void>;
}

/** Edits one workflow. A change to its file is taken over, unless there are edits here that are not saved yet. */
export function useAutosave(
  entry: Entry & { workflow: Workflow },
  folder: string,
  onSaved: () => void,
): Editing {
  const [steps, setSteps] = useState<Steps>({ past: [], now: entry.workflow, future: [], gesture: '' });
  const [saved, setSaved] = useState<Pick<Editing, 'problems' | 'saving' | 'error'>>({
    problems: entry.problems,
    saving: false,
  });
  const work = useRef({
    unsaved: undefined as Workflow | undefined,
    timer: 0,
    queue: Promise.resolve(),
  }).current;
  const save = async (): Promise<void> => {
    const workflow = work.unsaved;
    if (!workflow) return;
    const { problems } = await request('llma/workflow/save', { folder, name: entry.name, workflow });
    if (work.unsaved !== workflow) return;
    work.unsaved = undefined;
    setSaved({ problems, saving: false });
    onSaved();
  };
  const flush = (): Promise<void> => {
    clearTimeout(work.timer);
    work.queue = work.queue
      .then(save)
      .catch((error: Error) => setSaved((last) => ({ ...last, saving: false, error: error.message })));
    return work.queue;
  };
  const go = (next: Steps): void => {
    setSteps(next);
    setSaved(({ problems }) => ({ problems, saving: true }));
    work.unsaved = next.now;
    clearTimeout(work.timer);
    work.timer = window.setTimeout(() => void flush(), SAVE_AFTER_MS);
  };
  useEffect(() => () => void flush(), []);
  useEffect(() => {
    if (work.unsaved) return;
    setSteps((last) => ({ ...last, now: entry.workflow }));
    setSaved({ problems: entry.problems, saving: false });
  }, [entry]);
  return { ...saved, workflow: steps.now, flush, ...movesFrom(steps, go) };
}

function movesFrom(steps: Steps, go: (next: Steps) => void): Pick<Editing, 'change' | 'undo' | 'redo'> {
  const { past, now, future } = steps;
  const [before, after] = [past.at(-1), future[0]];
  return {
    change: (workflow, gesture = '') =>
      go({
        past: gesture && gesture === steps.gesture ? past : [...past, now],
        now: workflow,
        future: [],
        gesture,
      }),
    undo:
      before && (() => go({ past: past.slice(0, -1), now: before, future: [now, ...future], gesture: '' })),
    redo: after && (() => go({ past: [...past, now], now: after, future: future.slice(1), gesture: '' })),
  };
}
