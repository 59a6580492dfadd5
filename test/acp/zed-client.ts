// Stands in for Zed's agent panel: it formats and saves what it is given, and keeps the Edits list as Zed does.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { revertAround } from '../../server/undo/take-back.ts';
import { applyEdits } from '../../server/core/text.ts';
import { ModelServer, type Script } from '../support/model-server.ts';
import { type Files, Scratch } from '../support/scratch.ts';

interface Buffer {
  text: string;
  /** As it was last loaded or saved. Undefined once the file is deleted; the buffer then keeps its text. */
  onDisk?: string;
  /** What Reject All goes back to. Undefined while the file is not in the list. */
  base?: string;
}

export class ZedClient {
  readonly updates: any[] = [];
  /** Off, the buffers miss what changes on disk. */
  isWatching = true;
  readonly #buffers = new Map<string, Buffer>();
  readonly #agent;
  #sessionId = '';

  private constructor(
    readonly scratch: Scratch,
    readonly model: ModelServer,
  ) {
    const { stdin, stdout, stderr } = scratch.start(['acp']).child;
    stderr.pipe(process.stderr, { end: false });
    this.#agent = client({ name: 'zed' })
      .onNotification('session/update', ({ params }) => void this.updates.push(params.update))
      .onRequest('session/request_permission', () => ({ outcome: { outcome: 'selected', optionId: 'once' } }))
      .onRequest('fs/read_text_file', ({ params: { path } }) => ({ content: this.#buffer(path).text }))
      .onRequest('fs/write_text_file', ({ params: { path, content } }) => {
        const buffer = this.#buffer(path);
        buffer.base ??= buffer.text;
        this.#save(path, content.replace(/ +$/gm, ''));
        return {};
      })
      .connect(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as any)).agent;
  }

  static async start(files: Files) {
    const [scratch, model] = [new Scratch(files), await ModelServer.start()];
    scratch.configure(model.settings());
    const zed = new ZedClient(scratch, model);
    await zed.#agent.request('initialize', {
      protocolVersion: 1,
      clientInfo: { name: 'zed', version: '0.226.4' },
      clientCapabilities: {
        fs: { readTextFile: true, writeTextFile: true },
        _meta: { terminal_output: true },
      },
    });
    zed.#sessionId = (
      await zed.#agent.request('session/new', { cwd: scratch.root, mcpServers: [] })
    ).sessionId;
    return zed;
  }

  /** Gives the words that came back. */
  async send(text: string, ...replies: Script[]) {
    this.model.reply(...replies);
    const from = this.updates.length;
    await this.#agent.request('session/prompt', {
      sessionId: this.#sessionId,
      prompt: [{ type: 'text', text }],
    });
    const chunks = this.updates
      .slice(from)
      .filter((update) => update.sessionUpdate === 'agent_message_chunk');
    return chunks
      .map(({ content }) => content.text)
      .join('')
      .trim();
  }

  /** The names in the Edits list. */
  get edits() {
    return this.#listed().map((path) => relative(this.scratch.root, path));
  }

  rejectAll() {
    for (const path of this.#listed()) this.#save(path, this.#buffer(path).base!);
  }

  keepAll() {
    for (const buffer of this.#buffers.values()) buffer.base = undefined;
  }

  /** Leaves it unsaved. */
  type(name: string, text: string) {
    this.#changeAsUser(this.#buffer(this.scratch.path(name)), text);
  }

  #listed() {
    return [...this.#buffers.keys()].filter((path) => {
      const { base, text } = this.#buffer(path);
      return base !== undefined && base !== text;
    });
  }

  #buffer(path: string) {
    const onDisk = existsSync(path) ? readFileSync(path, 'utf8') : undefined;
    const plain = onDisk?.replaceAll('\r\n', '\n');
    const buffer = this.#buffers.get(path) ?? { text: plain ?? '', onDisk };
    this.#buffers.set(path, buffer);
    if (!this.isWatching || onDisk === buffer.onDisk) return buffer;
    if (plain === undefined) buffer.base = undefined;
    else this.#changeAsUser(buffer, plain);
    return Object.assign(buffer, { onDisk });
  }

  /** A change that does not touch the listed edits goes into the base too. */
  #changeAsUser(buffer: Buffer, text: string) {
    const reverts = buffer.base !== undefined && revertAround(buffer.base, buffer.text, text);
    if (reverts) buffer.base = applyEdits(text, reverts);
    buffer.text = text;
  }

  #save(path: string, text: string) {
    const buffer = this.#buffer(path);
    const onDisk = buffer.onDisk?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
    writeFileSync(path, onDisk);
    Object.assign(buffer, { text, onDisk });
  }
}
