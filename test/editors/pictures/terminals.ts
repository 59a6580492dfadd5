// `npm run pictures`: the manual's pictures, from the real editors and a scripted model.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../../support/model-server.ts';
import { startEmacs, startHelix, startPlugin } from '../../support/real-editors.ts';
import { REPOSITORY } from '../../support/scratch.ts';
import type { TerminalScreen } from '../../support/terminal-screen.ts';
import { test } from '../../support/test.ts';
import { screenSvg } from './screen-svg.ts';

const TOTAL = `def total(items):
    result = 0
    for item in items:
        result += item.price
    return result
`;
const files = { 'cart.py': `${TOTAL}\n\ndef average(items):\n    return total(items) / len(items)\n` };
const provider = { models: [{ name: 'coder', contextTokens: 32_768, pricing: { input: 0.3, output: 1.2 } }] };
const usage = { prompt_tokens: 1900, completion_tokens: 60 };
const TASK = 'average() crashes on an empty cart';
const agentSteps = () => [
  { ...call('read_file', { path: 'cart.py' }), usage },
  {
    ...call('replace_in_file', {
      path: 'cart.py',
      old_str: '    return total(items) /',
      new_str: '    if not items:\n        return 0\n    return total(items) /',
    }),
    text: 'It divides by `len(items)`, which is zero there.',
    usage,
  },
];

async function save(name: string, screen: TerminalScreen) {
  writeFileSync(
    join(REPOSITORY, `docs/images/${name}.svg`),
    screenSvg(await screen.text({ colours: true }), 120),
  );
}

test('Helix', async () => {
  const { screen, normal } = await startHelix({ files, provider, replies: agentSteps() });
  await screen.type(' lc');
  await screen.until(/type below/);
  await screen.type(`i/agent ${TASK}`);
  await screen.press('M-Enter');
  await screen.until(/see the chat page/);
  await normal();
  await screen.type(' a');
  await screen.until(/llma: Stop/);
  await save('helix', screen);
});

test('Neovim', async () => {
  const replies = ['def total(items):\n    return sum(item.price for item in items)\n', ...agentSteps()];
  const { screen, keys } = await startPlugin({
    files,
    provider,
    replies,
    init: 'vim.o.termguicolors = true',
  });
  await keys(`:1,5Llma edit use sum()\r`);
  await screen.until(/ga accept/);
  await keys(`:Llma agent ${TASK}\r`);
  await screen.until(/:Llma approve/);
  await save('neovim', screen);
});

test('Emacs', async () => {
  const { screen, choose } = await startEmacs({ files, provider, replies: agentSteps() });
  await choose('Chat');
  await screen.until(/chat\.md.*\[eglot:/);
  await screen.type(`\x181/agent ${TASK}\x03\x03`);
  await screen.until(/waiting for you/);
  await save('emacs', screen);
});
