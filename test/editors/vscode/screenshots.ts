// Makes the pictures in docs/images/ with real VS Code and a scripted model.
// With a folder as its argument, it puts a picture of every view there instead: in three themes, and in a narrow sidebar.
import { type Chat, SLOW, startVsCode, type Window } from './code-server.ts';
import { call, gate, type ModelRequest } from '../../support/model-server.ts';
import { test } from '../../support/test.ts';
import { shoot, widenSidebar } from './camera.ts';

const CART = `export interface Item {
  name: string;
  price: number;
  quantity: number;
}

export function total(items: Item[], discount = 0): number {
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.quantity;
  }
  const rebate = sum * discount;
  return sum - rebate;
}

`;
const CHECKOUT = `import { type Item, total } from './cart';

export function charge(items: Item[]) {
  console.time('total');
  return { amount: total(items) };
}
`;
const RECEIPT = `import * as cart from './cart';

export function footer(items: cart.Item[]) {
  return 'To pay: ' + cart.total(items);
}
`;
const TOTAL = `export function total(items: Item[], discount = 0): number {
  if (discount < 0 || discount > 1) {
    throw new RangeError('The discount must be from 0 to 1.');
  }
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.quantity;
  }
  const rebate = sum * discount;
  return Math.round((sum - rebate) * 100) / 100;
}
`;
const ANSWER = `\`total\` works in **floating point**, so \`0.1 + 0.2\` leaks into the result at \`src/cart.ts:13\`.

- Round once, at the end.
- Better still, keep prices in whole cents.

\`\`\`ts
const cents = Math.round(sum * 100);
return cents / 100;
\`\`\``;
const PLAN = `# Add coupon codes

1. Add \`src/coupons.ts\` with a table of codes.
2. Let \`total\` take a code.

- AC-1: A known code lowers the total
- AC-2: An unknown code is an error`;
const usage = (prompt_tokens: number, completion_tokens: number) => ({
  usage: { prompt_tokens, completion_tokens },
});

type Stage = Window & { shoot: (name: string) => Promise<unknown> };

test(
  'screenshots',
  async () => {
    const started = await startVsCode({
      files: {
        'src/cart.ts': CART,
        'src/checkout.ts': CHECKOUT,
        'src/receipt.ts': RECEIPT,
        'README.md': '# Shop\n',
      },
      settings: {
        'window.autoDetectColorScheme': true,
        'window.title': 'shop',
        'window.commandCenter': false,
        'editor.lightbulb.enabled': 'off',
      },
      config: (model) => ({
        ...model.settings({
          models: [{ name: 'demo-model', contextTokens: 32_768, pricing: { input: 0.3, output: 1.2 } }],
        }),
        autocomplete: { api: 'suffix', manualOnly: true, nextEdit: true },
      }),
    });
    const { code } = started;
    const stage = { ...started, shoot: (name: string) => shoot(started, name) };
    await code.open('src/cart.ts');
    const chat = await code.chat();
    await widenSidebar(stage);
    await stage.shoot('welcome');
    await asking(stage, chat);
    await inTheEditor(stage);
    await agent(stage, chat);
    await longTurn(stage, chat);
    await planAndReview(stage, chat);
    await workflow(stage, chat);
    await subagents(stage, chat);
    await lists(stage, chat);
  },
  { timeoutMs: 6 * SLOW.timeoutMs },
);

