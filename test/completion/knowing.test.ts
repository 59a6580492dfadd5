import assert from 'node:assert/strict';
import { clean } from '../../server/completion/clean.ts';
import { siteOf } from '../../server/completion/site.ts';
import { breaksSyntax } from '../../server/completion/worth.ts';
import type { FakeBuffer } from '../support/fake-buffer.ts';
import { type FakeEditor, startEditor } from '../support/fake-editor.ts';
import type { ModelRequest } from '../support/model-server.ts';
import { test, until } from '../support/test.ts';
import { AUTOMATIC, PAID, suggestion } from './asking.ts';

function siteAt(marked: string, options = {}) {
  const [prefix, suffix] = marked.split('‸');
  return siteOf({ prefix, suffix }, options);
}

test('a callback inside brackets is whole, or nothing', () => {
  const site = siteAt('xs.forEach(‸);\n');
  const callback = '(x) => {\n  log(x);\n}';
  for (const reply of [callback, `${callback});\nnext();`])
    assert.equal(clean(reply, site, 'infill', 'finished').text, callback);
  assert.ok(!clean('(x) => {\n  log(x);\n', site, 'infill').whole);
  assert.equal(clean('(x) => {\n  log(x);\n', site, 'infill', 'cut').text, '');
  assert.equal(
    clean(callback, siteAt('xs.forEach(‸);\n', { singleLine: true }), 'infill', 'finished').text,
    '',
  );
  assert.equal(clean('a > b) {\n  go();', siteAt('if (‸) {\n'), 'infill', 'finished').text, 'a > b');
});

test("a chat model's code starts a new line after a comment or a header", () => {
  for (const [marked, reply, expected] of [
    ['# add one‸', '```python\ndef add(n):\n    return n + 1\n```', '\ndef add(n):\n    return n + 1'],
    ['def f(n):‸', '```python\nreturn n + 1\n```', '\n    return n + 1'],
    ['def f(n):‸', '```python\n    return n + 1\n```', '\n    return n + 1'],
    ['def f(n):‸', '```python\ndef f(n):\n    return n\n```', '\n    return n'],
    ['  a();‸\n', '```js\nb();\n```', '\n  b();'],
    ['# add one‸', ' to the count', ' to the count'],
    ['x = {"a":‸', '```python\n1}\n```', '1}'],
  ])
    assert.equal(clean(reply, siteAt(marked), 'chat', 'finished').text, expected, `${marked} ${reply}`);
});

test('a suggestion that breaks its line is told from one that is only unfinished', () => {
  for (const [marked, text, breaks] of [
    ['x = ‸', 'f(1))', true],
    ['return ‸', '(2;', true],
    ['x = f(‸', 'a]', true],
    ['if (‸', 'a) {', false],
    ['f(a,\n  ‸', 'b);', false],
    ['for (‸', 'let i = 0;', false],
    ['x = ‸', '"a)"', false],
    ['// ‸', '1) first', false],
  ] as const)
    assert.equal(breaksSyntax(text, siteAt(marked)), breaks, text);
});

test('broken and unlikely suggestions are hidden, and the unlikely are shown when asked for', async () => {
  const { editor, model } = await startEditor({ replies: ['f(1))', 'compute(first)', 'compute(first)'] });
  assert.ok(!(await suggestion(editor, editor.open('a.py', 'x = ‸'))));
  assert.ok(!(await suggestion(editor, editor.open('b.py', 'val‸ue = 1'), AUTOMATIC)));
  assert.equal(model.requests.length, 1);
  const repeating = editor.open('c.py', 'total = compute(first)\ntotal = ‸');
  assert.ok(!(await suggestion(editor, repeating, AUTOMATIC)));
  assert.equal(await suggestion(editor, repeating), 'compute(first)');
});

test("a local model's next suggestion is fetched ahead, and a paid one's is not", async () => {
  const { editor, model } = await startEditor();
  // Nothing in the settings says what kind of server it is.
  model.pages['/props'] = { default_generation_settings: { n_ctx: 8192 } };
  const answers: Record<string, string> = { 'x = ': '1', 'x = 1': '\n', 'x = 1\n  ': 'y = 2' };
  model.fallback = ({ body }) => answers[body.input_prefix.slice('if a:\n  '.length)] ?? { hang: true };
  const asked = () => model.requests.filter(({ body }) => body.n_predict > 1);
  const buffer = editor.open('a.py', 'if a:\n  x = ‸\n');
  const first = await editor.ghostText(buffer);
  await until('the requests ahead', () => asked()[2]);
  assert.deepEqual(
    asked()
      .slice(1, 3)
      .map(({ body }) => body.input_prefix),
    ['if a:\n  x = 1', 'if a:\n  x = 1\n  '],
  );
  buffer.type(first.insertText);
  buffer.type('\n  ');
  assert.equal(await suggestion(editor, buffer, AUTOMATIC), 'y = 2');
  await until('the next request ahead', () => asked()[3]);
  buffer.type('other');
  await until('it to be closed', () => asked()[3].aborted);

  const paid = await startEditor({ provider: { kind: 'llama.cpp', ...PAID }, replies: ['1', '2'] });
  await suggestion(paid.editor, paid.editor.open('a.py', 'x = ‸'));
  assert.equal(await suggestion(paid.editor, paid.editor.open('b.py', 'y = ‸')), '2');
});

