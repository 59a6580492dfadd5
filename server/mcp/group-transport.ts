import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { within } from '../core/async.ts';
import { LIMITS } from '../core/limits.ts';
import { tailOf } from '../core/text.ts';
import { type ProcessGroup, type Program, spawnGroup } from '../process/spawn-group.ts';

const GRACE_MS = 300;

/** MCP over standard input and output. The SDK's own transport ends only the direct child, and nothing if llma is killed. */
export class GroupTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote to standard error, which usually says why it failed. */
  lastWords = '';
  #running: { group: ProcessGroup; closed: Promise<void> } | undefined;
  readonly #buffer = new ReadBuffer({ maxBufferSize: LIMITS.mcpMessageBytes.value });

  constructor(
    private readonly program: Program,
    private readonly cwd: string,
    private readonly variables: Record<string, string>,
  ) {}

  async start(): Promise<void> {
    const group = spawnGroup(this.program, {
      cwd: this.cwd,
      env: { ...getDefaultEnvironment(), ...this.variables },
    });
    const closed = new Promise<void>((resolve) => group.child.once('close', () => resolve()));
    this.#running = { group, closed };
    void closed.then(() => this.onclose?.());
    const remember = (text: unknown): void => {
      this.lastWords = tailOf(this.lastWords + String(text), 400);
    };
    group.child.on('error', remember);
    group.stderr.setEncoding('utf8').on('data', remember);
    group.stdout.on('data', (chunk: Buffer) => {
      try {
        this.#buffer.append(chunk);
        this.#deliver();
      } catch (error) {
        remember(error);
        group.kill();
      }
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#running?.group.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#running) return;
    const { group, closed } = this.#running;
    group.stdin.end();
    await within(GRACE_MS, closed);
    group.kill();
  }

  #deliver(): void {
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers print banners and logs between their messages.
      }
    }
  }
}