async function inTheEditor({ code, page, model, shoot }: Stage) {
  await code.open('src/cart.ts');
  await code.keys('Control+End');
  model.reply(
    'export function count(items: Item[]): number {\n  return items.reduce((sum, item) => sum + item.quantity, 0);\n}',
  );
  await code.command('Trigger Inline Suggestion');
  await page.locator('.ghost-text-decoration, .ghost-text').first().waitFor();
  await shoot('ghost-text');
  await code.keys('Escape');
  await code.command('Notifications: Clear All');
  await code.keys('ArrowUp', ...Array(8).fill('Shift+ArrowUp'), 'Control+I');
  model.reply(TOTAL);
  await code.instructionBox();
  await page.keyboard.type('Check the discount, and round to cents');
  await shoot('instruction');
  await code.keys('Enter');
  await page.getByRole('button', { name: 'Reject all' }).waitFor();
  await shoot('edit');
  await code.keys('Escape');
  await page.locator('.tab', { hasText: '(proposed)' }).waitFor({ state: 'hidden' });
  await code.editor.getByText('rebate').first().dblclick();
  await page.keyboard.type('saving');
  model.reply(({ body }) =>
    /```\n[^`]*```$/.exec(body.messages.at(-1).content)![0].replaceAll('rebate', 'saving'),
  );
  await code.command('llma: Predict the Next Edit');
  await shoot('next-edit');
  await code.command('File: Revert File');
  await page.locator('.tab.dirty').waitFor({ state: 'hidden' });
  await code.editor.getByText('total').first().dblclick();
  await page.keyboard.type('amountDue');
  await code.command('llma: Finish This Change');
  await code.changeOf(2);
  await shoot('changes');
  await code.command('llma: Close the List of Changes');
  await code.open('src/cart.ts');
  await code.command('File: Revert File');
}

async function asking({ model, shoot }: Stage, chat: Chat) {
  model.reply({ text: ANSWER, reasoning: 'The sum uses floats.', ...usage(1840, 96) });
  await chat.send('Why do some totals end in 0000004?');
  await chat.finished();
  await shoot('ask');
  await chat.box.pressSequentially('/');
  await chat.body.getByRole('listbox').waitFor();
  await shoot('completion');
  await chat.box.fill('');
}

async function agent({ code, model, shoot }: Stage, chat: Chat) {
  model.reply({ status: 401, body: { error: { message: 'Incorrect API key' } } });
  await chat.send('And in other currencies?');
  await chat.button('Continue').waitFor();
  await shoot('error');
  await code.open('src/cart.ts');
  await code.keys('Control+Home');
  model.reply(
    { ...call('search_files', { pattern: 'total\\(' }), ...usage(4100, 30) },
    { ...call('read_file', { path: 'src/cart.ts' }), ...usage(4300, 25) },
    {
      text: 'Only `total` does arithmetic, so one change is enough.',
      ...call('replace_in_file', {
        path: 'src/cart.ts',
        old_str: '  return sum - rebate;',
        new_str: '  const cents = (sum - rebate) * 100;\n  return Math.round(cents) / 100;',
      }),
      ...usage(5200, 80),
    },
    { ...call('run_terminal', { command: 'npm test' }), ...usage(5400, 20) },
    { text: 'Totals are now rounded to cents. I did not run the tests.', ...usage(27_500, 20) },
  );
  await code.command('llma: New Chat');
  await chat.send('Round totals to whole cents', 'Agent');
  await chat.button('Allow once').waitFor();
  await shoot('agent');
  await chat.button('Allow once').click();
  await chat.shows('Run this command');
  await shoot('command');
  await chat.button('Deny').click();
  await chat.finished();
  await shoot('agent-done');
  await chat.button('Undo').click();
  await chat.shows('Undone');
  await code.command('File: Save All Files');
}

async function longTurn({ code, model, scratch, shoot }: Stage, chat: Chat) {
  const held = gate();
  const tasks = ['Start the shop', 'Show the discount on the receipt', 'Check the page'];
  const items = tasks.map((text, index) => ({
    text,
    status: ['completed', 'in_progress', 'pending'][index],
  }));
  scratch.write('serve.sh', 'echo "Listening on port 3000"; echo "GET /cart 200"; sleep 3000');
  model.reply(
    call('run_terminal', { command: 'sh serve.sh', background: true }),
    call('update_todos', { items }),
    { text: ['The shop is up. Next is the receipt', held.opened, '.'] },
    'I will use a percentage.',
  );
  await code.command('llma: New Chat');
  await chat.send('Show the discount on the receipt', 'Agent');
  await chat.button('Allow once').click();
  await chat.shows('Next is the receipt');
  await chat.box.fill('Show it as a percentage');
  await chat.box.press('Enter');
  await chat.body.locator('.background .fold-summary').click();
  await shoot('dock');
  held.open();
  await chat.finished();
  await chat.button('Stop sh serve.sh').click();
}

async function planAndReview({ code, model, shoot }: Stage, chat: Chat) {
  model.reply(
    '```plan-questions\nWhere should the codes be kept?\n```',
    `\`\`\`plan\n${PLAN}\n\`\`\``,
    'A map from code to rate.',
    'I added the table.',
    'AC-1: PASS\nAC-2: PASS',
  );
  await code.command('llma: New Chat');
  await chat.send('Add coupon codes', 'Plan');
  await chat.body.getByLabel('Your answer').fill('In a table in the code');
  await shoot('question');
  await chat.button('Answer').click();
  await chat.button('Approve').waitFor();
  await shoot('plan');
  await chat.button('Approve').click();
  await chat.finished();
  const findings = [
    {
      line: 13,
      category: 'correctness',
      severity: 'error',
      message: 'Floating-point sums give totals such as 0.30000000000000004.',
      suggestion: 'Round to cents before returning.',
    },
    {
      line: 7,
      category: 'security',
      severity: 'warning',
      message: 'A discount above 1 makes the total negative.',
    },
  ];
  model.reply(JSON.stringify(findings));
  await code.command('llma: Review File or Selection');
  await chat.button('Open the report').click();
  await code.view('report');
  await shoot('review');
  await chat.button('Dismiss the review and its findings').click();
  await code.command('View: Close All Editors');
}

