import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  type CancellationToken,
  createMessageConnection,
  ErrorCodes,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from 'vscode-jsonrpc/node';
import { FakeBuffer } from './fake-buffer.ts';
import { ModelServer, type Script } from './model-server.ts';
import { type Files, REPOSITORY, Scratch } from './scratch.ts';
import { onCleanup, until } from './test.ts';

export const EDITORS = ['vscode', 'neovim', 'helix', 'zed', 'emacs'] as const;

export interface EditorOptions {
  /** Whose capabilities to send. */
  editor?: (typeof EDITORS)[number];
  /** Whether to announce llma's protocol extensions. */
  extensions?: boolean;
  initializationOptions?: unknown;
  /** The answer to `workspace/configuration`. */
  configuration?: unknown;
  /** Null opens no folder. */
  root?: string | null;
}

const LANGUAGES: Record<string, string> = {
  '.ts': 'typescript',
  '.js': 'javascript',
  '.py': 'python',
  '.md': 'markdown',
  '.rs': 'rust',
  '.go': 'go',
};

/** A scratch project, a scripted model set as its provider, and an editor attached to a real llma process. */
export async function startEditor(
  options: EditorOptions & { files?: Files; settings?: object; provider?: object; replies?: Script[] } = {},
) {
  const scratch = new Scratch(options.files);
  const model = await ModelServer.start(...(options.replies ?? []));
  scratch.configure({ ...model.settings(options.provider), ...options.settings });
  return { scratch, model, editor: await FakeEditor.start(scratch, options) };
}

export class FakeEditor {
  readonly buffers = new Map<string, FakeBuffer>();
  /** Every request and notification from the server, in order. */
  readonly received: { method: string; params: any }[] = [];
  readonly server;
  readonly connection;
  capabilities: any;
  /** Answers to the server's requests. Replace one to change the editor's habits. */
  readonly handlers: Record<string, (params: any, token: CancellationToken) => unknown> = {
    'client/registerCapability': () => null,
    'window/workDoneProgress/create': () => null,
    'workspace/configuration': () => [this.options.configuration ?? null],
    'workspace/applyEdit': ({ edit }) => this.applyEdit(edit),
    'llma/approve': () => ({ decision: 'deny' }),
    'llma/save': ({ uris }) => {
      for (const uri of uris) this.buffers.get(uri)!.save();
      return null;
    },
  };

  private constructor(
    readonly scratch: Scratch,
    readonly options: EditorOptions,
  ) {
    this.server = scratch.start(['--stdio']);
    const { stdin, stdout, stderr } = this.server.child;
    stderr.pipe(process.stderr, { end: false });
    const reader = new StreamMessageReader(stdout);
    // When a server is killed in the middle of a message, this timer would keep the test's process alive for ever.
    reader.partialMessageTimeout = 0;
    this.connection = createMessageConnection(reader, new StreamMessageWriter(stdin));
    this.connection.onNotification((method, params) => void this.received.push({ method, params }));
    this.connection.onUnhandledProgress(
      (params) => void this.received.push({ method: '$/progress', params }),
    );
    this.connection.onRequest((method, params, token) => {
      this.received.push({ method, params });
      return this.handlers[method]
        ? this.handlers[method](params, token)
        : new ResponseError(ErrorCodes.MethodNotFound, method);
    });
    this.connection.onClose(() => this.connection.dispose());
    this.connection.listen();
    onCleanup(async () => {
      for (const method of ['llma/sync', 'shutdown']) await this.request(method).catch(() => undefined);
    });
  }

  static async start(scratch: Scratch, options: EditorOptions = {}) {
    const { editor: name = 'vscode', extensions = true, root = scratch.root } = options;
    const editor = new FakeEditor(scratch, options);
    const capabilities = JSON.parse(
      readFileSync(join(REPOSITORY, `test/fixtures/capabilities/${name}.json`), 'utf8'),
    );
    if (extensions) capabilities.experimental = { llma: { version: 1 } };
    const rootUri = root && pathToFileURL(root).href;
    const result = await editor.request('initialize', {
      processId: process.pid,
      clientInfo: { name },
      rootUri,
      workspaceFolders: rootUri && [{ uri: rootUri, name: 'project' }],
      capabilities,
      initializationOptions: options.initializationOptions,
    });
    editor.capabilities = result.capabilities;
    editor.notify('initialized', {});
    return editor;
  }

