import type { Environment } from '../config/environment.ts';

/** How a setup step talks to the user, in a terminal or in an editor. */
export interface SetupUi {
  say(line: string): void;
  /** Shows a unified diff. Without it, `say` does. */
  diff?(diff: string): void;
  confirm(question: string): Promise<boolean>;
  progress(label: string, totalBytes: number): Progress;
}

export interface Progress {
  update(doneBytes: number): void;
  end(): void;
}

export interface SetupContext {
  environment: Environment;
  ui: SetupUi;
  signal: AbortSignal;
}

/** For steps to which the user has agreed already: no further diff or question. */
export function agreed(ui: SetupUi): SetupUi {
  return { ...ui, diff: () => undefined, confirm: () => Promise.resolve(true) };
}
