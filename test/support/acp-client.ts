import { readFileSync, writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { ModelServer, type Script } from './model-server.ts';
import { type Files, Scratch } from './scratch.ts';

/** The SDK's own client, on a real llma process. */
export class AcpClient {
  readonly updates: any[] = [];
  readonly permissions: any[] = [];
  readonly writes: any[] = [];
  /** Typing that has not been saved, by absolute path. */
  readonly unsaved = new Map<string, string>();
  /** Zed saves what an agent writes. */
  savesWrites = true;
  choose: (request: any) => string | Promise<string> = () => 'once';
  sessionId = '';
  readonly server;
  readonly #agent;

  constructor(readonly scratch: Scratch) {
    this.server = scratch.start(['acp']);
    const { stdin, stdout, stderr } = this.server.child;
    stderr.pipe(process.stderr, { end: false });
    this.#agent = client({ name: 'test' })
      .onNotification('session/update', ({ params }) => void this.updates.push(params.update))
      .onRequest('session/request_permission', async ({ params }) => {
        this.permissions.push(params);
        return { outcome: { outcome: 'selected', optionId: await this.choose(params) } };
      })
      .onRequest('fs/read_text_file', ({ params: { path } }) => ({
        content: this.unsaved.get(path) ?? readFileSync(path, 'utf8'),
      }))
      .onRequest('fs/write_text_file', ({ params }) => {
        this.writes.push(params);
        this.unsaved.set(params.path, params.content);
        if (this.savesWrites) this.save(params.path);
        return {};
      })
      .connect(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as any)).agent;
  }

  static async start(scratch: Scratch, fs = { readTextFile: true, writeTextFile: true }) {
    const acp = new AcpClient(scratch);
    await acp.request('initialize', { protocolVersion: 1, clientCapabilities: { fs } });
    return acp;
  }

  save(path: string) {
    writeFileSync(path, this.unsaved.get(path)!);
    this.unsaved.delete(path);
  }

  request(method: string, params: object = {}): Promise<any> {
    return this.#agent.request(method, { sessionId: this.sessionId, ...params });
  }

  failure(method: string, params: object): Promise<string> {
    return this.request(method, params).then(
      () => Promise.reject(new Error(`${method} succeeded`)),
      (error) => error.message,
    );
  }

  async open(mcpServers: object[] = [], cwd = this.scratch.root) {
    const session = await this.request('session/new', { cwd, mcpServers });
    this.sessionId = session.sessionId;
    return session;
  }

  async prompt(text: string, ...blocks: object[]): Promise<string> {
    return (await this.request('session/prompt', { prompt: [{ type: 'text', text }, ...blocks] })).stopReason;
  }

  cancel() {
    return this.#agent.notify('session/cancel', { sessionId: this.sessionId });
  }

  all(kind: string) {
    return this.updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  }

  text(kind = 'agent_message_chunk') {
    return this.all(kind)
      .map(({ content }) => content.text)
      .join('');
  }

  /** Each tool call as it stands after its updates. */
  get cards() {
    return this.all('tool_call').map((card) =>
      Object.assign(
        {},
        card,
        ...this.all('tool_call_update').filter(({ toolCallId }) => toolCallId === card.toolCallId),
      ),
    );
  }
}

export async function startAcp(
  options: {
    files?: Files;
    replies?: Script[];
    provider?: object;
    settings?: object;
    fs?: { readTextFile: boolean; writeTextFile: boolean };
    mcpServers?: object[];
  } = {},
) {
  const scratch = new Scratch(options.files);
  const model = await ModelServer.start(...(options.replies ?? []));
  scratch.configure({ ...model.settings(options.provider), ...options.settings });
  const acp = await AcpClient.start(scratch, options.fs);
  return { scratch, model, acp, session: await acp.open(options.mcpServers) };
}
