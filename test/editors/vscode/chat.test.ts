import { type Chat, SLOW, startVsCode, type Window } from './code-server.ts';
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { serve } from '../../local/machine.ts';
import { call, gate } from '../../support/model-server.ts';
import { REPOSITORY } from '../../support/scratch.ts';
import { assertHas, assertLacks, test, until } from '../../support/test.ts';
import { isolate } from './isolation.ts';

await isolate(import.meta.url);

const PICTURE = readFileSync(join(REPOSITORY, 'clients/vscode/media/icon.png')).toString('base64');
const used = (prompt_tokens: number) => ({ usage: { prompt_tokens, completion_tokens: 0 } });

test(
  'chat, the agent, a plan, sessions and a crash',
  async () => {
    const window = await startVsCode({
      files: { 'a.py': 'x = 1\n', 'notes.txt': 'The needle is here.\n', 'broken.json': '{ "a": }\n' },
      config: (model) =>
        model.settings({
          supportsVision: true,
          models: [{ name: 'scripted', contextTokens: 100_000, pricing: { input: 1, output: 1 } }, 'other'],
        }),
    });
    await window.code.open('a.py');
    await window.code.keys('Control+Alt+L');
    const chat = await window.code.chat();
    for (const scene of [
      streaming,
      hostileText,
      attachments,
      stopAndRetry,
      refusedKey,
      steering,
      agentEdits,
      agentTools,
      dockAndFiles,
      plan,
      sessions,
      crash,
    ])
      await scene(window, chat);
  },
  { timeoutMs: 3 * SLOW.timeoutMs },
);

async function streaming({ code, page, model }: Window, chat: Chat) {
  const rest = gate();
  model.reply({ text: ['Use **this**:\n\n```python\nprint(', rest.opened, '"$x")\n```'], ...used(85_000) });
  await chat.box.fill('How do I print?');
  await chat.box.press('Enter');
  await chat.lastTurn.locator('.hljs-built_in', { hasText: 'print' }).waitFor();
  assert.equal(await chat.lastTurn.locator('strong').innerText(), 'this');
  rest.open();
  await chat.finished();
  await chat.shows('$0.0850');
  assert.equal((await chat.body.locator('.gauge.high').innerText()).trim(), '85%');
  assertHas(model.sent, 'x = 1');

  await chat.button('Copy the code').click();
  await until(
    'the clipboard',
    async () => (await page.evaluate(() => navigator.clipboard.readText())) === 'print("$x")',
  );
  await chat.button('Insert at the cursor').click();
  await code.editor.getByText('print').waitFor();
  await code.saved('a.py', 'print("$x")x = 1\n');
  model.reply('x = 1\nprint("$x")\n');
  await chat.button('Apply').click();
  await page.locator('.codelens-decoration').getByText('Refine…').waitFor();
  await code.keys('Control+Enter');
  await code.saved('a.py', 'x = 1\nprint("$x")\n');
  await code.command('llma: New Chat');
  await chat.shows('What shall we work on?');
}

async function hostileText({ code, model }: Window, chat: Chat) {
  const fetched: unknown[] = [];
  const origin = await serve(({ url }, response) => response.end(String(fetched.push(url))));
  const attacks = [
    `![leak](${origin}/image)`,
    `<img src="${origin}/tag" onerror="document.body.dataset.ran=1"><script>document.body.dataset.ran=1</script>`,
    `\`\`\`html\n</code><img src="${origin}/code">\n\`\`\``,
    '[run](command:workbench.action.closeAllEditors) [script](javascript:alert(1))',
  ];
  model.reply(attacks.join('\n\n'));
  await chat.send('Attack');
  await chat.finished();
  assert.equal(await chat.lastTurn.locator('img, script, a').count(), 0);
  await chat.lastTurn.getByRole('link', { name: 'run', exact: true }).click();
  await code.notification('There is no file command:').waitFor();
  // Should markup ever get through, the page's policy must stop it.
  const blocked = await chat.body.evaluate(
    (_, address) =>
      new Promise((resolve) => {
        document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
        new Image().src = address;
        setTimeout(resolve, 20_000);
      }),
    `${origin}/policy`,
  );
  assert.deepEqual([blocked, fetched, await chat.body.getAttribute('data-ran')], ['img-src', [], null]);
}

