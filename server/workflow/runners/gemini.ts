import { type CliRunner, modelFlag, numberAt, textAt, valueAt } from './runner.ts';

export const gemini: CliRunner = {
  title: 'Gemini CLI',
  program: 'gemini',
  install: 'npm install -g @google/gemini-cli',
  projectSettings: ['.gemini'],
  invocation: ({ writes, model, prompt }) => ({
    // Not `plan` for reading: headless, that mode ends by approving everything.
    args: [
      '--output-format',
      'stream-json',
      '--skip-trust',
      '--approval-mode',
      writes ? 'auto_edit' : 'default',
      ...modelFlag(model),
    ],
    input: prompt,
  }),
  read(event, output) {
    const [type, id] = [textAt(event, 'type'), textAt(event, 'tool_id')];
    const [succeeded, error] = [textAt(event, 'status') === 'success', textAt(event, 'error', 'message')];
    if (type === 'message' && textAt(event, 'role') === 'assistant') output.text(textAt(event, 'content'));
    else if (type === 'tool_use')
      output.stepBegan(id, textAt(event, 'tool_name'), valueAt(event, 'parameters'));
    else if (type === 'tool_result') output.stepEnded(id, succeeded, textAt(event, 'output') || error);
    else if (type === 'error' && textAt(event, 'severity') === 'error')
      output.failed(textAt(event, 'message'));
    else if (type === 'result') {
      const count = (name: string): number => numberAt(event, 'stats', name);
      output.used({
        inputTokens: count('input_tokens'),
        cachedTokens: count('cached'),
        outputTokens: count('output_tokens'),
      });
      if (succeeded) output.finished();
      else output.failed(error);
    }
  },
  loginArgs: [],
};
