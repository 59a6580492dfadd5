import { type CliRunner, listAt, modelFlag, numberAt, type RunnerOutput, textAt, valueAt } from './runner.ts';

const STEP_NAMES: Record<string, string> = {
  command_execution: 'Run',
  file_change: 'Edit',
  mcp_tool_call: 'Call',
  web_search: 'Search',
};

export const codex: CliRunner = {
  title: 'Codex',
  program: 'codex',
  install: 'npm install -g @openai/codex',
  projectSettings: ['.codex'],
  invocation: ({ writes, model, prompt }) => ({
    args: [
      'exec',
      '--json',
      '--skip-git-repo-check',
      '--sandbox',
      writes ? 'workspace-write' : 'read-only',
      ...modelFlag(model),
      '-',
    ],
    input: prompt,
  }),
  read(event, output) {
    const type = textAt(event, 'type');
    if (type === 'item.started' || type === 'item.completed')
      readItem(valueAt(event, 'item'), type === 'item.completed', output);
    // An `error` event may be no more than a notice of reconnecting; `turn.completed` then clears it.
    else if (type === 'error' || type === 'turn.failed')
      output.failed(textAt(event, 'error', 'message') || textAt(event, 'message'));
    else if (type === 'turn.completed') {
      const tokens = (name: string): number => numberAt(event, 'usage', `${name}_tokens`);
      output.used({
        inputTokens: tokens('input'),
        cachedTokens: tokens('cached_input'),
        outputTokens: tokens('output'),
      });
      output.finished();
    }
  },
  loginArgs: ['login'],
  signIn: {
    args: ['login', 'status'],
    statusOf: ({ exitCode, output }) =>
      exitCode === 0 ? 'signed-in' : /not logged in/i.test(output) ? 'signed-out' : 'unconfirmed',
  },
};

function readItem(item: unknown, isComplete: boolean, output: RunnerOutput): void {
  const [id, type] = [textAt(item, 'id'), textAt(item, 'type')];
  if (isComplete && type === 'agent_message') output.text(`${textAt(item, 'text')}\n`);
  if (isComplete && type === 'reasoning') output.reasoning(`${textAt(item, 'text')}\n`);
  const name = STEP_NAMES[type];
  if (!name) return;
  const path = listAt(item, 'changes').map((change) => textAt(change, 'path'));
  output.stepBegan(id, name, {
    path,
    command: textAt(item, 'command'),
    query: textAt(item, 'query') || textAt(item, 'tool'),
  });
  const ok = !['failed', 'declined'].includes(textAt(item, 'status')) && numberAt(item, 'exit_code') === 0;
  if (isComplete) output.stepEnded(id, ok, textAt(item, 'aggregated_output'));
}