async function attachments({ code, model }: Window, chat: Chat) {
  await chat.box.pressSequentially('See @note');
  await chat.body.getByRole('option', { name: 'notes.txt' }).waitFor();
  await chat.box.press('Enter');
  assert.equal(await chat.box.inputValue(), 'See @notes.txt ');
  await chat.box.evaluate((area, base64) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(
      new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], 'shot.png', {
        type: 'image/png',
      }),
    );
    area.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
  }, PICTURE);
  await chat.button('Remove shot.png').waitFor();
  await chat.button('scripted').click();
  await code.pick('other');
  await chat.button('other').waitFor();
  await code.open('a.py');
  await code.keys('Control+Home', 'Shift+ArrowDown');
  await code.command('llma: Add Selection to Chat');
  await until('the mention', async () => (await chat.box.inputValue()) === 'See @notes.txt @a.py:1-1 ');
  model.reply('Seen.');
  await chat.box.press('Enter');
  await chat.shows('Seen.');
  const { body } = model.requests.at(-1)!;
  assert.equal(body.model, 'other');
  for (const part of ['The needle is here.', PICTURE, 'a.py:1-1'])
    assert.ok(JSON.stringify(body).includes(part), part.slice(0, 20));
}

async function stopAndRetry({ model }: Window, chat: Chat) {
  model.reply({ text: 'This never ends', hang: true });
  await chat.button('Explain').click();
  await chat.shows('This never ends');
  await chat.button('Stop').click();
  await chat.shows('Stopped.');
  await until('the request to end', () => model.requests.at(-1)!.aborted);
  model.reply({ status: 400, body: { error: { message: 'Bad luck' } } }, 'Third time lucky.');
  await chat.button('Answer again').click();
  await chat.shows(/Bad luck/);
  await chat.button('Continue').click();
  await chat.shows('Third time lucky.');
  assert.equal(await chat.body.getByText('This never ends').count(), 0);
  model.reply('Reworded.');
  await chat.lastTurn.getByRole('button', { name: 'Edit and send again' }).click();
  await chat.body.getByLabel('Edit the message').fill('In other words');
  await chat.button('Send again').click();
  await chat.shows('Reworded.');
  assertLacks(JSON.stringify(model.requests.at(-1)!.body), 'Third time lucky');
}

async function refusedKey({ code, model }: Window, chat: Chat) {
  model.reply({ status: 401 }, 'Welcome back.');
  await chat.send('Let me in');
  await chat.shows('refused the API key (HTTP 401).');
  await chat.button('Enter the key').click();
  await code.enter('API key for test', 'sk-another-0123456789');
  await chat.shows('Welcome back.');
  await chat.finished();
  assert.equal(model.requests.at(-1)!.headers.authorization, 'Bearer sk-another-0123456789');
}

async function steering({ model }: Window, chat: Chat) {
  const held = gate();
  model.reply({ text: ['Thinking it over', held.opened] }, 'En français.');
  await chat.send('Slowly now');
  await chat.shows('Thinking it over');
  for (const text of ['In French', 'In Greek']) {
    await chat.box.fill(text);
    await chat.box.press('Enter');
    await chat.body.locator('.queued', { hasText: text }).waitFor();
  }
  await chat.button('Take it back').last().click();
  await until('the draft', async () => (await chat.box.inputValue()) === 'In Greek');
  held.open();
  await chat.shows('En français.');
  await chat.finished();
  assert.equal(model.requests.at(-1)!.body.messages.at(-1).content, 'In French');
}

