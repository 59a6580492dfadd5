import { type CliRunner, modelFlag, numberAt, type RunnerOutput, textAt, valueAt } from './runner.ts';

const READ_ONLY = { permissions: { deny: ['write_file(*)', 'command(*)', 'mcp(*)'] } };

export const antigravity: CliRunner = {
  title: 'Antigravity',
  program: 'agy',
  install: "Google's Antigravity CLI, 1.1.15 or later",
  projectSettings: ['.gemini', '.agents/hooks.json', '.agents/mcp_config.json'],
  invocation: ({ writes, model, prompt }) => ({
    args: [
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      ...(writes ? ['--mode', 'accept-edits'] : ['--mode', 'plan', '--settings', JSON.stringify(READ_ONLY)]),
      ...modelFlag(model),
    ],
    input: `${JSON.stringify({ event: 'user', message: { content: prompt } })}\n`,
  }),
  read(event, output) {
    const kind = textAt(event, 'event');
    if (kind === 'step_update') readStep(valueAt(event, kind), output);
    if (kind !== 'result') return;
    const result = valueAt(event, kind);
    const tokens = (name: string): number => numberAt(result, 'usage', `${name}_tokens`);
    output.used({
      inputTokens: tokens('input'),
      cachedTokens: tokens('cache_read'),
      outputTokens: tokens('output'),
    });
    if (textAt(result, 'status') === 'SUCCESS') output.finished(textAt(result, 'response'));
    else
      output.failed(
        textAt(result, 'error') || textAt(result, 'error', 'message') || textAt(result, 'status'),
      );
  },
  loginArgs: [],
  signIn: {
    args: ['models'],
    statusOf: ({ exitCode, output }) =>
      /(sign|log) ?in|authenticat/i.test(output)
        ? 'signed-out'
        : exitCode === 0
          ? 'signed-in'
          : 'unconfirmed',
  },
};

function readStep(step: unknown, output: RunnerOutput): void {
  const type = textAt(step, 'step_type');
  if (type === 'agent_response') output.text(textAt(step, 'text_delta'));
  if (type !== 'tool') return;
  const name = textAt(step, 'tool_name');
  const id = `${name}-${numberAt(step, 'step_index')}`;
  output.stepBegan(id, name, valueAt(step, 'tool_info', 'parameters'));
  const state = textAt(step, 'state');
  if (state === 'DONE' || state === 'ERROR')
    output.stepEnded(id, state === 'DONE', textAt(step, 'tool_info', 'output'));
}
