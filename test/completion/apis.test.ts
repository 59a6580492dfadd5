import assert from 'node:assert/strict';
import { startEditor } from '../support/fake-editor.ts';
import type { ModelRequest } from '../support/model-server.ts';
import { assertHas, separately, test } from '../support/test.ts';
import { AUTOMATIC, suggestion } from './asking.ts';

const refusal = (status: number, message: string) => ({ status, body: { error: { message } } });

function requestWith(autocomplete: object, provider: object = {}, fixture = 'x = ‸\ny\n') {
  return separately(async () => {
    const { editor, model } = await startEditor({ settings: { autocomplete }, provider, replies: ['1'] });
    model.generating.push('/beta/completions', '/v1/fim/completions');
    assert.equal(await suggestion(editor, editor.open('src/a.py', fixture)), '1');
    return model.requests[0];
  });
}

test('each API gets the path, the text before the cursor and the text after it', async () => {
  const infill = await requestWith({ api: 'infill' });
  assert.deepEqual(
    [infill.path, infill.body.input_prefix, infill.body.input_suffix, infill.body.input_extra],
    ['/infill', 'x = ', '\ny\n', [{ filename: 'src/a.py', text: '' }]],
  );
  const suffix = await requestWith({ api: 'suffix' });
  assert.deepEqual(
    [suffix.path, suffix.body.prompt, suffix.body.suffix],
    ['/v1/completions', '# src/a.py\nx = ', '\ny\n'],
  );
  const chat = await requestWith({ api: 'chat' });
  assert.match(chat.body.messages.at(-1).content, /y\n[^]*src\/a\.py[^]*x = <CURSOR>$/);
  const prefix = await requestWith({ api: 'prefix' });
  assert.deepEqual([prefix.body.prompt, prefix.body.suffix], ['# src/a.py\nx = ', undefined]);
});

const TEMPLATES = {
  'Qwen2.5-Coder-7B': ['src/a.py\n<|fim_prefix|>x = <|fim_suffix|>\ny\n<|fim_middle|>', '<|endoftext|>'],
  'deepseek-coder-6.7b': ['x = <｜fim▁hole｜>\ny\n<｜fim▁end｜>', '<｜end▁of▁sentence｜>'],
  'starcoder2-3b': ['<file_sep><fim_prefix>src/a.py\nx = <fim_suffix>\ny\n<fim_middle>', '<file_sep>'],
  'CodeLlama-7b': ['<PRE> # src/a.py\nx =  <SUF>\ny\n <MID>', '<EOT>'],
  'codestral-22b': ['[SUFFIX]\ny\n[PREFIX]+++++ src/a.py\nx = ', '\n+++++ '],
  'codegemma-2b': ['x = <|fim_suffix|>\ny\n<|fim_middle|>', '<|file_separator|>'],
  'granite-4.0-350m': ['x = <|fim_suffix|>\ny\n<|fim_middle|>', '<|end_of_text|>'],
};

test("a template follows the model's name, with its stop tokens", async () => {
  for (const [name, [ending, stop]] of Object.entries(TEMPLATES)) {
    const { body } = await requestWith({ api: 'template' }, { models: [name] });
    assert.ok(body.prompt.endsWith(ending), body.prompt);
    assert.ok(body.stop.includes(stop) && body.stop.length <= 4, name);
  }
  assertHas((await requestWith({ api: 'template', template: 'codellama' })).body.prompt, '<PRE>');
});

test('a chosen API that the server lacks is named as the likely cause', async () => {
  const { scratch } = await startEditor({
    files: { 'a.py': 'x = ' },
    settings: { autocomplete: { api: 'infill' } },
    replies: [refusal(404, 'page not found')],
  });
  assertHas((await scratch.llma(['complete', 'a.py:1:5'])).stderr, 'autocomplete.api is "infill"');
});

test('a known provider is asked its own way at once', async () => {
  const pathAt = async (kind: string, name: string) => (await requestWith({}, { kind, models: [name] })).path;
  assert.equal(await pathAt('deepseek', 'deepseek-flash'), '/beta/completions');
  assert.equal(await pathAt('mistral', 'codestral-latest'), '/v1/fim/completions');
  assert.equal(await pathAt('openai', 'gpt-4.1-mini'), '/v1/chat/completions');
  assert.equal((await requestWith({ api: 'suffix' }, { kind: 'ollama' }, 'x = ‸')).body.suffix, '\n');
});