test("the suggestion goes on from the item that is selected in the editor's list", async () => {
  const { editor, model } = await startEditor({ replies: ['(1)'] });
  const { uri, position } = editor.open('a.js', 'console.l‸\n');
  const range = { start: { line: 0, character: 8 }, end: position };
  const context = { triggerKind: 2, selectedCompletionInfo: { range, text: 'log' } };
  const { items } = await editor.request('textDocument/inlineCompletion', {
    textDocument: { uri },
    position,
    context,
  });
  assert.deepEqual(
    [items[0].insertText, items[0].range, model.requests[0].body.input_prefix],
    ['log(1)', range, 'console.log'],
  );
});

test("a notebook's cells are followed, and the code above is in the prompt", async () => {
  const { editor, model, scratch } = await startEditor({ files: { '.llmaignore': '/hidden.ipynb' } });
  model.fallback = '1';
  const ask = async (name: string) => {
    const uri = scratch.uri(name);
    const cell = (id: number) => `${uri.replace('file:', 'vscode-notebook-cell:')}#${id}`;
    const texts = ['import math', 'Some prose.', 'x = ', 'below = 1'];
    editor.notify('notebookDocument/didOpen', {
      notebookDocument: {
        uri,
        notebookType: 'jupyter-notebook',
        version: 1,
        cells: texts.map((_, id) => ({ kind: id === 1 ? 1 : 2, document: cell(id) })),
      },
      cellTextDocuments: texts.map((text, id) => ({ uri: cell(id), languageId: 'python', version: 1, text })),
    });
    editor.notify('notebookDocument/didChange', {
      notebookDocument: { uri, version: 2 },
      change: {
        cells: {
          textContent: [{ document: { uri: cell(0), version: 2 }, changes: [{ text: 'import json' }] }],
        },
      },
    });
    return editor.ghostText({ uri: cell(2), position: { line: 0, character: 4 } } as FakeBuffer);
  };
  assert.ok(!(await ask('hidden.ipynb')));
  assert.equal((await ask('a.ipynb')).insertText, '1');
  assert.deepEqual(
    model.requests.map(({ body }) => body.input_prefix),
    ['import json\n\nx = '],
  );
});

const renaming =
  (from: string, to: string) =>
  ({ body }: ModelRequest) =>
    `\`\`\`\n${/```\n([^`]*)```$/.exec(body.messages.at(-1).content)![1].replaceAll(new RegExp(`\\b${from}\\b`, 'g'), to)}\`\`\``;
const nextEdit = async (editor: FakeEditor, { uri, position }: FakeBuffer, more = {}) =>
  (await editor.request('llma/nextEdit', { textDocument: { uri }, position, ...more })).edits[0];
const FAR = 'pass\n'.repeat(6);

test('a rename is followed along its own line', async () => {
  const { editor } = await startEditor({ replies: [renaming('row', 'row2')] });
  const buffer = editor.open('a.py', 'for row‸ in rows: print(row.a)\n');
  buffer.type('2');
  buffer.applyEdits([await nextEdit(editor, buffer)]);
  assert.equal(buffer.text, 'for row2 in rows: print(row2.a)\n');
});

test('a prediction survives typing elsewhere, and a refused one does not come back', async () => {
  const { editor, model } = await startEditor();
  model.fallback = renaming('cost', 'costs');
  const buffer = editor.open('a.py', `def cost‸(): pass\n${FAR}a = cost()\n${FAR}b = cost()\n`);
  buffer.type('s');
  const first = await nextEdit(editor, buffer);
  buffer.start = buffer.end = buffer.text.indexOf('\n');
  buffer.type('\n# A remark.');
  const moved = await nextEdit(editor, buffer);
  assert.deepEqual([moved.id, moved.range.start.line, model.requests.length], [first.id, 8, 1]);
  editor.notify('llma/completion/report', { id: first.id, event: 'rejected' });
  assert.equal((await nextEdit(editor, buffer)).range.start.line, 15);
});

test('with otherFiles, a rename leads into the files that import the name', async () => {
  const files = { 'a.py': 'def cost(): pass\n', 'aa.py': 'cost = 1\n', 'b.py': 'from a import cost\n' };
  const { editor, model, scratch } = await startEditor({ files });
  model.fallback = renaming('cost', 'costs');
  const buffer = editor.open('a.py', 'def cost‸(): pass\n');
  buffer.type('s');
  assert.ok(!(await nextEdit(editor, buffer)));
  const edit = await until('the edit', () => nextEdit(editor, buffer, { otherFiles: true }));
  assert.deepEqual(
    [edit.textDocument.uri, edit.range.start, edit.newText],
    [scratch.uri('b.py'), { line: 0, character: 14 }, 'costs'],
  );
  assert.ok(!(await nextEdit(editor, buffer)));
  scratch.configure({ ...model.settings(), autocomplete: { otherFiles: false } });
  assert.ok(!(await nextEdit(editor, buffer, { otherFiles: true })));
});
