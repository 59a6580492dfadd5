// What VS Code's screens rely on in everyday use, checked without the editor.
import assert from 'node:assert/strict';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { TurnAlerts } from '../../clients/vscode/src/chat/turn-alerts.ts';
import { changedWords } from '../../clients/vscode/src/edits/changed-words.ts';
import { sidesOf } from '../../clients/vscode/src/edits/diff-sides.ts';
import { added } from '../../clients/vscode/webview/canvas/graph-edits.ts';
import { BUILT_IN_WORKFLOWS } from '../../server/workflow/built-in.ts';
import { chatCase } from '../support/chat-case.ts';
import { startEditor } from '../support/fake-editor.ts';
import { call, gate } from '../support/model-server.ts';
import { test, until } from '../support/test.ts';

const QUICK_FIX = BUILT_IN_WORKFLOWS.get('quick-fix')!;

test('a long turn is announced when it waits or ends out of sight, and a short one only when it waits', () => {
  const announced = (
    seconds: number,
    waiting: string | undefined,
    shownSession: string | undefined,
    hasFocus: boolean,
  ) => {
    const alerts = new TurnAlerts();
    alerts.take([{ sessionId: 's' }], { shownSession, hasFocus }, 0);
    const turns = waiting ? [{ sessionId: 's', waiting }] : [];
    const twice = [0, 1].flatMap(() => alerts.take(turns, { shownSession, hasFocus }, seconds * 1000));
    return twice.map(({ is }) => is).join();
  };
  for (const [waiting, word] of [
    [undefined, 'over'],
    ['Approve?', 'waiting'],
  ]) {
    assert.equal(announced(31, waiting, undefined, true), word);
    assert.equal(announced(31, waiting, 'other', true), word);
    assert.equal(announced(31, waiting, 's', false), word);
    assert.equal(announced(31, waiting, 's', true), '');
    assert.equal(announced(29, waiting, 's', false), '');
  }
  assert.equal(announced(29, undefined, undefined, false), '');
  assert.equal(announced(1, 'Approve?', undefined, true), 'waiting');
});

test('without its marked words, the old text is the new one without its own', () => {
  assert.deepEqual(changedWords('f("ж🙂", a)\n', 'f("ж🙂", bee)\n'), {
    removed: [[9, 10]],
    added: [[9, 12]],
  });
  const text = fc
    .array(fc.constantFrom('a', 'bee', ' ', '\n', '(', '🙂'), { minLength: 1 })
    .map((parts) => parts.join(''));
  const without = (whole: string, stretches: number[][]) =>
    stretches.reduceRight((rest, [from, to]) => rest.slice(0, from) + rest.slice(to), whole);
  const property = fc.property(text, text, (before, after) => {
    const words = changedWords(before, after);
    assert.equal(without(before, words.removed), without(after, words.added));
  });
  fc.assert(property, { seed: 1 });
});

test("an agent added on the canvas goes through the workflow's tests, and a reviewer comes after them", () => {
  const tested = added({ ...QUICK_FIX, setup: 'npm ci' }, 'command').workflow;
  const { workflow } = added(added(tested, 'agent').workflow, 'reviewer');
  const needs = Object.fromEntries(workflow.nodes.map((node) => [node.id, node.needs]));
  assert.deepEqual(
    [needs.command, needs.review, needs.reviewer],
    [['code', 'agent'], ['command'], ['command']],
  );
  assert.equal(workflow.setup, 'npm ci');
});

test('a workflow that is open in a tab is on the disk once it is saved, with its setup', async () => {
  const file = '.llma/workflows/mine.json';
  const { editor, scratch } = await startEditor({ files: { [file]: QUICK_FIX } });
  const tab = editor.open(file);
  editor.handlers['llma/save'] = ({ uris }) => {
    assert.deepEqual(uris, [tab.uri]);
    scratch.write(file, tab.text);
    return null;
  };
  await editor.request('llma/workflow/save', { name: 'mine', workflow: { ...QUICK_FIX, setup: 'npm ci' } });
  assert.equal(JSON.parse(scratch.read(file)).setup, 'npm ci');
});