/** The paths that two suggestions in a row are asked at. */
function pathsTried(answer: (request: ModelRequest) => object | string, provider: object = {}) {
  return separately(async () => {
    const { editor, model } = await startEditor({ provider });
    model.fallback = answer;
    for (const name of ['a.py', 'b.py'])
      assert.equal(await suggestion(editor, editor.open(name, 'x=‸')), '1');
    assert.deepEqual(editor.messages, []);
    return model.requests.map(({ path }) => path.replace('/v1', '')).join(' ');
  });
}

test('auto finds the API that works, and remembers it', async () => {
  const chatOnly = (other: object) => (request: ModelRequest) => (request.body.messages ? '1' : other);
  const viaChat = '/infill /completions /chat/completions /chat/completions';
  assert.equal(await pathsTried(chatOnly(refusal(404, 'Not found'))), viaChat);
  assert.equal(await pathsTried(chatOnly(refusal(400, 'This is a chat model'))), viaChat);
  assert.equal(await pathsTried(chatOnly(refusal(405, 'Method not allowed'))), viaChat);
  assert.equal(
    await pathsTried(chatOnly({ status: 200, body: { error: 'Unexpected endpoint or method.' } })),
    '/infill /chat/completions /chat/completions',
  );
  const noTokens = refusal(501, 'Infill is not supported by this model: prefix token is missing.');
  assert.equal(
    await pathsTried(({ path, body }) => (path === '/infill' || body.suffix ? noTokens : '1')),
    '/infill /completions /completions',
  );
  assert.equal(
    await pathsTried(({ body }) => (body.prompt?.includes('<|fim_middle|>') ? '1' : refusal(404, 'No')), {
      models: ['Qwen2.5-Coder-7B'],
    }),
    '/infill /completions /completions',
  );
});

test('one server error does not rule out the API that worked', async () => {
  const { editor, model } = await startEditor({ replies: ['1', refusal(503, 'Loading model'), '3'] });
  const answers = [];
  for (const name of ['a.py', 'b.py', 'c.py'])
    answers.push(await suggestion(editor, editor.open(name, 'x = ‸')));
  assert.deepEqual(answers, ['1', undefined, '3']);
  assert.ok(model.requests.every(({ path }) => path === '/infill'));
});

test('llama.cpp without fill-in tokens is asked from a whole token', async () => {
  const { editor, model } = await startEditor({
    provider: { kind: 'llama.cpp' },
    settings: { autocomplete: { api: 'prefix' } },
    replies: [{ text: ['\n   ', ' return', ' 1'] }],
  });
  assert.equal(await suggestion(editor, editor.open('a.py', 'def f():\n    ret‸')), 'urn 1');
  assert.equal(model.requests[0].body.prompt, '# a.py\ndef f():');
  assertHas(model.requests[0].body.grammar, String.raw`"\n    ret"`);
});

test('a fault is said once and shown in the status, and a rate limit pauses automatic requests', async () => {
  const { editor, model } = await startEditor();
  model.fallback = refusal(401, 'Bad key');
  for (const name of ['a.py', 'b.py']) assert.ok(!(await suggestion(editor, editor.open(name, 'x = ‸'))));
  assert.equal(editor.messages.length, 1);
  assert.equal((await editor.request('llma/completion/status')).state, 'error');
  model.fallback = { ...refusal(429, 'Slow down'), headers: { 'retry-after': '60' } };
  const buffer = editor.open('c.py', 'x = ‸');
  for (let key = 0; key < 3; key++) await suggestion(editor, buffer, AUTOMATIC);
  assert.equal(model.requests.length, 3);
});

test('llma complete prints the suggestion, and names a fault', async () => {
  const files = { 'a.py': 'x = \n', '.env': 'KEY=\n' };
  const { scratch } = await startEditor({ files, replies: ['1 + 2\ny = 3', refusal(401, 'Bad key')] });
  assert.equal((await scratch.llma(['complete', 'a.py:1:5'])).stdout.trim(), '1 + 2');
  for (const [place, fault] of Object.entries({ 'a.py:1:5': /key/, '.env:1:5': /secret/ })) {
    const { code, stderr } = await scratch.llma(['complete', place]);
    assert.equal(code, 1);
    assertHas(stderr, fault);
  }
});
