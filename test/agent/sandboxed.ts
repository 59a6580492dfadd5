// Runs commands in the sandbox as an agent would, on a machine whose secrets are all "hunter2".
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { which } from '../../server/process/which.ts';
import { call, ModelServer } from '../support/model-server.ts';
import type { Scratch } from '../support/scratch.ts';
import { hasSandbox } from '../support/steps.ts';
import { assertLacks } from '../support/test.ts';

export const has = (...programs: string[]) =>
  hasSandbox && programs.every((program) => which(program, process.env));

export function writeAll(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** What the model is told of each command, under `llma agent --yes`. */
export async function sandboxed(scratch: Scratch, ...commands: string[]): Promise<string[]> {
  const calls = commands.map((command) => call('run_terminal', { command, timeout: 400 }));
  const model = await ModelServer.start(...calls, 'Done.');
  model.fallback = 'Done.';
  scratch.configure({ ...model.settings(), agent: { strategy: 'free' } });
  const { stdout } = await scratch.llma(['agent', '--yes', '--json', 'Run the tests']);
  assertLacks(model.sent, 'hunter2');
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return events.filter(({ type }) => type === 'tool-result').map(({ text }) => text);
}