async function agentEdits({ code, page, model, scratch }: Window, chat: Chat) {
  await code.command('llma: New Chat');
  await chat.shows('What shall we work on?');
  const edit = (path: string, old_str: string, new_str: string) =>
    call('replace_in_file', { path, old_str, new_str });
  model.reply(edit('a.py', 'x = 1', 'x = 2'), edit('notes.txt', 'needle', 'pin'), 'Changed one.');
  await chat.send('Change both', 'Agent');
  assertHas(await chat.body.locator('.prompt .diff-line.added').innerText(), 'x = 2');
  await chat.button('Open in the diff editor').click();
  await page
    .locator('.monaco-diff-editor .editor.modified')
    .getByText(/x\s=\s2/)
    .waitFor();
  await chat.button('Allow once').click();
  await chat.body.locator('.prompt', { hasText: 'notes.txt' }).getByLabel('Feedback').fill('Leave the notes');
  await chat.button('Deny').click();
  await chat.finished();
  await chat.shows('2 steps, 1 denied');
  await chat.shows('1 file changed; no check ran');
  assertHas(model.requests.at(-1)!.body.messages.at(-1).content, 'Leave the notes');
  assert.equal(scratch.read('notes.txt'), 'The needle is here.\n');
  await code.open('a.py');
  await code.saved('a.py', 'x = 2\nprint("$x")\n');
  await chat.button('Show the changes').click();
  await code.changeOf(1);
  // A notification that is still up takes an Escape before the diff does.
  await until('the list to close', async () => {
    await code.keys('Escape');
    return !(await code.changeRow('a.py').isVisible());
  });
  await chat.button('Undo').click();
  await chat.button('Redo').click();
  await chat.button('Undo').click();
  await chat.button('Redo').waitFor();
  await code.open('a.py');
  await code.saved('a.py', 'x = 1\nprint("$x")\n');
}

/** The bundled ripgrep and grammars, another extension's diagnostics, saving before a command, and a question. */
async function agentTools({ code, page, model }: Window, chat: Chat) {
  await code.open('broken.json');
  await page.locator('.squiggly-error').waitFor();
  model.reply(
    call('search_files', { pattern: 'needle' }),
    call('get_diagnostics'),
    call('write_file', { path: 'broken.json', content: '{ "a": "mended" }\n' }),
    call('write_file', { path: 'b.js', content: 'f((1);\n' }),
    call('run_terminal', { command: 'cat broken.json; echo "electron=[$ELECTRON_RUN_AS_NODE]"' }),
    call('ask_user', { question: 'Which colour?', options: ['Red', 'Green'] }),
    'All done.',
  );
  await chat.send('Look around');
  await chat.button('Always').click();
  await chat.shows('Run this command');
  await chat.button('Allow once').click();
  await chat.button('Green').click();
  await chat.shows('All done.');
  const results = model.requests
    .at(-1)!
    .body.messages.filter(({ role }: any) => role === 'tool')
    .slice(-6);
  const expected = [
    /notes\.txt/,
    /broken\.json.*Value expected[\s\S]*broken\.json:1: syntax error/,
    /Done/,
    /b\.js:1: syntax error/,
    /mended[\s\S]*electron=\[\]/,
    /Green/,
  ];
  expected.forEach((pattern, index) => assertHas(results[index].content, pattern));
}

/** To-dos and a background command stay in view, and a turn's files are decided one by one. */
async function dockAndFiles({ code, model, scratch }: Window, chat: Chat) {
  const held = gate();
  const items = [
    { text: 'Start the server', status: 'completed' },
    { text: 'Write both files', status: 'in_progress' },
  ];
  model.reply(
    call('run_terminal', { command: 'echo listening; sleep 600', background: true }),
    call('update_todos', { items }),
    { text: [held.opened], ...call('write_file', { path: 'one.txt', content: 'one\n' }) },
    call('write_file', { path: 'two.txt', content: 'two\n' }),
    'Wrote both.',
  );
  await chat.send('Serve and write');
  await chat.button('Allow once').press('Enter');
  await chat.box.and(chat.body.locator(':focus')).waitFor();
  const dock = chat.body.locator('.dock');
  await dock.getByText('To-dos: 1 of 2').waitFor();
  held.open();
  await chat.finished();
  await dock.locator('.background .fold-summary', { hasText: 'running' }).click();
  await dock.getByLabel('Output so far').getByText('listening').waitFor();
  await chat.button('Stop echo listening; sleep 600').click();
  await dock.getByText('It was stopped.').waitFor();

  await chat.lastTurn.getByRole('button', { name: 'Show the changes' }).click();
  await code.changeOf(2);
  await code.keys('Alt+N');
  await code.changeOf(1);
  await code.keys('Alt+Y');
  await code.changeRow('two.txt').waitFor({ state: 'hidden' });
  assert.deepEqual([scratch.exists('one.txt'), scratch.exists('two.txt')], [false, true]);
  await chat.button('Redo one.txt').click();
  await chat.button('Undo one.txt').waitFor();
  assert.equal(scratch.read('one.txt'), 'one\n');
}

