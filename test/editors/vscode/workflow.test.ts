import { type Chat, SLOW, startVsCode, type Window } from './code-server.ts';
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Locator } from 'playwright-core';
import { cliRunnerName } from '../../../server/core/workflow.ts';
import { call, gate, type ModelRequest } from '../../support/model-server.ts';
import type { Scratch } from '../../support/scratch.ts';
import { assertHas, test, until } from '../../support/test.ts';
import { storeLongSession } from './long-session.ts';
import { isolate } from './isolation.ts';

await isolate(import.meta.url);

const FILE = '.llma/workflows/mine.json';

test(
  'a workflow is edited and run; subagents; several folders; a long session',
  async () => {
    const window = await startVsCode({
      files: { 'a.txt': 'a\n', '../second/b.txt': 'Second folder\n' },
      config: (_, scratch) => ({
        chat: { summaryEnabled: false },
        workflow: { cliPaths: fakeClis(scratch) },
      }),
      prepare(scratch) {
        storeLongSession(scratch, 2000);
        // A repository's workspace file must not switch approvals off.
        const settings = { 'llmAssistant.agent.requireConfirmation': false };
        scratch.write('../both.code-workspace', {
          folders: [{ path: 'project' }, { path: 'second' }],
          settings,
        });
        return `workspace=${join(scratch.base, 'both.code-workspace')}`;
      },
    });
    const { code } = window;
    await code.notification('llma ignores llmAssistant.agent.requireConfirmation').waitFor();
    await code.command('Notifications: Clear All');
    await code.command('llma: Open Workflow Canvas');
    const canvas = await code.view('canvas');
    await signIn(canvas);
    await code.command('View: Toggle Panel Visibility');
    await editGraph(window, canvas);
    const chat = await runGraph(window, canvas);
    for (const scene of [subagents, secondFolder, longSession]) await scene(window, chat);
  },
  { timeoutMs: 2 * SLOW.timeoutMs },
);

/** Every CLI's path is set, so that none of the machine's own is started. */
function fakeClis(scratch: Scratch) {
  const codex = join(scratch.base, 'fake codex');
  const script =
    'case "$*" in login) touch "$0.in";; "login status") test -e "$0.in" || { echo "Not logged in"; exit 1; };; esac';
  writeFileSync(codex, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return {
    ...Object.fromEntries(cliRunnerName.options.map((name) => [name, join(scratch.base, 'absent')])),
    codex,
  };
}

async function signIn(canvas: Locator) {
  const check = canvas.getByRole('button', { name: 'Check sign-in' });
  const codex = canvas.locator('.runner', { hasText: 'Codex' });
  await check.click();
  await codex.getByRole('button', { name: 'Sign in' }).click();
  await until(
    'the sign-in',
    async () => {
      await check.click();
      return codex.getByText('Signed in').isVisible();
    },
    60_000,
  );
}

async function editGraph({ code, page, scratch }: Window, canvas: Locator) {
  const node = (id: string) => canvas.locator(`.node[data-id="${id}"]`);
  const saved = (what: string, holds: (nodes: Record<string, any>) => unknown) =>
    until(what, () =>
      holds(Object.fromEntries(JSON.parse(scratch.read(FILE)).nodes.map((found: any) => [found.id, found]))),
    );
  const centre = async (locator: Locator) => {
    const { x, y, width, height } = (await locator.boundingBox())!;
    return [x + width / 2, y + height / 2] as const;
  };
  const drag = async (from: readonly [number, number], to: readonly [number, number]) => {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 4 });
    await page.mouse.up();
  };
  await canvas.getByRole('button', { name: 'Clone' }).click();
  await code.enter('Clone quick-fix', 'mine');
  await canvas.getByText('Saved', { exact: true }).waitFor();

  await canvas.getByLabel('Command that prepares each worktree').fill('true');
  await canvas.getByRole('button', { name: 'Agent', exact: true }).click();
  await canvas.getByLabel('Instructions').fill('Write the docs.');
  await canvas.getByLabel('Runner', { exact: true }).selectOption('builtin');
  await saved(
    'the new agent',
    ({ agent }) => agent?.instructions === 'Write the docs.' && agent.runner === 'builtin',
  );
  await canvas.getByRole('checkbox', { name: 'approve-plan' }).uncheck();
  await node('agent').locator('.node-problem').waitFor();
  assert.ok(await canvas.getByRole('button', { name: 'Run…' }).isDisabled());
  await drag(await centre(node('approve-plan').locator('.port')), await centre(node('agent')));
  await node('agent').locator('.node-problem').waitFor({ state: 'hidden' });
  await saved('the connection', ({ agent }) => agent.needs.includes('approve-plan'));

  const [x, y] = await centre(node('plan'));
  await drag([x, y], [x + 60, y]);
  await saved('the move', (nodes) => nodes.plan.position?.x > nodes['approve-plan'].position?.x);
  await canvas.getByRole('button', { name: 'Command', exact: true }).click();
  await saved('the command', ({ command }) => command);
  await editRules(page, canvas, node, saved);
  await node('command').press('Delete');
  await saved('its removal', ({ command, review }) => !command && !review.needs.includes('command'));

  // With its setup command, the run would first ask for trust.
  const { setup, ...rest } = JSON.parse(scratch.read(FILE));
  assert.equal(setup, 'true');
  scratch.write(FILE, JSON.stringify(rest).replace('"id":"agent"', '"title":"Docs","id":"agent"'));
  await node('agent').getByText('Docs', { exact: true }).waitFor();
}

