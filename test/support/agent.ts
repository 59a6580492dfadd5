import { readFileSync } from 'node:fs';
import { startEditor } from './fake-editor.ts';
import type { ModelRequest, ScriptedReply } from './model-server.ts';

/** Runs one agent turn in which the model makes `steps` and then ends. Approvals get `decisions`; by default, once. */
export async function agentTurn(
  steps: ScriptedReply[],
  options: Parameters<typeof startEditor>[0] & { decisions?: (string | object)[] } = {},
) {
  const started = await startEditor(options);
  started.editor.decide(...(options.decisions ?? ['once']));
  return { ...started, ...(await continueWith(started, steps)) };
}

export async function continueWith(
  { editor, model }: Awaited<ReturnType<typeof startEditor>>,
  steps: ScriptedReply[],
  sessionId?: string,
) {
  const seen = editor.received.length;
  model.reply(...steps, 'Done.');
  const turn = await editor.send('Do it', { mode: 'agent', sessionId });
  const since = (method: string) =>
    editor.received
      .slice(seen)
      .filter((message) => message.method === method)
      .map(({ params }) => params);
  const results = since('llma/event').flatMap(({ event }) => (event.type === 'tool-result' ? event : []));
  return {
    turn,
    results,
    texts: results.map(({ text }) => text) as string[],
    approvals: since('llma/approve'),
  };
}

export function toolNames({ body }: ModelRequest): string[] {
  return (body.tools ?? []).map((tool: any) => tool.function.name);
}

/** A zombie is dead too: a container may have nothing that reaps it. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
