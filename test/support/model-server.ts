import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onCleanup } from './test.ts';

export interface ModelRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** The client closed the connection before the response was complete. */
  aborted: boolean;
}

export interface ScriptedReply {
  /** An array is sent piece by piece, and a promise in it is awaited first. */
  text?: string | (string | Promise<unknown>)[];
  reasoning?: string;
  /** Tool name and arguments; a string is sent as it is. */
  calls?: [name: string, args: object | string][];
  /** Null ends the stream with no finish reason. */
  finish?: string | null;
  usage?: object;
  /** Keeps the connection open after the text. */
  hang?: boolean;
  /** Sends `body` whole, with this status. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  raw?: (response: ServerResponse) => unknown;
}

type Reply = string | ScriptedReply;
export type Script = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** A scripted OpenAI-compatible server on loopback. */
export class ModelServer {
  /** The requests that asked for text, in order. */
  readonly requests: ModelRequest[] = [];
  /** Paths that are answered from the script. */
  generating = ['/v1/chat/completions', '/v1/completions', '/infill'];
  /** JSON answers, or statuses, for other paths. The rest get 404. */
  pages: Record<string, unknown> = { '/v1/models': { data: [{ id: 'scripted' }] } };
  /** Answers once the queued replies are used up. */
  fallback: Script = { status: 400, body: { error: { message: 'The script has no more replies.' } } };
  url = '';
  readonly #queue: Script[] = [];
  #callCount = 0;
  readonly #http = createServer((incoming, response) => {
    void incoming.toArray().then(
      (chunks) => {
        const body = chunks.length > 0 ? JSON.parse(Buffer.concat(chunks).toString()) : undefined;
        return this.#answer(
          { path: incoming.url!, headers: incoming.headers, body, aborted: false },
          response,
        );
      },
      () => undefined,
    );
  });

  static async start(...replies: Script[]) {
    const server = new ModelServer().reply(...replies);
    await new Promise<void>((resolve) => server.#http.listen(0, '127.0.0.1', resolve));
    server.url = `http://127.0.0.1:${(server.#http.address() as AddressInfo).port}/v1`;
    onCleanup(() => server.close());
    return server;
  }

  reply(...replies: Script[]) {
    this.#queue.push(...replies);
    return this;
  }

  /** Settings that make this the only provider. */
  settings(provider: object = {}) {
    return { providers: { test: { baseUrl: this.url, models: ['scripted'], ...provider } } };
  }

  /** Everything that was sent, for checking that something was or was not. */
  get sent() {
    return JSON.stringify(this.requests.map(({ body }) => body));
  }

  close() {
    this.#http.closeAllConnections();
    return new Promise((resolve) => this.#http.close(resolve));
  }

  async #answer(request: ModelRequest, response: ServerResponse) {
    const path = request.path.split('?')[0];
    if (!this.generating.includes(path)) {
      const page = this.pages[path];
      if (typeof page === 'number') return sendWhole(response, { status: page });
      return sendWhole(
        response,
        page ? { status: 200, body: page } : { status: 404, body: { error: 'Not found' } },
      );
    }
    this.requests.push(request);
    response.on('close', () => {
      request.aborted = !response.writableEnded;
    });
    const script = this.#queue.shift() ?? this.fallback;
    const scripted = typeof script === 'function' ? await script(request) : script;
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted;
    if (reply.raw) return reply.raw(response);
    return reply.status ? sendWhole(response, reply) : this.#stream(path, reply, response);
  }

  async #stream(path: string, reply: ScriptedReply, response: ServerResponse) {
    const { calls = [], finish = calls.length > 0 ? 'tool_calls' : 'stop' } = reply;
    const send = (event: object) => response.write(`data: ${JSON.stringify(event)}\n\n`);
    const delta = (fields: object) => send({ choices: [{ index: 0, delta: fields }] });
    const piece = (text: string, finish_reason: string | null = null) => {
      if (path === '/infill')
        return send({
          content: text,
          stop: finish_reason !== null,
          stop_type: finish_reason === 'length' ? 'limit' : 'eos',
        });
      const content = path.includes('/chat/') ? { delta: { content: text } } : { text };
      return send({ choices: [{ index: 0, ...content, finish_reason }] });
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    if (reply.reasoning) delta({ reasoning_content: reply.reasoning });
    for (const part of [reply.text ?? []].flat()) {
      if (typeof part === 'string') piece(part);
      else await part;
    }
    calls.forEach(([name, args], index) => {
      const json = typeof args === 'string' ? args : JSON.stringify(args);
      delta({
        tool_calls: [
          { index, id: `call_${++this.#callCount}`, type: 'function', function: { name, arguments: '' } },
        ],
      });
      for (const part of [json.slice(0, 5), json.slice(5)])
        delta({ tool_calls: [{ index, function: { arguments: part } }] });
    });
    if (reply.hang) return;
    if (finish !== null) {
      piece('', finish);
      send({ choices: [], usage: reply.usage ?? { prompt_tokens: 10, completion_tokens: 5 } });
      response.write('data: [DONE]\n\n');
    }
    response.end();
  }
}

/** A reply that calls one tool. */
export function call(name: string, args: object | string = {}): ScriptedReply {
  return { calls: [[name, args]] };
}

/** A promise that the test settles, to hold a reply back. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

function sendWhole(response: ServerResponse, { status, body = '', headers }: ScriptedReply) {
  response.writeHead(status!, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}