/** By keyboard alone. Typing in a closed list chooses from it. */
async function editRules(
  { keyboard }: Window['page'],
  canvas: Locator,
  node: (id: string) => Locator,
  saved: (what: string, holds: (nodes: Record<string, any>) => unknown) => Promise<unknown>,
) {
  const panel = canvas.getByLabel('Details');
  const hasFocus = (target: Locator) => target.evaluate((element) => element === document.activeElement);
  const fill = async (name: string, keys: string) => {
    const byRole = (role: 'button' | 'combobox' | 'textbox') => panel.getByRole(role, { name });
    const field = byRole('button').or(byRole('combobox')).or(byRole('textbox'));
    await field.waitFor();
    for (let tabs = 0; !(await hasFocus(field)); tabs++) {
      assert.ok(tabs < 20, `Tab does not reach "${name}".`);
      await keyboard.press('Tab');
    }
    await keyboard.type(keys);
  };
  const open = async (id: string) => {
    await node(id).press('Enter');
    await until('the panel', () => hasFocus(canvas.getByLabel('Title')));
  };
  const holds = (id: string, fields: object) =>
    saved(JSON.stringify(fields), (nodes) => isDeepStrictEqual(nodes[id], { ...nodes[id], ...fields }));

  await open('command');
  await fill('Command', 'npm test');
  await fill('An earlier node', 'code');
  await fill('Has the outcome', 'Any');
  await node('command').getByText('Has a condition on "code" with no outcome').waitFor();
  await fill('And its output contains', 'ready');
  await fill('A changed file matches', 'src/**\n\n*.{js,ts}');
  await fill('Try again', 'Twice');
  await fill('Send back to', 'code');
  await fill('Send back at most', '3');
  await holds('command', {
    when: { node: 'code', says: 'ready', changed: ['src/**', '*.{js,ts}'] },
    retries: 2,
    onFailure: { backTo: 'code', times: 3 },
  });
  await node('command').locator('.node-problem').waitFor({ state: 'hidden' });
  await node('command').getByRole('img', { name: 'Sends back to code' }).waitFor();
  await keyboard.press('Escape');
  assert.ok(await hasFocus(node('command')));

  await open('agent');
  await fill('Add a fallback', '\n');
  await fill('Fallback 1: runner', 'G');
  await fill('Add a fallback', '\n');
  await fill('Fallback 2: model', 'spare');
  await holds('agent', { fallback: [{ runner: 'gemini' }, { model: 'spare' }] });
  await canvas.getByRole('button', { name: 'Remove fallback 1' }).press('Enter');
  await holds('agent', { fallback: [{ model: 'spare' }] });
  assert.ok(await hasFocus(canvas.getByRole('button', { name: 'Add a fallback' })));
}

async function runGraph({ code, model, scratch }: Window, canvas: Locator) {
  const docs = gate();
  model.reply('Write two files.');
  model.fallback = async ({ body }: ModelRequest) => {
    const agent = /You are the agent \\"(\w+)/.exec(JSON.stringify(body))?.[1];
    if (!agent) return 'VERDICT: APPROVED';
    if (body.messages.at(-1).role !== 'tool')
      return call('write_file', { path: `${agent}.txt`, content: `${agent}\n` });
    return { text: [`Report of ${agent}.`, ...(agent === 'agent' ? [docs.opened] : [])] };
  };
  await canvas.getByRole('button', { name: 'Run…' }).click();
  const chat = await code.chat();
  await until('the choice', async () => (await chat.body.locator('select').inputValue()) === 'mine');
  await chat.send('Add two files');
  await canvas.locator('.node[data-id="approve-plan"].is-running').waitFor();
  await chat.body
    .locator('.prompt', { hasText: 'Write two files.' })
    .getByRole('button', { name: 'Approve' })
    .click();
  await canvas.locator('.node[data-id="code"].is-done').waitFor();
  await canvas.locator('.node[data-id="agent"].is-running').waitFor();
  await chat.shows('Report of agent');
  assertHas(model.sent, 'Write the docs.');
  docs.open();
  await chat.body.locator('.prompt .diff', { hasText: 'agent.txt' }).waitFor();
  assert.ok(!scratch.exists('code.txt'));
  await chat.button('Apply patch').click();
  await chat.finished();
  assert.deepEqual([scratch.read('code.txt'), scratch.read('agent.txt')], ['code\n', 'agent\n']);
  await canvas.locator('.node[data-id="approve-patch"].is-done').waitFor();
  return chat;
}

