import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { ResilientReader } from '../../server/frontends/lsp/message-reader.ts';
import { COMMANDS } from '../../server/protocol/commands.ts';
import { METHODS_BY_TOPIC } from '../../server/protocol/index.ts';
import { EDITORS, startEditor } from '../support/fake-editor.ts';
import { Scratch } from '../support/scratch.ts';
import { test, until } from '../support/test.ts';

const framed = (text: string, newline = '\r\n') =>
  `Content-Length: ${Buffer.byteLength(text)}${newline}${newline}${text}`;

test('each whole message is read, whatever lies between them and however they are cut', () => {
  const noise = fc.oneof(
    fc.string({ unit: 'binary', size: 'large' }),
    fc.constantFrom(
      '\r\n\r\n',
      'Content-Length: abc\r\n\r\n{}',
      'Content-Type: x\r\n\r\n',
      'Content-Length: -4\r\n\r\n',
      framed(''),
      framed('[1]'),
      framed('{nope'),
      'x'.repeat(5000),
    ),
  );
  const parts = fc.array(fc.tuple(noise, fc.string({ unit: 'grapheme' }), fc.constantFrom('\r\n', '\n')), {
    minLength: 1,
  });
  fc.assert(
    fc.property(
      parts,
      fc.infiniteStream(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.constant(9000))),
      (messages, cuts) => {
        const input = new PassThrough();
        const methods: string[] = [];
        new ResilientReader(input, { write: async () => undefined } as any).listen((message: any) =>
          methods.push(message.method),
        );
        const bytes = Buffer.from(
          messages
            .map(([before, method, newline]) => before + framed(JSON.stringify({ method }), newline))
            .join(''),
        );
        for (let at = 0; at < bytes.length; )
          input.emit('data', bytes.subarray(at, (at += cuts.next().value)));
        assert.deepEqual(
          methods,
          messages.map(([, method]) => method),
        );
      },
    ),
    { seed: 21, numRuns: 200 },
  );
});

test('requests before and after their time get errors, and shutdown then exits with 0', async () => {
  const { child, exited } = new Scratch().spawn(['--stdio']);
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  const ask = async (id: number, method: string, params?: unknown) => {
    child.stdin.write(framed(JSON.stringify({ jsonrpc: '2.0', id, method, params })));
    return (await until(method, () =>
      new RegExp(`"id":${id},("result|"error":\\{"code":-\\d+)`).exec(output),
    ))![1];
  };
  for (const method of ['initialized', 'textDocument/didChange', '$/cancelRequest'])
    child.stdin.write(framed(JSON.stringify({ jsonrpc: '2.0', method })));
  assert.match(await ask(1, 'llma/session/list', {}), /-32002/);
  assert.match(await ask(2, 'initialize'), /error/);
  assert.match(
    await ask(3, 'initialize', { capabilities: { general: { positionEncodings: 'utf-8' } } }),
    /result/,
  );
  assert.match(await ask(4, 'initialize', { capabilities: {} }), /-32600/);
  assert.match(await ask(5, 'llma/session/list', {}), /result/);
  assert.match(await ask(6, 'shutdown'), /result/);
  child.stdin.end();
  assert.equal(await exited, 0);
});

for (const [index, name] of EDITORS.entries()) {
  test(`random messages to every method are all answered, and ${name} then works as before`, async () => {
    const { editor, model, scratch } = await startEditor({
      editor: name,
      extensions: index === 0,
      files: { 'a.py': 'x = 1\n' },
    });
    model.fallback = 'Still here';
    const { uri } = editor.open('a.py');
    const sessionId = await editor.newSession();
    // These would start the machine's own programs or reach for the network.
    const isSafe = (method: string) => !/^llma.(setup|runner)/.test(method);
    const own = Object.values(METHODS_BY_TOPIC)
      .flatMap((methods) => Object.values(methods).map((method) => method.name))
      .filter(isSafe);
    const standard = [
      'inlineCompletion',
      'completion',
      'codeAction',
      'didOpen',
      'didChange',
      'didSave',
      'didClose',
    ].map((method) => `textDocument/${method}`);
    const methods = [
      ...own,
      ...standard,
      ...standard,
      'workspace/executeCommand',
      'workspace/executeCommand',
      'workspace/didChangeConfiguration',
      'workspace/didChangeWorkspaceFolders',
      '$/cancelRequest',
      '$/progress',
    ];
    const junk = fc.constantFrom<unknown>(
      null,
      -1,
      1e15,
      0.5,
      true,
      '',
      'a\0b',
      '\ud83d',
      'file://%',
      [],
      [null],
      {},
    );
    const or = (...values: fc.Arbitrary<unknown>[]) => fc.oneof(...values, ...values, junk);
    const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
      or(fc.record(fields, { requiredKeys: [] }));
    const position = some({ line: or(fc.nat(3)), character: or(fc.nat(9)) });
    const range = some({ start: position, end: position });
    const text = or(fc.string());
    const place = { uri: or(fc.constant(uri)), version: or(fc.nat(3)), range, position };
    const params = some({
      ...place,
      textDocument: some({ ...place, text, languageId: text }),
      contentChanges: or(fc.array(some({ range, text }), { maxLength: 2 })),
      context: some({
        diagnostics: or(fc.array(some({ range, message: text }), { maxLength: 1 })),
        only: junk,
      }),
      command: or(fc.constantFrom(...Object.keys(COMMANDS).filter(isSafe))),
      arguments: or(fc.array(some(place), { maxLength: 2 })),
      sessionId: or(fc.constant(sessionId)),
      text,
      name: text,
      proposalId: text,
      instruction: text,
      workflow: junk,
    });
    for (const [method, value] of fc.sample(fc.tuple(fc.constantFrom(...methods), params), {
      seed: index,
      numRuns: 400,
    })) {
      if (/\/did|^\$/.test(method))
        editor.server.child.stdin.write(framed(JSON.stringify({ jsonrpc: '2.0', method, params: value })));
      else
        await editor
          .request(method, value as object)
          .catch((error) =>
            assert.ok(error.code < 0 && !/disposed|closed/i.test(error.message), error.message),
          );
    }
    const { text: answer, error } = await editor.send('Hi');
    assert.equal(answer, 'Still here', error);
    await editor.request('llma/completion/setEnabled', { enabled: true });
    assert.match((await editor.ghostText(editor.open('b.py', 'y = ‸\n'))).insertText, /Still/);
    assert.equal(scratch.read('a.py'), 'x = 1\n');
  });
}