async function workflow({ code, model, shoot }: Stage, chat: Chat) {
  await code.command('llma: New Chat');
  await code.command('llma: Open Workflow Canvas');
  const canvas = await code.view('canvas');
  await canvas.getByLabel('Workflow', { exact: true }).selectOption('multi-branch');
  await canvas.getByRole('button', { name: 'Command', exact: true }).click();
  await canvas.locator('.node-problem').waitFor();
  await shoot('canvas-problem');
  const undo = canvas.getByRole('button', { name: 'Undo' });
  await canvas.getByPlaceholder('npm test').fill('npm test');
  await canvas.getByLabel('An earlier node', { exact: true }).selectOption('code');
  await canvas.getByLabel('Try again', { exact: true }).selectOption('1');
  await canvas.getByLabel('Send back to', { exact: true }).selectOption('code');
  await canvas.getByLabel('Let the run go on').scrollIntoViewIfNeeded();
  await shoot('canvas-rules');
  await canvas.getByLabel('Has the outcome', { exact: true }).selectOption('');
  await shoot('canvas-rule-problem');
  await canvas.locator('.node[data-id="code"]').click();
  for (let count = 0; count < 2; count++)
    await canvas.getByRole('button', { name: 'Add a fallback' }).click();
  await canvas.getByLabel('Fallback 1: runner').selectOption('claude');
  await shoot('canvas-fallbacks');
  while (await undo.isEnabled()) await undo.dispatchEvent('click');
  await canvas.getByText('Saved', { exact: true }).waitFor();
  await canvas.locator('.node[data-id="tests"]').click();
  await canvas.getByRole('button', { name: 'Run…' }).click();
  const hold = gate();
  model.reply(PLAN);
  model.fallback = ({ body }: ModelRequest) => {
    const agent = /You are the agent \\"(\w+)/.exec(JSON.stringify(body))?.[1];
    if (!agent) return 'The code and its tests agree with the plan.\n\nVERDICT: APPROVED';
    const path = agent === 'code' ? 'src/coupons.ts' : 'src/coupons.test.ts';
    if (body.messages.at(-1).role !== 'tool')
      return call('write_file', { path, content: "export const COUPONS = new Map([['SPRING', 0.1]]);\n" });
    return {
      text:
        agent === 'code'
          ? 'Added the table of codes.'
          : ['I covered known codes. Next, an unknown', hold.opened, ' one.'],
    };
  };
  await chat.body.getByLabel('Workflow', { exact: true }).last().waitFor();
  await chat.send('Add coupon codes, with tests');
  await chat.button('Approve').click();
  await canvas.locator('.node[data-id="code"].is-done').waitFor();
  await chat.shows('Next, an unknown');
  await shoot('workflow');
  await chat.button('Orchestrator').click();
  await chat.body.locator('.orchestrator .worker', { hasText: 'code' }).first().locator('> button').click();
  await canvas.locator('.board').click({ position: { x: 20, y: 200 } });
  await canvas.getByRole('button', { name: 'Check sign-in' }).click();
  await canvas.locator('.runner').first().waitFor();
  await shoot('orchestrator');
  await chat.button('Chat').click();
  hold.open();
  await chat.button('Apply patch').waitFor();
  await shoot('patch');
  await chat.button('Apply patch').click();
  await chat.finished();
}

async function subagents({ code, model, scratch, shoot }: Stage, chat: Chat) {
  const results = 'for n in $(seq 14); do echo "ok $n - totals are rounded"; done';
  scratch.write('test.sh', `${results}\nuntil [ -e ../go ]; do sleep 0.1; done\n`);
  model.reply(
    'Round once, in `total`.',
    call('run_terminal', { command: 'sh test.sh' }),
    'The tests pass.',
    'It does what was asked.',
  );
  await code.command('llma: New Chat');
  await chat.send('Check the rounding', 'Subagents');
  await chat.button('Allow once').click();
  await chat.shows('ok 14');
  await shoot('live-output');
  await chat.button('Orchestrator').click();
  await shoot('subagents');
  await chat.button('Chat').click();
  scratch.write('../go', '');
  await chat.finished();
  await shoot('subagents-done');
}

async function lists({ code, page, shoot }: Stage, chat: Chat) {
  await code.command('llma: Open Run History');
  await chat.button('Sessions').click();
  const first = chat.body.locator('.session').last();
  await first.hover();
  await first.getByRole('button', { name: 'Favourite' }).click();
  await chat.shows('Favourites');
  await shoot('sessions-history');
  await code.command('llma: Open Settings');
  await page.locator('.setting-item').first().waitFor();
  await shoot('settings');
  await code.keys('Escape');
  await code.command('llma: Get Started');
  await page.getByText('Choose a model').first().waitFor();
  await shoot('walkthrough');
}