  async request(method: string, params: object = {}, token?: CancellationToken): Promise<any> {
    return token
      ? this.connection.sendRequest(method, params, token)
      : this.connection.sendRequest(method, params);
  }

  /** The message of the error that a request must fail with. */
  failure(method: string, params: object): Promise<string> {
    return this.request(method, params).then(
      (result) => Promise.reject(new Error(`${method} succeeded: ${JSON.stringify(result)}`)),
      (error) => error.message,
    );
  }

  notify(method: string, params: object) {
    void this.connection.sendNotification(method, params);
  }

  /** The params of each message with this method. */
  all(method: string) {
    return this.received.filter((message) => message.method === method).map(({ params }) => params);
  }

  get messages(): string[] {
    return this.all('window/showMessage').map(({ message }) => message);
  }

  get events() {
    return this.all('llma/event').map(({ event }) => event);
  }

  untilMessage(pattern: RegExp) {
    return until(`a message like ${pattern}`, () => this.messages.find((message) => pattern.test(message)));
  }

  /** Opens a file of the project, or a URI, with a cursor-marked fixture as its text; by default, the file's own. */
  open(name: string, fixture = this.scratch.read(name)) {
    const uri = /^\w+:/.test(name) ? name : this.scratch.uri(name);
    const buffer = new FakeBuffer(this.connection, this.capabilities.positionEncoding, uri, fixture);
    this.buffers.set(uri, buffer);
    const languageId = LANGUAGES[extname(name)] ?? 'plaintext';
    this.notify('textDocument/didOpen', {
      textDocument: { uri, languageId, version: buffer.version, text: buffer.text },
    });
    return buffer;
  }

  close({ uri }: FakeBuffer) {
    this.buffers.delete(uri);
    this.notify('textDocument/didClose', { textDocument: { uri } });
  }

  /** The first ghost-text item at the cursor. Trigger 1 is invoked, 2 automatic. */
  async ghostText({ uri, position }: FakeBuffer, triggerKind = 1) {
    const result = await this.request('textDocument/inlineCompletion', {
      textDocument: { uri },
      position,
      context: { triggerKind },
    });
    return result.items[0];
  }

  codeActions({ uri, range }: FakeBuffer, diagnostics: object[] = []): Promise<any[]> {
    return this.request('textDocument/codeAction', {
      textDocument: { uri },
      range,
      context: { diagnostics },
    });
  }

  async runAction(buffer: FakeBuffer, title: RegExp, diagnostics: object[] = []) {
    const actions = await this.codeActions(buffer, diagnostics);
    const action = actions.find((candidate) => title.test(candidate.title));
    if (!action)
      throw new Error(`No action like ${title} among: ${actions.map((other) => other.title).join(', ')}`);
    if (action.edit) this.applyEdit(action.edit);
    if (action.command) await this.request('workspace/executeCommand', action.command);
  }

  async newSession(params: object = {}): Promise<string> {
    return (await this.request('llma/session/new', params)).sessionId;
  }

  /** Runs one turn, in a new session unless `sessionId` is given. */
  async send(text: string, params: { sessionId?: string; mode?: string; [other: string]: unknown } = {}) {
    const sessionId = params.sessionId ?? (await this.newSession());
    return {
      sessionId,
      ...(await this.request('llma/chat/send', { mode: 'ask', ...params, sessionId, text })),
    };
  }

  /** Answers each approval with the next decision, and with the last one from then on. */
  decide(...decisions: (string | object)[]) {
    this.handlers['llma/approve'] = () => {
      const next = decisions.length > 1 ? decisions.shift() : decisions[0];
      return typeof next === 'string' ? { decision: next } : next;
    };
  }

  /** Like a strict editor, it refuses an edit for another version. */
  applyEdit(edit: any) {
    for (const { textDocument, edits } of edit.documentChanges) {
      const buffer = this.buffers.get(textDocument.uri);
      if (buffer?.version !== textDocument.version) return { applied: false, failureReason: 'stale version' };
      buffer!.applyEdits(edits);
    }
    return { applied: true };
  }
}
