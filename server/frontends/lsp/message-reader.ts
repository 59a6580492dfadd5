import type { Readable } from 'node:stream';
import {
  AbstractMessageReader,
  type DataCallback,
  type Disposable,
  ErrorCodes,
  type Message,
  MessageType,
  type MessageWriter,
} from 'vscode-languageserver/node';
import { isRecord, tryParseJson } from '../../core/json.ts';
import { formatBytes, LIMITS } from '../../core/limits.ts';

const HEADER = /content-length: *(\d{1,15}) *\r?\n(?:[\w-]+:.*\r?\n)*\r?\n/i;
/** Of a header, and of each end of a message that is too large. */
const GLIMPSE_BYTES = 2048;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;

interface Body {
  length: number;
  received: number;
  chunks: Buffer[];
}

/** The library's reader has no size limit, and never finds the next message after a damaged header. */
export class ResilientReader extends AbstractMessageReader {
  #unframed: Buffer = Buffer.alloc(0);
  #body: Body | undefined;
  #deliver: DataCallback = () => undefined;

  constructor(
    private readonly input: Readable,
    private readonly writer: MessageWriter,
  ) {
    super();
  }

  listen(callback: DataCallback): Disposable {
    this.#deliver = callback;
    const take = (chunk: Buffer): void => {
      for (let rest = chunk; rest.length > 0; )
        rest = this.#body ? this.#takeBody(this.#body, rest) : this.#takeHeader(rest);
    };
    this.input.on('data', take).on('error', (error) => this.fireError(error));
    return { dispose: () => this.input.off('data', take) };
  }

  /** Whatever stands before a header is passed over. Each of these gives the bytes that it did not use. */
  #takeHeader(bytes: Buffer): Buffer {
    const known = this.#unframed.length;
    const seen = Buffer.concat([this.#unframed, bytes.subarray(0, GLIMPSE_BYTES)]);
    const header = HEADER.exec(seen.toString('latin1'));
    this.#unframed = header ? Buffer.alloc(0) : seen.subarray(-GLIMPSE_BYTES);
    if (!header) return bytes.subarray(GLIMPSE_BYTES);
    this.#body = { length: Number(header[1]), received: 0, chunks: [] };
    return bytes.subarray(header.index + header[0].length - known);
  }

  #takeBody(body: Body, bytes: Buffer): Buffer {
    const part = bytes.subarray(0, body.length - body.received);
    const isTooLarge = body.length > LIMITS.protocolMessageBytes.value;
    body.received += part.length;
    body.chunks.push(part);
    if (isTooLarge && body.received > 2 * GLIMPSE_BYTES) {
      const kept = Buffer.concat(body.chunks);
      body.chunks = [kept.subarray(0, GLIMPSE_BYTES), kept.subarray(-GLIMPSE_BYTES)];
    }
    if (body.received === body.length) {
      this.#body = undefined;
      const text = Buffer.concat(body.chunks).toString();
      if (isTooLarge) this.#refuse(text, body.length);
      else this.#parse(text);
    }
    return bytes.subarray(part.length);
  }

  #parse(text: string): void {
    const message = tryParseJson(text);
    if (isRecord(message)) return this.#pass(message);
    const code = message === undefined ? ErrorCodes.ParseError : ErrorCodes.InvalidRequest;
    this.#send({ id: null, error: { code, message: 'The message is not a JSON object.' } });
  }

  /** `ends` is the message without its middle, which is enough to tell whom to answer. */
  #refuse(ends: string, length: number): void {
    const limit = formatBytes(LIMITS.protocolMessageBytes.value);
    const message = `A message of ${formatBytes(length)} was refused; the limit is ${limit}.`;
    const field = (name: string): string | undefined =>
      new RegExp(`"${name}"\\s*:\\s*("(?:[^"\\\\]|\\\\.)*")`).exec(ends)?.[1];
    const [method, uri] = [field('method'), field('uri')].map((json) => tryParseJson(json ?? ''));
    const found =
      new RegExp(`^\\s*\\{[^{[]*${ID}`).exec(ends) ?? new RegExp(`${ID}[^}\\]]*\\}\\s*$`).exec(ends);
    const answer = found && {
      id: tryParseJson(found[1] ?? ''),
      error: { code: ErrorCodes.InvalidRequest, message },
    };
    if (answer) return method === undefined ? this.#pass(answer) : this.#send(answer);
    this.#send({
      method: 'window/showMessage',
      params: { type: MessageType.Warning, message: `llma: ${message}` },
    });
    // Our copy of the document is now wrong, so it must not be edited.
    if (method === 'textDocument/didChange')
      this.#pass({ method: 'textDocument/didClose', params: { textDocument: { uri } } });
  }

  #pass(message: object): void {
    try {
      this.#deliver({ jsonrpc: '2.0', ...message } as Message);
    } catch (error) {
      this.fireError(error);
    }
  }

  #send(message: object): void {
    this.writer.write({ jsonrpc: '2.0', ...message } as Message).catch(() => undefined);
  }
}
