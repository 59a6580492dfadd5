import { tryParseJson } from '../../core/json.ts';
import { type CliRunner, listAt, modelFlag, numberAt, type RunnerOutput, textAt, valueAt } from './runner.ts';

export const claude: CliRunner = {
  title: 'Claude Code',
  program: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  // `--setting-sources` and `--strict-mcp-config` keep them out.
  projectSettings: [],
  invocation: ({ writes, model, prompt }) => ({
    args: [
      '--print',
      '--output-format',
      'stream-json',
      '--verbose',
      '--include-partial-messages',
      '--setting-sources',
      'user',
      '--strict-mcp-config',
      '--permission-mode',
      writes ? 'acceptEdits' : 'dontAsk',
      '--tools',
      `Read,Grep,Glob${writes ? ',Edit,Write' : ''}`,
      ...modelFlag(model),
    ],
    input: prompt,
  }),
  read(event, output) {
    const type = textAt(event, 'type');
    if (type === 'result') return readResult(event, output);
    output.text(textAt(event, 'event', 'delta', 'text'));
    output.reasoning(textAt(event, 'event', 'delta', 'thinking'));
    for (const block of listAt(event, 'message', 'content')) {
      if (textAt(block, 'type') === 'tool_use')
        output.stepBegan(textAt(block, 'id'), textAt(block, 'name'), valueAt(block, 'input'));
      if (textAt(block, 'type') !== 'tool_result') continue;
      const text =
        textAt(block, 'content') ||
        listAt(block, 'content')
          .map((part) => textAt(part, 'text'))
          .join('');
      output.stepEnded(textAt(block, 'tool_use_id'), valueAt(block, 'is_error') !== true, text);
    }
  },
  loginArgs: ['auth', 'login'],
  signIn: {
    args: ['auth', 'status'],
    statusOf({ stdout }) {
      const loggedIn = valueAt(tryParseJson(stdout), 'loggedIn');
      return loggedIn === true ? 'signed-in' : loggedIn === false ? 'signed-out' : 'unconfirmed';
    },
  },
};

function readResult(event: unknown, output: RunnerOutput): void {
  const tokens = (name: string): number => numberAt(event, 'usage', `${name}_tokens`);
  output.used({
    inputTokens: tokens('input') + tokens('cache_read_input') + tokens('cache_creation_input'),
    cachedTokens: tokens('cache_read_input'),
    outputTokens: tokens('output'),
  });
  const [subtype, result] = [textAt(event, 'subtype'), textAt(event, 'result')];
  // "success" can come with an error.
  if (subtype === 'success' && valueAt(event, 'is_error') !== true) output.finished(result);
  else output.failed(result || subtype);
}
