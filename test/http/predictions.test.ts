import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import fc from 'fast-check';
import { predictionEndpointFile, predictionUrl } from '../../server/config/prediction-endpoint.ts';
import { cursorIn } from '../../server/frontends/http/predict.ts';
import { FakeEditor } from '../support/fake-editor.ts';
import { ModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { onCleanup, test, until } from '../support/test.ts';

const ZED = { editor: 'zed', extensions: false } as const;
const CODE = 'def add(first, second):\n    return ';
const promptFor = (before: string, after = '\n') =>
  `<|fim_prefix|>${before}<|fim_suffix|>${after}<|fim_middle|>`;

async function start({ portIsTaken = false } = {}) {
  const scratch = new Scratch();
  const model = await ModelServer.start();
  model.fallback = 'first + second';
  scratch.configure({ ...model.settings(), autocomplete: { api: 'suffix' } });
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const endpoint = { port: (holder.address() as AddressInfo).port, secret: 'a-secret-of-the-test' };
  onCleanup(() => holder.close());
  if (!portIsTaken) await once(holder.close(), 'close');
  await predictionEndpointFile(scratch.environment).write(endpoint);
  const url = predictionUrl(endpoint);
  const post = async (body: unknown, options: object = {}) => {
    const sent = request(url, { method: 'POST', agent: false, ...options });
    const [response] = await once(
      sent.end(typeof body === 'string' ? body : JSON.stringify(body)),
      'response',
    );
    return { status: response.statusCode, body: JSON.parse(await readText(response)) };
  };
  const predict = async (before: string, after?: string): Promise<string> =>
    (await post({ model: 'llma', prompt: promptFor(before, after), max_tokens: 64, stop: [] })).body
      .choices[0].text;
  const served = () => until('the endpoint', () => post({}).catch(() => undefined));
  const editor = await FakeEditor.start(scratch, ZED);
  if (!portIsTaken) await served();
  return { scratch, model, editor, holder, post, predict, served };
}

test("an excerpt is answered from its whole document, in Zed's line endings", async () => {
  const { editor, model, predict } = await start();
  editor.open('a.py', 'import os\r\ndef add(first, second):\r\n    \r\n');
  const body = 'total = first + second\n    return total';
  model.reply(body);
  assert.equal(await until('a prediction', () => predict('def add(first, second):\n    ')), body);
  assert.match(model.requests[0].body.prompt, /a\.py[\s\S]*import os/);
});

test('a secret file, and text that is not open, reach no model', async () => {
  const { editor, model, predict } = await start();
  editor.open('.env', 'DATABASE_PASSWORD=hunter2hunter2\nTOKEN=\n');
  editor.open('a.py', `${CODE}\n`);
  await editor.request('llma/completion/status');
  assert.equal(await predict('DATABASE_PASSWORD=hunter2hunter2\nTOKEN='), '');
  assert.equal(await predict('this text is in no open document'), '');
  assert.equal(await predict('def', ''), '');
  assert.equal(await predict('', ''), '');
  assert.equal(model.requests.length, 0);
  assert.equal(await predict(CODE), 'first + second');
  assert.doesNotMatch(model.sent, /hunter2/);
});

test('browsers, wrong secrets and bad bodies are refused, with the cause', async () => {
  const { editor, model, post, predict } = await start();
  editor.open('a.py', `${CODE}\n`);
  const good = { prompt: promptFor(CODE) };
  const cases: [unknown, object, number, RegExp][] = [
    [good, { headers: { origin: 'null' } }, 403, /browsers/],
    [good, { headers: { 'sec-fetch-site': 'cross-site' } }, 403, /browsers/],
    [good, { headers: { host: 'page.test' } }, 403, /browsers/],
    [good, { path: '/v1/completions' }, 404, /llma setup zed/],
    [good, { path: '/a-secret-of-the-tesu/v1/completions' }, 404, /llma setup zed/],
    ['', { method: 'GET' }, 405, /POST/],
    ['{', {}, 400, /JSON/],
    [{ prompt: 'def add' }, {}, 400, /qwen/],
    [{ ...good, padding: 'x'.repeat(3 << 20) }, {}, 413, /1 MiB/],
  ];
  for (const [body, options, status, cause] of cases) {
    const answer = await post(body, options);
    assert.equal(answer.status, status);
    assert.match(answer.body.error.message, cause);
  }
  assert.equal(model.requests.length, 0);
  assert.equal(await predict(CODE), 'first + second');
});

test('two windows are served, and the second goes on when the first is killed', async () => {
  const { scratch, editor, predict, served } = await start();
  const other = 'def multiply(first, second):\n    return ';
  editor.open('a.py', `${CODE}\n`);
  (await FakeEditor.start(scratch, ZED)).open('b.py', `${other}\n`);
  assert.equal(await until('the second window', () => predict(other)), 'first + second');
  assert.equal(await predict(CODE), 'first + second');
  editor.server.child.kill('SIGKILL');
  await editor.server.exited;
  await served();
  assert.deepEqual([await predict(other), await predict(CODE)], ['first + second', '']);
});

test('a port that another program holds is reported, and taken once it is free', async () => {
  const { editor, holder, served } = await start({ portIsTaken: true });
  await editor.untilMessage(/Another program holds port/);
  holder.close();
  await served();
});

test('the cursor is found for any excerpt, even of code that holds the markers', () => {
  const piece = fc
    .array(fc.constantFrom('a', ' ', '\n', 'ж🙂', '<|fim_prefix|>', '<|fim_middle|>'))
    .map((all) => all.join(''));
  fc.assert(
    fc.property(piece, piece, piece, piece, (above, before, after, below) => {
      const prefix = `split('<|fim_suffix|>') // once\n${before}`;
      assert.equal(
        cursorIn(above + prefix + after + below, promptFor(prefix, after)),
        (above + prefix).length,
      );
    }),
    { seed: 1 },
  );
});
