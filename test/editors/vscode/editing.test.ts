import { addExtension, type Window, SLOW, startVsCode } from './code-server.ts';
import assert from 'node:assert/strict';
import { gate, type ModelRequest } from '../../support/model-server.ts';
import { assertHas, test, until } from '../../support/test.ts';
import { isolate } from './isolation.ts';

await isolate(import.meta.url);

const BEFORE = 'def f():\n    a("ж🙂")\n    b()\n    c()\n';
const AFTER = 'def f():\n    first("ж🙂")\n    b()\n    last()\n';
const USES = `def cost(item):\n    return priced\n${['a', 'b', 'c', 'd'].map((name) => `\nprint(cost(${name}))\n`).join('')}`;
const SHOP = {
  'a.py': 'def fee(): pass\n',
  'b.py': 'from a import fee\n',
  'c.py': 'import a\na.fee()\n',
  'd.py': 'from a import fee\nfee()\nhandler = globals()["fee"]\n',
};
const GHOST = '.ghost-text-decoration, .ghost-text';
const crlf = (text: string) => text.replaceAll('\n', '\r\n');

/** As on a busy machine, llma's first settings leave the editor later than the server waits for them. */
const SLOW_SETTINGS = `const { Socket } = require('net'), { write } = Socket.prototype;
Socket.prototype.write = function (data, ...rest) {
  if (!String(data).includes('"result":[{"providers"')) return write.call(this, data, ...rest);
  Socket.prototype.write = write;
  setTimeout(() => write.call(this, data, ...rest), 3000);
  return true;
};`;

// VS Code is slow to start, so one window serves several scenes.
test(
  'ghost text, next edit, Ctrl+I, review and finishing a change',
  async () => {
    const window = await startVsCode({
      files: {
        'ghost.py': 'total = \n',
        'next.py': USES,
        'edit.py': crlf(BEFORE),
        ...SHOP,
        'risky.py': 'def f(text):\n    return eval(text)\n',
      },
      config: () => ({ providers: {}, autocomplete: { api: 'suffix', nextEdit: true } }),
      settings: (model) => ({ 'llmAssistant.providers': model.settings().providers }),
      prepare: (_, extensions) =>
        addExtension(extensions, { publisher: 'test', name: 'slow' }, SLOW_SETTINGS),
    });
    await window.code.status.getByText('scripted').waitFor();
    await ghostText(window);
    await nextEdit(window);
    await offSwitch(window);
    await editByHunk(window);
    await editWholeAndReject(window);
    await editWhileTyping(window);
    await editUntitled(window);
    await review(window);
    await actionsAfterTyping(window);
    await finishChange(window);
    await instructionsAndLostProposals(window);
  },
  { timeoutMs: 3 * SLOW.timeoutMs },
);

async function ghostText({ code, page, model }: Window) {
  model.fallback = ({ path, body }: ModelRequest) =>
    path === '/v1/completions' ? 'total = sum(prices)'.slice(body.prompt.split('\n').at(-1).length) : '';
  await code.open('ghost.py');
  // VS Code sets up its inline suggestions some time after the editor takes keys.
  await until(
    'ghost text',
    async () => {
      await code.keys('End', 's');
      const appeared = page.locator(GHOST).first().waitFor({ timeout: 3000 });
      return appeared.then(
        () => true,
        () => code.keys('Backspace'),
      );
    },
    60_000,
  );
  await code.keys('Escape');
  await page.locator(GHOST).first().waitFor({ state: 'hidden' });
  await code.saved('ghost.py', 'total = s\n');
  await code.keys('Backspace', 's');
  await page.locator(GHOST).first().waitFor();
  await code.keys('Tab');
  await code.saved('ghost.py', 'total = sum(prices)\n');
}

/** The suggest list is open at the first Tab, and the other three come before their predictions. */
async function nextEdit({ code, page, model }: Window) {
  let held: Promise<unknown> | undefined;
  model.fallback = async ({ body }: ModelRequest) => {
    const excerpt = /```\n([^`]*)```$/.exec(body.messages?.at(-1).content ?? '')?.[1];
    if (excerpt) await held;
    return excerpt ? `\`\`\`\n${excerpt.replace('cost', 'price')}\`\`\`` : '';
  };
  await code.open('next.py');
  await code.keys(...Array(4).fill('ArrowRight'), ...Array(4).fill('Shift+ArrowRight'));
  await page.keyboard.type('price');
  const isHinted = () =>
    page.evaluate(() =>
      [...document.querySelectorAll('.view-line span')].some((span) =>
        getComputedStyle(span, '::after').content.includes('Tab to accept'),
      ),
    );
  // A suggest list that opens late asks for ghost text, which cancels the prediction.
  const retype = () => code.keys('Backspace', 'e');
  await until('the predicted edit', () => until('', isHinted, 20_000).catch(retype), 120_000);
  const pressed = gate();
  held = pressed.opened;
  await code.keys('Tab', 'Tab', 'Tab', 'Tab');
  pressed.open();
  await code.editor.getByText(/price\(d\)/).waitFor();
  await code.saved('next.py', USES.replaceAll('cost', 'price'));
}

