import assert from 'node:assert/strict';
import { appendFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { itemsOf, promptIdOf } from '../../server/core/view-items.ts';
import { type ChatWindow, chatCase } from '../support/chat-case.ts';
import { call } from '../support/model-server.ts';
import { until } from '../support/test.ts';

const WRITE = call('write_file', { path: 'a', content: 'a' });

/** Starts the agent in a terminal, and opens its session in the window. */
async function startInTerminal(chat: ChatWindow) {
  const terminal = chat.scratch.spawn(['agent', 'Work']);
  const [{ sessionId }] = (await until('its session', async () => {
    const sessions = await chat.panel.chat.sessions.list({});
    return sessions.length > 0 && sessions;
  })) as any;
  await chat.type(`/session ${sessionId}`);
  return terminal;
}

chatCase(
  "a terminal's turn is watched, steered and answered from a window",
  { replies: [WRITE, 'Done'] },
  async (chat) => {
    const { exited } = await startInTerminal(chat);
    await chat.asked();
    await chat.type('Be brief');
    assert.equal(await chat.answer('once'), true);
    assert.equal(await exited, 0);
    await chat.untilShown('turn done');
    assert.deepEqual(chat.shown, [
      'turn done',
      'message Work',
      'step done',
      'approval once',
      'message Be brief',
      'text Done',
    ]);
    assert.match(chat.sent().at(-1)!, /Be brief$/);
  },
);

chatCase(
  "a terminal's turn is stopped from a window",
  { replies: [{ text: 'Wor', hang: true }] },
  async (chat) => {
    const { exited } = await startInTerminal(chat);
    await chat.untilShown('text Wor');
    await chat.type('/stop');
    assert.notEqual(await exited, 0);
    await chat.untilShown('turn cancelled');
  },
);

chatCase(
  'the first answer wins, and the prompts of the others close',
  { replies: [WRITE, 'Done'] },
  async (chat) => {
    await chat.type('Work');
    const other = await chat.another();
    const prompts: AbortSignal[] = [];
    const approve = (_: unknown, signal: AbortSignal) => new Promise<undefined>(() => prompts.push(signal));
    const unsubscribe = other.session.subscribe({ onChange() {}, prompter: { approve, ask: approve } });
    const id = promptIdOf(await other.asked());
    await until('the prompt to show', () => prompts[0]);
    const answers = await Promise.all(
      [chat, other].map(({ panel, session }, index) =>
        panel.chat.answer(session.id, { id, decision: index ? 'once' : 'deny' }),
      ),
    );
    await chat.panel.turn;
    assert.equal(answers.filter(Boolean).length, 1);
    assert.equal(chat.scratch.exists('a'), answers[1]);
    await until('the prompt to close', () => prompts[0].aborted);
    unsubscribe();
  },
);

chatCase(
  'when the process dies at a question, nothing is denied, and Continue asks again for free',
  { replies: [WRITE, 'Done'] },
  async (chat) => {
    const { child } = await startInTerminal(chat);
    await chat.asked();
    child.kill('SIGKILL');
    await chat.untilShown('turn error');
    assert.ok(chat.shown.includes('approval unanswered'));
    assert.equal(itemsOf(chat.items, 'turn')[0].wasWaiting, true);
    await chat.type('/continue');
    await chat.asked();
    assert.equal(chat.model.requests.length, 1);
    await chat.answer('once');
    assert.equal((await chat.panel.turn!).status, 'done');
    assert.equal(chat.scratch.read('a'), 'a');
  },
);

chatCase(
  'the channel is private to the user, and a sandboxed command sees nothing of it',
  {},
  async (chat) => {
    const folder = join(chat.scratch.environment.dataDir, 'run');
    chat.model.reply(call('run_terminal', { command: `ls ${folder} 2>/dev/null | wc -l` }), {
      text: 'Seen',
      hang: true,
    });
    chat.scratch.spawn(['agent', '--yes', 'Look']);
    await until('the result', () => chat.model.requests.length === 2);
    assert.equal(chat.sent().at(-1), 'tool: 0\nExit code 0.');
    assert.equal(statSync(folder).mode & 0o777, 0o700);
    assert.ok(readdirSync(folder).some((name) => name.endsWith('.key')));
  },
);

chatCase(
  'a damaged line is named, and the rest of the session is kept',
  { replies: ['A1', 'A2'] },
  async (chat) => {
    await chat.run('/ask Q1');
    appendFileSync(chat.session.log.path, '{"seq":\n');
    const other = await chat.another();
    await other.run('Q2');
    assert.match(other.shown.join('\n'), /text A1\nnotice Line \d+ of .* is damaged[^]*text A2$/);
    await assert.rejects(chat.panel.switchTo('nothing'), /no session.*nothing/i);
  },
);