async function subagents({ model, scratch }: Window, chat: Chat) {
  const command = 'echo begun; until [ -e go ]; do sleep 0.05; done; echo ended';
  model.reply('Use a script.', call('run_terminal', { command }), 'Ran it.', 'Looks right.');
  await chat.send('Work in turn', 'Subagents');
  await chat.button('Allow once').click();
  assert.equal((await chat.lastTurn.getByLabel('Output so far').innerText()).trim(), 'begun');
  await chat.button('Orchestrator').click();
  const run = chat.body.locator('.orchestrator .run').first();
  const worker = (role: string) => run.locator('.worker', { hasText: role }).first();
  await run.getByText('@orchestrate:sequential · 1 of 3 done').waitFor();
  await worker('reviewer').getByText('Waiting').waitFor();
  await worker('coder').locator('> button', { hasText: 'Run echo begun' }).click();
  await worker('coder').getByLabel('Output so far').waitFor();
  scratch.write('go', '');
  await run.getByText('3 of 3 done').waitFor();
  await worker('coder').getByText('Ran it.').waitFor();
  assertHas(model.requests.at(-1)!.body.messages.at(-1).content, 'From the coder\n\nRan it.');
  await chat.button('Chat').click();
  await chat.finished();
  await chat.shows('Looks right.');

  model.fallback = 'My part is done.';
  await chat.body.getByLabel('Strategy').selectOption('parallel');
  await chat.send('Work together');
  await chat.finished();
  await chat.button('Orchestrator').click();
  await chat.shows(/@orchestrate:parallel · 3 of 3 done/);
}

async function secondFolder({ code, model, scratch }: Window, chat: Chat) {
  await code.open('b.txt');
  await code.command('llma: New Chat');
  await chat.body.locator('.top-bar').getByText('second').waitFor();
  model.reply(call('write_file', { path: 'here.txt', content: 'here' }), 'Written.');
  await chat.send('Write here', 'Agent');
  await chat.button('Allow once').click();
  await chat.finished();
  assert.equal(scratch.read('../second/here.txt'), 'here');

  await code.command('llma: New Chat with No Folder');
  await chat.body.locator('.top-bar').getByText('no folder').waitFor();
  model.reply(call('list_files'), 'Nothing here.');
  await chat.send('List');
  await chat.finished();
  assert.doesNotMatch(model.requests.at(-1)!.body.messages.at(-1).content, /[ab]\.txt/);
}

async function longSession({ model }: Window, chat: Chat) {
  await chat.button('Sessions').click();
  await chat.body.locator('.session-open', { hasText: 'Question 1' }).click();
  await chat.lastTurn.getByText('Question 1000').waitFor();
  const scroller = chat.body.getByRole('region', { name: 'Conversation' });
  const turns = chat.body.locator('.turn');
  const gapToEnd = () =>
    scroller.evaluate(({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight);
  await until('the end to be in view', async () => (await gapToEnd()) < 2);
  assert.equal(await turns.count(), 20);

  const rest = gate();
  model.reply({ text: ['Begun.', rest.opened, '\n\nMore.'.repeat(50)] });
  await chat.send('And now?', 'Ask');
  await chat.shows('Begun.');
  await scroller.evaluate((element) => element.scrollTo(0, 0));
  await until('earlier turns', async () => (await turns.count()) > 21);
  rest.open();
  await chat.finished();
  const topOf = (text: string) =>
    chat.body.getByText(text, { exact: true }).evaluate((element) => element.getBoundingClientRect().top);
  const top = await topOf('Question 981');
  assert.ok(top > 0 && top < 300, `The reader's place moved to ${top}.`);
  await chat.button('Go to the latest').click();
  await until('the end to be in view', async () => (await gapToEnd()) < 2);
}