async function offSwitch({ code }: Window) {
  assertHas(await code.status.innerText(), 'scripted');
  await code.status.click();
  await code.pick('Turn Suggestions Off');
  await code.status.locator('.codicon-circle-slash').waitFor();
  await until('the setting', () => code.userSettings['llmAssistant.autocomplete.enabled'] === false);
}

async function propose({ code, page, model }: Window, reply: string) {
  model.reply(reply);
  await code.keys('Control+A', 'Control+I');
  await code.instruct('rename the calls');
  await page.locator('.codelens-decoration').getByText('Refine…').waitFor();
}

function proposalClosed({ page }: Window) {
  return page.locator('.tab', { hasText: '(proposed)' }).waitFor({ state: 'hidden' });
}

async function editByHunk(window: Window) {
  const { code, page, model, scratch } = window;
  await code.open('edit.py');
  await propose(window, AFTER);
  assertHas(model.requests.at(-1)!.body.messages.at(-1).content, 'rename the calls');
  const lens = (name: string) => page.locator('.codelens-decoration').getByText(name, { exact: true });
  // `a` and `c` give way to `first` and `last`.
  await until(
    'the changed words',
    async () =>
      (await code.editor
        .locator('.view-overlays .cdr:not([style*="100%"])[class*="TextEditorDecorationType"]')
        .count()) === 4,
  );
  await lens('Reject').first().click();
  await lens('Accept all').waitFor({ state: 'hidden' });
  assert.equal(scratch.read('edit.py'), crlf(BEFORE));
  await lens('Accept').click();
  await code.saved('edit.py', crlf(BEFORE.replace('c()', 'last()')));
  await code.keys('Control+Z');
  await code.saved('edit.py', crlf(BEFORE));
}

async function editWholeAndReject(window: Window) {
  const { code, model } = window;
  await propose(window, AFTER);
  await code.keys('Escape');
  await code.saved('edit.py', crlf(BEFORE));

  await propose(window, AFTER);
  const refined = AFTER.replace('last', 'finish');
  model.reply(refined);
  await code.keys('Control+I');
  await code.instruct('call it finish');
  await code.editor.getByText('finish').waitFor();
  await until(
    'one proposal',
    async () => (await window.page.locator('.tab', { hasText: '(proposed)' }).count()) === 1,
  );
  await code.keys('Control+Enter');
  await code.saved('edit.py', crlf(refined));
  await code.keys('Control+Z');
  await code.saved('edit.py', crlf(BEFORE));
}

async function editWhileTyping({ code, page, model }: Window) {
  const reply = gate();
  const asked = model.requests.length;
  model.reply({ text: [reply.opened, '    first("ж🙂")\n'] });
  await code.keys('Control+Home', 'ArrowDown', 'Shift+ArrowDown', 'Control+I');
  await code.instruct('rename it');
  await until('the request', () => model.requests.length > asked);
  await page.locator('.monaco-editor.focused').first().waitFor();
  await code.keys('Control+End', '#');
  await page.locator('.tab.active.dirty').waitFor();
  reply.open();
  await until('the offer', async () => {
    await code.keys('x', 'Backspace');
    return code.notification('The edit is ready').isVisible();
  });
  await code.notification('The edit is ready').getByRole('button', { name: 'Show' }).click();
  await page.locator('.codelens-decoration').getByText('Accept', { exact: true }).click();
  await code.saved('edit.py', crlf(`${BEFORE.replace('a("', 'first("')}#`));
}

async function editUntitled(window: Window) {
  const { code, page } = window;
  await code.command('File: New Untitled Text File');
  await page.locator('.tab.active', { hasText: 'Untitled' }).waitFor();
  await page.keyboard.type('helo');
  await propose(window, 'hello there');
  await code.keys('Alt+Y');
  await proposalClosed(window);
  await code.editor.getByText(/^hello\sthere$/).waitFor();
}