async function plan({ code, model, scratch }: Window, chat: Chat) {
  await code.command('llma: New Chat');
  await chat.shows('What shall we work on?');
  const planned = (title: string) => `\`\`\`plan\n# ${title}\n- AC-1: hello.txt exists\n\`\`\``;
  model.reply(
    planned('Long greeting'),
    planned('Short greeting'),
    'Design',
    call('write_file', { path: 'hello.txt', content: 'hi' }),
    'Wrote it',
    'AC-1: PASS',
  );
  await chat.send('Greet the user', 'Plan');
  await chat.body.locator('.prompt', { hasText: 'Long greeting' }).getByLabel('Feedback').fill('Shorter');
  await chat.button('Revise').click();
  await chat.body
    .locator('.prompt', { hasText: 'Short greeting' })
    .getByRole('button', { name: 'Approve' })
    .click();
  await chat.shows('1 of 1 acceptance criteria are met.');
  assert.equal(scratch.read('hello.txt'), 'hi');
  await chat.button('Orchestrator').click();
  await chat.shows('3 of 3 done');
  await chat.body.locator('.orchestrator').getByRole('button', { name: /coder/i }).click();
  await chat.shows('Wrote it');
}

async function sessions({ code, page, scratch }: Window, chat: Chat) {
  await chat.button('Sessions').click();
  const rows = chat.body.locator('.session');
  const countIs = (count: number) => until(`${count} sessions`, async () => (await rows.count()) === count);
  const use = async (title: string, name: string) => {
    const row = rows.filter({ hasText: title }).first();
    await row.hover();
    await row.getByRole('button', { name, exact: true }).click();
  };
  await countIs(4);
  await use('How do I print?', 'Rename');
  await chat.body.getByLabel('Title').fill('Printing');
  await chat.body.getByLabel('Title').press('Enter');
  await use('Printing', 'Favourite');
  await chat.body.getByRole('region', { name: 'Favourites' }).getByText('Printing').waitFor();
  await use('Printing', 'Share: copy as Markdown');
  await until('the clipboard', async () =>
    /^# Printing[\s\S]*Use \*\*this\*\*/.test(await page.evaluate(() => navigator.clipboard.readText())),
  );
  await use('Printing', 'Export');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: '..' }).first().waitFor();
  const exported = await page.locator('.quick-input-box input').inputValue();
  await code.keys('Enter');
  await page.locator('.tab.active', { hasText: basename(exported) }).waitFor();
  assertHas(scratch.read(basename(exported)), '# Printing');
  await use('Attack', 'Delete');
  await code.confirm('Delete');
  await countIs(3);
  await chat.body.getByLabel('Search sessions').fill('around');
  await countIs(1);
  await rows.locator('.session-open').click();
  await chat.shows('Changed one.');
  await chat.shows('Undone');
  await code.command('llma: Fork Session');
  await chat.body.getByRole('heading', { name: /Change both \(/ }).waitFor();
}

async function crash({ code, page, model }: Window, before: Chat) {
  model.reply({ text: 'Half an answer', hang: true }, 'A whole answer.');
  await before.send('One more', 'Ask');
  await before.shows('Half an answer');
  process.kill(code.serverPid(), 'SIGKILL');
  await before.button('Continue').click();
  await before.shows('A whole answer.');
  await before.finished();

  await page.reload();
  await code.ready();
  const chat = await code.chat();
  for (const text of ['Changed one.', 'A whole answer.']) await chat.shows(text);
  await code.command('llma: Open Run History');
  await (await code.view('history')).getByRole('button', { name: 'Greet the user' }).click();
  await chat.shows('Plan approved');
  await code.command('llma: Delete All Sessions');
  await code.confirm('Delete All');
  await chat.shows('What shall we work on?');
  await chat.button('Sessions').click();
  await chat.shows('No sessions yet');
}
