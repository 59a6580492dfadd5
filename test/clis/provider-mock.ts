import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onCleanup } from '../support/test.ts';

type Call = [name: string, args: object];
type Send = (event: object, name?: string) => void;

/** Speaks each vendor's API. It has the CLI try to write `made.txt` in the folder that `where` gives, and then says "All done." */
export async function startProviderMock(where: () => string) {
  const bodies: string[] = [];
  const server = createServer((request, response) => {
    void request.toArray().then((chunks) => {
      const text = Buffer.concat(chunks).toString();
      const dialect = DIALECTS.find(({ path }) => path.test(request.url!));
      if (!dialect) return void response.writeHead(404).end('{}');
      bodies.push(text);
      const calls = JSON.parse(text).tools?.length > 0 && !dialect.answered.test(text);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      const send: Send = (event, name) =>
        response.write(`${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
      dialect.reply(send, calls ? dialect.write(`${where()}/made.txt`) : undefined);
      response.end();
    });
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onCleanup(() => (server.closeAllConnections(), server.close()));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, bodies };
}

const ANSWER = 'All done.';

const DIALECTS: {
  path: RegExp;
  answered: RegExp;
  write(path: string): Call;
  reply(send: Send, call?: Call): void;
}[] = [
  {
    path: /\/v1\/messages(\?|$)/,
    answered: /"tool_result"/,
    write: (file_path) => ['Write', { file_path, content: 'made\n' }],
    reply(send, call) {
      const event = (type: string, fields = {}) => send({ type, ...fields }, type);
      const usage = { input_tokens: 10, output_tokens: 5 };
      event('message_start', {
        message: {
          id: `msg_${Math.random()}`,
          type: 'message',
          role: 'assistant',
          model: 'mock',
          content: [],
          usage,
        },
      });
      event('content_block_start', {
        index: 0,
        content_block: call
          ? { type: 'tool_use', id: 'toolu_1', name: call[0], input: {} }
          : { type: 'text', text: '' },
      });
      event('content_block_delta', {
        index: 0,
        delta: call
          ? { type: 'input_json_delta', partial_json: JSON.stringify(call[1]) }
          : { type: 'text_delta', text: ANSWER },
      });
      event('content_block_stop', { index: 0 });
      event('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage });
      event('message_stop');
    },
  },
  {
    path: /\/responses$/,
    answered: /"function_call_output"/,
    write: (path) => ['exec_command', { cmd: `echo made > ${path}` }],
    reply(send, call) {
      const event = (type: string, fields: object) => send({ type, ...fields }, type);
      const item = call
        ? { type: 'function_call', call_id: 'call_1', name: call[0], arguments: JSON.stringify(call[1]) }
        : { type: 'message', role: 'assistant', id: 'm1', content: [{ type: 'output_text', text: ANSWER }] };
      event('response.created', { response: { id: 'r1' } });
      event('response.output_item.done', { item });
      event('response.completed', {
        response: { id: 'r1', usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } },
      });
    },
  },
  {
    path: /:streamGenerateContent/,
    answered: /"functionResponse"/,
    write: (file_path) => ['write_file', { file_path, content: 'made\n' }],
    reply(send, call) {
      const parts = [call ? { functionCall: { name: call[0], args: call[1] } } : { text: ANSWER }];
      const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 };
      send({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata });
    },
  },
  {
    path: /\/chat\/completions$/,
    answered: /"role":"tool"/,
    write: (filePath) => ['write', { filePath, content: 'made\n' }],
    reply(send, call) {
      const delta = call
        ? {
            tool_calls: [
              {
                index: 0,
                id: 'call_1',
                type: 'function',
                function: { name: call[0], arguments: JSON.stringify(call[1]) },
              },
            ],
          }
        : { content: ANSWER };
      send({ choices: [{ index: 0, delta }] });
      send({
        choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: 10, completion_tokens: 5 },
      });
    },
  },
];