test("a provider that is added in a dialog leaves the first one's name and key alone", async () => {
  const { editor, scratch, model } = await startEditor({ replies: ['OK'] });
  const name = `server-${new URL(model.url).port}`;
  scratch.configure({ providers: { [name]: { baseUrl: model.url, apiKey: 'sk-first-0123456789' } } });
  editor.handlers['llma/ui/pick'] = ({ items }) => ({ index: items.length - 1 });
  editor.handlers['llma/ui/input'] = () => ({ text: model.url });
  const { note } = await editor.request('llma/chat/input', {
    text: '/provider',
    command: true,
    dialogs: true,
  });
  assert.ok(note.includes(`Ready: ${name}-2/scripted`), note);
});

chatCase('a reply that breaks off does not blame the address', {}, async (chat) => {
  const shown = gate();
  chat.model.reply({
    async raw(response) {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write('data: {"choices":[{"delta":{"content":"Half an answer "}}]}\n\n');
      await shown.opened;
      response.destroy();
    },
  });
  await chat.type('Hello');
  await chat.untilShown(/Half/);
  shown.open();
  assert.match(
    (await chat.panel.turn!).error!,
    /^The connection to provider "test" broke during its reply \(\w+\); try again\.$/,
  );
});

chatCase(
  'a refused key names no setting that the user has not written',
  { replies: [{ status: 401 }] },
  async (chat) => {
    assert.match(
      (await chat.run('Hello')).error!,
      /refused the API key \(HTTP 401\); run "llma setup" to enter another\.$/,
    );
  },
);

test("a diff's two sides are rebuilt from the file on either side of it, and else from its own lines", () => {
  const lines = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`);
  const before = lines.join('');
  const after = before.replace('line 5\n', 'five\nand more\n').replace('line 25\n', 'last\n');
  const patch = structuredPatch('a', 'a', before, after, '', '', { context: 3 });
  for (const current of [before, after])
    for (const applied of [true, false])
      assert.deepEqual(sidesOf(patch, current, applied), { before, after });
  const known = sidesOf(patch, 'rewritten\n', true);
  assert.deepEqual([known.before.split('\n')[24], known.after.split('\n')[25]], ['line 25', 'last']);
});

chatCase(
  'a session lists its background commands with their state and their output, without secrets',
  {
    files: { '.env': 'API_TOKEN=hunter2-hunter2\n' },
    replies: [
      call('run_terminal', { command: 'cat .env; sleep 600', background: true }),
      call('run_terminal', { command: 'printf broken; exit 3', background: true }),
      'Started',
      'Again',
    ],
  },
  async (chat) => {
    const listed = () =>
      chat.session.background.map(({ id, status, output, ending }) => [id, status, output, ending]);
    await chat.run('Start', ['once'], ['once']);
    await until('both', () => chat.session.background.every(({ output }) => output));
    await until('the end', () => chat.session.background[1].ending);
    const server = ['p1', 'running', 'API_TOKEN=[secret]\n', undefined];
    assert.deepEqual(listed(), [server, ['p2', 'error', 'broken\n', 'Exit code 3.']]);
    await chat.run('Go on');
    assert.deepEqual(listed(), [server]);
    await chat.type('/processes stop p1');
    assert.deepEqual(listed(), [['p1', 'cancelled', server[2], 'It was stopped.']]);
  },
);

chatCase('the line about a retry goes once the reply comes', {}, async (chat) => {
  const seen = gate();
  chat.model.reply({ status: 503, headers: { 'retry-after': '0' } }, { text: [seen.opened, 'Here now.'] });
  await chat.type('Hello');
  await chat.untilShown(/Trying again/);
  seen.open();
  await chat.panel.turn;
  assert.deepEqual(chat.shown, ['turn done', 'message Hello', 'text Here now.']);
});
