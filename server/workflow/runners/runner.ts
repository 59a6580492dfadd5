import { isRecord } from '../../core/json.ts';
import type { Usage } from '../../core/usage.ts';
import type { RunnerState } from '../../core/workflow.ts';
import type { RunResult } from '../../process/run.ts';

/** What llma knows of one agent CLI. It never touches the CLI's sign-in data. */
export interface CliRunner {
  title: string;
  program: string;
  /** How to get it. */
  install: string;
  /** Files in a repository through which the CLI would start programs or widen its own rights. */
  projectSettings: string[];
  invocation(request: { writes: boolean; model?: string; prompt: string }): Invocation;
  /** Takes one line of its output, as JSON. Unknown events are passed over. */
  read(event: unknown, output: RunnerOutput): void;
  loginArgs: string[];
  /** Absent when the CLI cannot be asked. */
  signIn?: { args: string[]; statusOf(result: RunResult): RunnerState['status'] };
}

export interface Invocation {
  args: string[];
  input: string;
  variables?: Record<string, string>;
}

export interface RunnerOutput {
  text(piece: string): void;
  reasoning(piece: string): void;
  stepBegan(id: string, name: string, input: unknown): void;
  stepEnded(id: string, ok: boolean, text: string): void;
  used(usage: Usage): void;
  /** With no `answer`, the text since the last step is the answer. */
  finished(answer?: string): void;
  failed(message: string): void;
}

export function valueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce((at, key) => (isRecord(at) ? at[key] : undefined), value);
}

export function textAt(value: unknown, ...path: string[]): string {
  const found = valueAt(value, ...path);
  return typeof found === 'string' ? found : '';
}

export function numberAt(value: unknown, ...path: string[]): number {
  const found = valueAt(value, ...path);
  return typeof found === 'number' ? found : 0;
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** One argument, so that a model's name can never be read as a flag. */
export function modelFlag(model: string | undefined): string[] {
  return model ? [`--model=${model}`] : [];
}
