import assert from 'node:assert/strict';
import { EDITORS, FakeEditor } from '../support/fake-editor.ts';
import { startOnPage } from '../support/pages.ts';
import { test, until } from '../support/test.ts';

const SOURCE = '# ж🙂\n«def add(a, b):\n    return a - b\n»';
const FIXED = 'def add(a, b):\n    return a + b\n';

for (const name of EDITORS) {
  test(`${name}: an instruction is typed, its diff shown, and nothing changes until Accept`, async () => {
    const { open, code, model, editor, scratch, uri } = await startOnPage(/Edit…/, SOURCE, {
      editor: name,
      replies: [FIXED],
    });
    assert.ok(!uri.startsWith(scratch.uri('')));
    assert.equal(editor.all('window/showDocument').length, name === 'zed' ? 0 : 1);
    const page = open();
    code.type('import os\n', 0);
    await page.send('fix the sign ж🙂');
    await page.until(/^-    return a - b\n\+    return a \+ b$/m);
    assert.match(model.sent, /fix the sign ж🙂/);
    assert.equal(editor.all('window/showDocument').length, name === 'zed' ? 0 : 1, 'a reply takes no focus');
    assert.deepEqual(await page.titles(), ['Reject', 'Accept']);
    assert.match(code.text, /a - b/);
    await editor.runAction(code, /Accept "fix the sign/);
    await page.until(/Accepted/);
    assert.equal(code.text, `import os\n# ж🙂\n${FIXED}`);
  });
}

test('a proposal is rejected, run again, refined, and accepted in part', async () => {
  const reply = (a: number, c: number) => `a = ${a}\nb = 0\nc = ${c}\n`;
  const { open, code, editor } = await startOnPage(/Edit…/, `«${reply(0, 0)}»`, {
    replies: [reply(1, 1), reply(2, 2), reply(3, 3)],
  });
  const page = open();
  await page.send('count up');
  await page.until(/\+a = 1/);
  const oldAccept = (await editor.codeActions(page.buffer)).find(({ title }) => title === 'llma: Accept');
  await page.choose(/Reject/);
  await page.until(/Rejected/);
  assert.equal(editor.all('window/showDocument').at(-1).uri, code.uri);
  await page.choose(/Run again/);
  await page.until(/\+a = 2/);
  await editor.request('workspace/executeCommand', oldAccept.command);
  await editor.untilMessage(/No edit is waiting/);
  await page.send('further');
  await page.until(/\+a = 3/);
  await page.choose(/only the change at line 3/);
  await page.until(/Accepted/);
  assert.equal(code.text, reply(0, 3));
});

test('a failure is on the page, and the instruction can be run again', async () => {
  const { open } = await startOnPage(/Edit…/, SOURCE, {
    replies: [{ status: 400, body: { error: { message: 'No such model' } } }, FIXED],
  });
  const page = open();
  await page.send('fix it');
  await page.until(/"fix it" failed.*No such model/);
  await page.choose(/Run again/);
  await page.until(/\+    return a \+ b/);
});

test('a key binding names the file and its lines, and a secret file is refused', async () => {
  const { open, editor, model } = await startOnPage(/Edit…/, SOURCE, {
    replies: [FIXED],
    files: { '.env': 'KEY=1\n' },
  });
  const run = (...args: unknown[]) =>
    editor.request('workspace/executeCommand', { command: 'llma.page.edit', arguments: args });
  editor.open('.env');
  await run('.env', 1, 1, 'leak it');
  await editor.untilMessage(/\.env/);
  await run('missing.py', 1, 1);
  await editor.untilMessage(/missing\.py is not a file that llma has open/);
  await run('a.py', 2, 3, 'fix it');
  await open().until(/a\.py:2-3[\s\S]*\+    return a \+ b/);
  assert.doesNotMatch(model.sent, /KEY=1/);
});

test('a page that the editor gives to a second server still works, and expires with the first', async () => {
  const { open, code, scratch, editor } = await startOnPage(/Edit…/, SOURCE, {
    editor: 'zed',
    replies: [FIXED],
  });
  const page = open(await FakeEditor.start(scratch, { editor: 'emacs', extensions: false, root: null }));
  await page.send('fix it');
  await page.until(/\+    return a \+ b/);
  await page.choose(/Accept/);
  await until('the edit', () => code.text.endsWith(FIXED));
  await page.choose(/Run/);
  await page.editor.untilMessage(/^llma: Type an instruction/);
  editor.server.child.kill();
  await until('the page to expire', async () => /expired/.test((await page.titles().catch(() => []))[0]));
});
