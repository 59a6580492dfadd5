import assert from 'node:assert/strict';
import { writtenCalls } from '../../server/model/markup/written-calls.ts';
import { startEditor } from '../support/fake-editor.ts';
import { assertHas, assertLacks, separately, test } from '../support/test.ts';

const CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}';
const callsIn = (text: string) =>
  writtenCalls(text, { toolNames: ['read_file'], isExpected: true, isQuoted: () => false }).calls;

test('a provider that refuses tools gets them as text, from then on', async () => {
  const refusal = { status: 400, body: { error: { message: 'tiny:latest does not support tools' } } };
  const { editor, model } = await startEditor({
    files: { 'a.txt': 'hello' },
    replies: [refusal, { text: ['Looking. <tool', `_call>${CALL}</tool_call>`] }, 'It says <b>hello'],
  });
  assert.equal((await editor.send('Read it', { mode: 'agent' })).text, 'It says <b>hello');
  const { messages, tools } = model.requests[2].body;
  assert.deepEqual([tools, messages.at(-1).role], [undefined, 'user']);
  assert.match(
    messages.at(-1).content,
    /^<tool_response>\nhello\n<\/tool_response>\nIf the task is not finished/,
  );
  assertHas(messages[0].content, '- read_file(path: string, offset?: number, limit?: number)');
  assert.equal(
    editor.events.map((event) => (event.type === 'text' ? event.text : '')).join(''),
    'Looking. It says <b>hello',
  );
});

test('llama.cpp with a template that has no tools is found out before the first request', async () => {
  const { editor, model } = await startEditor({ replies: ['Hi'] });
  model.pages['/props'] = { chat_template_caps: { supports_tools: false } };
  await editor.send('Hi', { mode: 'agent' });
  assert.equal(model.requests[0].body.tools, undefined);
});

test('llama.cpp that was still loading is asked again', async () => {
  const { editor, model } = await startEditor({ replies: ['Hi', 'Hi'] });
  model.pages['/props'] = 503;
  await editor.send('Hi', { mode: 'agent' });
  model.pages['/props'] = { chat_template_caps: { supports_tools: false } };
  await editor.send('Hi', { mode: 'agent' });
  assert.equal(model.requests[1].body.tools, undefined);
});

test('a call that the server left in the text is run, and the tools go as text from then on', async () => {
  const pretty = JSON.stringify(JSON.parse(CALL), null, 2);
  for (const text of [
    ['Looking.\n<tool', `_call>\n${CALL}\n</tool_call>`],
    [pretty],
    [`<tool_call>\n${pretty}`],
    ['``', `\`json\n${pretty}\n\`\`\``],
  ])
    await separately(async () => {
      const { editor, model } = await startEditor({
        files: { 'a.txt': 'hello' },
        replies: [{ text }, 'Done.'],
      });
      await editor.send('Read it', { mode: 'agent' });
      assert.deepEqual(
        model.requests.map(({ body }) => Boolean(body.tools)),
        [true, false],
      );
      assertHas(model.requests[1].body.messages.at(-1).content, '<tool_response>\nhello');
      assert.match(
        editor.events.map((event) => (event.type === 'text' ? event.text : '')).join(''),
        /^(Looking.\n)?Done.$/,
      );
    });
});

test('an answer that only quotes a call is shown whole, and nothing is run', async () => {
  const tagged = `<tool_call>${CALL}</tool_call>`;
  const answers = [
    `Write ${tagged}`,
    `${tagged}\nis how a call looks.`,
    `Like this:\n\`\`\`\n${tagged}`,
    `Like this:\n\`\`\`json\n${CALL}\n\`\`\``,
    '{"name": "my-package"}',
    `${tagged}\nreads a file, and so does this:\n${tagged}`,
    `<tool_call> opens a call:\n${tagged}`,
    `${tagged}\nThe arguments may also be {}`,
    `\`\`\`json\n${CALL}\n\`\`\`\nYour server handles it here:\n\`\`\`js\nfunction handle() {}\n\`\`\``,
  ];
  const { editor, model } = await startEditor({
    files: { 'a.txt': 'hello' },
    replies: answers.map((answer) => ({ text: answer.split('') })),
  });
  for (const answer of answers) assert.equal((await editor.send('How?', { mode: 'agent' })).text, answer);
  assert.equal(
    editor.events.map((event) => (event.type === 'text' ? event.text : '')).join(''),
    answers.join(''),
  );
  assertLacks(model.sent, 'hello');
});

test('the shapes that small models write are all read', () => {
  const shapes = [
    `<tool_call>[${CALL}]</tool_call>`,
    `<tool_call>\n${CALL}`,
    `Sure:\n\`\`\`json\n${CALL}\n\`\`\`\nThere.`,
    CALL,
    `I will read it:\n<tool_response>[${CALL}]</tool_response>`,
    `<tool_call>${CALL}</tool_call><tool_response>x</tool_response><tool_call>${CALL}`,
  ];
  for (const text of shapes)
    assert.deepEqual(callsIn(text), [{ name: 'read_file', arguments: '{"path":"a.txt"}' }], text);
});

test('ordinary JSON is no call, and a broken call is never run as a whole one', () => {
  assert.deepEqual(callsIn('```json\n{"name": "my-package"}\n```'), []);
  const [broken] = callsIn(
    '<tool_call>{"name": "write_file", "arguments": {"path": "a", "content": "x"y"}}</tool_call>',
  );
  assert.equal(broken.name, 'write_file');
  assert.throws(() => JSON.parse(broken.arguments));
});
