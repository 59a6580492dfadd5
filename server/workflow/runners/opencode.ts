import { type CliRunner, modelFlag, numberAt, textAt, valueAt } from './runner.ts';

export const opencode: CliRunner = {
  title: 'OpenCode',
  program: 'opencode',
  install: 'npm install -g opencode-ai',
  projectSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  invocation: ({ writes, model, prompt }) => ({
    args: ['run', '--format', 'json', ...modelFlag(model)],
    input: prompt,
    // Left to itself, it allows everything.
    variables: {
      OPENCODE_PERMISSION: JSON.stringify({
        edit: writes ? 'allow' : 'deny',
        bash: 'deny',
        webfetch: 'deny',
        external_directory: 'deny',
      }),
    },
  }),
  read(event, output) {
    const [type, part] = [textAt(event, 'type'), valueAt(event, 'part')];
    if (type === 'text') output.text(`${textAt(part, 'text')}\n`);
    else if (type === 'reasoning') output.reasoning(`${textAt(part, 'text')}\n`);
    else if (type === 'error')
      output.failed(textAt(event, 'error', 'data', 'message') || textAt(event, 'error', 'name'));
    else if (type === 'tool_use') {
      const [id, state] = [textAt(part, 'callID'), valueAt(part, 'state')];
      output.stepBegan(id, textAt(part, 'tool'), valueAt(state, 'input'));
      output.stepEnded(
        id,
        textAt(state, 'status') === 'completed',
        textAt(state, 'output') || textAt(state, 'error'),
      );
    } else if (type === 'step_finish') {
      const cachedTokens = numberAt(part, 'tokens', 'cache', 'read');
      const inputTokens = numberAt(part, 'tokens', 'input') + cachedTokens;
      output.used({ inputTokens, cachedTokens, outputTokens: numberAt(part, 'tokens', 'output') });
      // There is no event for the end of the run.
      if (textAt(part, 'reason') !== 'tool-calls') output.finished();
    }
  },
  loginArgs: ['auth', 'login'],
  signIn: {
    args: ['auth', 'list'],
    // With no credentials it may still have a local or a free provider.
    statusOf: ({ output }) =>
      /\b[1-9]\d* (credential|environment variable)/.test(output) ? 'signed-in' : 'unconfirmed',
  },
};
