// What editors with a short menu of code actions are offered, and where they are left afterwards.
import assert from 'node:assert/strict';
import { startEditor } from '../support/fake-editor.ts';
import { call } from '../support/model-server.ts';
import { FakePage, startOnPage } from '../support/pages.ts';
import { test, until } from '../support/test.ts';

test('Zed is offered the likeliest actions first, within the rows that it shows', async () => {
  const { editor } = await startEditor({ editor: 'zed', extensions: false });
  const { uri, range } = editor.open('a.py', 'def f():\n    ‸pass\n');
  const context = { diagnostics: [], only: ['quickfix', 'refactor', 'source'] };
  const actions = await editor.request('textDocument/codeAction', { textDocument: { uri }, range, context });
  const titles = actions.map(({ title }: any) => title);
  assert.deepEqual(titles.slice(0, 3), ['llma: Edit…', 'llma: Chat', 'llma: Finish this change']);
  assert.ok(titles.length <= 10, titles.join());
});

test('a change to many files fits ten rows, and deciding the last file leads back to the code', async () => {
  const users = [1, 2, 3, 4, 5, 6].map((number) => [`u${number}.py`, 'from a import cost\n']);
  const files = { ...Object.fromEntries(users), 'a.py': 'def cost(): pass\n' };
  const { editor } = await startEditor({ editor: 'helix', extensions: false, files });
  editor.handlers['window/showDocument'] = () => ({ success: true });
  const code = editor.open('a.py', 'def pri‸ce(): pass\n');
  await editor.runAction(code, /Finish this change/);
  const { uri } = await until('the page', () => editor.all('window/showDocument')[0]);
  const page = FakePage.open(editor, uri);
  assert.equal((await page.titles()).length, 10);
  await page.choose(/Accept all 6 files/);
  await until('the way back', () => editor.all('window/showDocument')[1]?.uri === code.uri);
});

test('the to-do list stays by the current step, and a turn leads to its changes and is announced once', async () => {
  const write = (path: string) => call('write_file', { path, content: 'new\n' });
  const todos = call('update_todos', { items: [{ text: 'Write both', status: 'in_progress' }] });
  const replies = [todos, write('b.txt'), write('c.txt'), 'Done'];
  const { editor, open } = await startOnPage(/Chat/, 'x = 1\n', { replies });
  const page = open();
  await page.send('/agent Go');
  await page.until(/Approve\?.*b\.txt/);
  await page.choose(/Approve/);
  await page.until(/Write b\.txt[\s\S]*Write both\n\n- … Write c\.txt[\s\S]*Approve\?/);
  assert.doesNotMatch(page.buffer.text, /Update the to-do list/);
  await page.choose(/Approve/);
  await page.settled(/Outcome/);
  assert.deepEqual((await page.titles()).slice(1, 3), [
    "Show the last turn's changes",
    "Undo the last turn's changes",
  ]);
  await page.send('/undo b.txt');
  await page.until(/Restored b\.txt/);
  assert.equal(editor.messages.filter((message) => message.includes('2 files changed')).length, 1);
});

test('a background command stays at the end of the page until it is stopped', async () => {
  const replies = [call('run_terminal', { command: 'echo up; sleep 600', background: true }), 'Done'];
  const page = (await startOnPage(/Chat/, 'x = 1\n', { replies })).open();
  await page.send('/agent Serve');
  await page.until(/Approve\?/);
  await page.choose(/Approve/);
  await page.settled(
    /Outcome[\s\S]*… In the background: echo up; sleep 600 \(`\/processes stop p1` ends it\)/,
  );
  await page.send('/processes stop p1');
  await page.until(/– In the background: .*\(It was stopped\)/);
});