async function review(window: Window) {
  const { code, page, model } = window;
  await code.open('risky.py');
  model.reply(
    JSON.stringify([{ line: 2, category: 'security', severity: 'error', message: 'eval is unsafe' }]),
  );
  await code.command('llma: Review File or Selection');
  const chat = await code.view('chat');
  await chat.getByText('1 finding: 1 error.').waitFor();
  await chat.getByRole('button', { name: 'Open the report' }).click();
  await (await code.view('report')).getByRole('link', { name: 'risky.py:2' }).click();
  await page.locator('.squiggly-error').waitFor();
  const fixed = 'def f(text):\n    return int(text)\n';
  model.reply(fixed);
  await code.command('Quick Fix');
  await page
    .locator('.action-widget .monaco-list-row.focused', { hasText: 'Fix "eval is unsafe"' })
    .waitFor();
  await code.keys('Enter');
  await page.locator('.codelens-decoration').getByText('Accept', { exact: true }).click();
  await code.saved('risky.py', fixed);
}

/** The server is still silent when VS Code's light bulb, 250 ms after a key, cancels the request. */
async function actionsAfterTyping({ code, page }: Window) {
  const server = code.serverPid();
  await code.keys('Control+End');
  process.kill(server, 'SIGSTOP');
  try {
    await code.keys('Space', 'Control+.');
    await page.waitForTimeout(1000);
  } finally {
    process.kill(server, 'SIGCONT');
  }
  await page.locator('.action-widget .monaco-list-row.focused', { hasText: 'llma: Edit…' }).waitFor();
  await code.keys('Enter');
  await code.instructionBox();
  await code.keys('Escape');
  await page.locator('.review-widget').waitFor({ state: 'hidden' });
}

async function finishChange({ code, page, scratch }: Window) {
  await code.open('a.py');
  await code.keys('Control+Home', 'Control+ArrowRight', 'Control+ArrowRight', 's');
  await page.locator('.tab.active.dirty', { hasText: 'a.py' }).waitFor();
  await code.command('llma: Finish This Change');
  await code.changeOf(3);
  await code.keys('Alt+N');
  await code.changeOf(2);
  await code.changeRow(/^d\.py$/).hover();
  await code
    .changeRow(/^d\.py$/)
    .getByRole('button', { name: /^Accept This File/ })
    .click();
  await code.changeOf(1);
  assert.deepEqual(
    ['b.py', 'c.py', 'd.py'].map((name) => scratch.read(name)),
    [SHOP['b.py'], SHOP['c.py'], 'from a import fees\nfees()\nhandler = globals()["fee"]\n'],
  );
  await code.keys('Control+Enter');
  await code.changeRow(/^c\.py\s*accepted/).waitFor();
  assert.equal(scratch.read('c.py'), 'import a\na.fees()\n');
  await code.changeRow('d.py:3').click();
  await page.locator('.statusbar').getByText('Ln 3, Col 1').waitFor();
  await code.command('llma: Close the List of Changes');
  await code.changeRow('d.py:3').waitFor({ state: 'hidden' });
}

async function instructionsAndLostProposals({ code, page, model }: Window) {
  const offer = (text: string) => page.locator('.suggest-widget.visible .monaco-list-row', { hasText: text });
  await code.open('risky.py');
  await code.keys('Control+A', 'Control+I');
  await code.instructionBox();
  await page.keyboard.type('never mind');
  await code.keys('Escape');
  await page.locator('.review-widget').waitFor({ state: 'hidden' });
  await code.editor.and(page.locator('.focused')).waitFor();
  await code.keys('Control+I');
  const box = await code.instructionBox();
  await code.keys('ArrowUp');
  await offer('call it finish').click();
  await page.keyboard.type(', as in @gho');
  await offer('ghost.py').and(page.locator('.focused')).waitFor();
  await code.keys('Enter');
  await box.getByText(/^call\sit\sfinish,\sas\sin\s@ghost\.py\s$/).waitFor();
  model.reply('def f(text):\n    return sum(text)\n');
  await code.keys('Enter');
  await page.locator('.codelens-decoration').getByText('Refine…').waitFor();
  assert.match(model.requests.at(-1)!.body.messages.at(-1).content, /total = sum\(prices\)/);
  await code.command('llma: Restart Server');
  await code.notification('The proposed edit of risky.py was not applied').waitFor();
}
