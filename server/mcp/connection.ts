import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  type CallToolResult,
  type Tool,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import manifest from '../../package.json' with { type: 'json' };
import { type Environment, expandVariables, lacksVariables } from '../config/environment.ts';
import { unlessAborted, within } from '../core/async.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { Settings } from '../core/settings/index.ts';
import { oneLine } from '../core/text.ts';
import { askLoginShell } from '../process/login-shell.ts';
import { which } from '../process/which.ts';
import { GroupTransport } from './group-transport.ts';

export type ServerConfig = Settings['mcp']['servers'][number];

type Link = {
  client: Client;
  transport: GroupTransport | StreamableHTTPClientTransport;
  ready: Promise<void>;
  startedAt: number;
};

const START_TIMEOUT_MS = LIMITS.mcpStartSeconds.value * 1000;
const SILENCE_TIMEOUT_MS = LIMITS.mcpSilenceSeconds.value * 1000;
const MOST_PAGES = 100;

/** One MCP server. It is started when needed, and again after it has ended. */
export class McpConnection {
  tools: Tool[] = [];
  #link: Link | undefined;

  constructor(
    readonly config: ServerConfig,
    private readonly cwd: string,
    private readonly environment: Environment,
  ) {}

  /** Waits until `patienceMs` after the start, so a server that hangs delays one turn only. Throws when it is not ready. */
  async ready(patienceMs: number, signal: AbortSignal): Promise<Client> {
    if (!this.#link && this.#needsLoginShell()) await unlessAborted(askLoginShell(this.environment), signal);
    this.#link ??= this.#connect();
    const { client, ready, startedAt } = this.#link;
    const isReady = await unlessAborted(
      within(
        Math.max(0, startedAt + patienceMs - Date.now()),
        ready.then(() => true),
      ),
      signal,
    );
    if (!isReady) throw new UserError('it has not answered yet');
    return client;
  }

  async call(
    name: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
    isRetry = false,
  ): Promise<CallToolResult> {
    const client = await this.ready(START_TIMEOUT_MS, signal);
    // The SDK never removes its listener, and would cancel a finished call at the next stop.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal.addEventListener('abort', abort);
    const timing = {
      timeout: SILENCE_TIMEOUT_MS,
      resetTimeoutOnProgress: true,
      maxTotalTimeout: LIMITS.commandSeconds.value * 1000,
    };
    try {
      return (await client.callTool({ name, arguments: input }, undefined, {
        ...timing,
        signal: own.signal,
        onprogress: () => undefined,
      })) as CallToolResult;
    } catch (error) {
      if (error instanceof StreamableHTTPError || error instanceof TypeError) await this.close();
      // The server has forgotten the session, so the call never ran and is safe to repeat.
      if (error instanceof StreamableHTTPError && error.code === 404 && !isRetry)
        return await this.call(name, input, signal, true);
      throw error;
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  async close(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    if (link?.transport instanceof StreamableHTTPClientTransport)
      await within(1000, link.transport.terminateSession()).catch(() => undefined);
    await link?.client.close();
  }

  #needsLoginShell(): boolean {
    return (
      this.#isOffPath() ||
      lacksVariables(JSON.stringify(this.config).replaceAll('${workspaceFolder}', ''), this.environment)
    );
  }

  #isOffPath(): boolean {
    const { command } = this.config;
    return command !== undefined && !/[/\\$]/.test(command) && !which(command, this.environment.variables);
  }

  #connect(): Link {
    const transport = this.#transport();
    const client = new Client({ name: 'llma', version: manifest.version });
    const forget = (): void => {
      if (this.#link?.client === client) this.#link = undefined;
    };
    client.onclose = forget;
    // The SDK's own refresh reads the first page only.
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.#listTools(client));
    const ready = client
      .connect(transport, { timeout: START_TIMEOUT_MS })
      .then(() => this.#listTools(client))
      .catch((error: unknown) => {
        forget();
        void client.close();
        throw new UserError(
          oneLine((transport instanceof GroupTransport && transport.lastWords) || messageOf(error), 300),
        );
      });
    return { client, transport, ready, startedAt: Date.now() };
  }

  #transport(): Link['transport'] {
    const { name, command, args, env, url, headers } = this.config;
    const expand = (value: string): string =>
      expandVariables(
        value.replaceAll('${workspaceFolder}', this.cwd),
        this.environment,
        `MCP server "${name}"`,
      );
    const expandAll = (values: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expand(value)]));
    if (command) {
      const PATH = this.#isOffPath() && this.environment.loginVariables.get('PATH');
      return new GroupTransport({ command: expand(command), args: args.map(expand) }, this.cwd, {
        ...(PATH && { PATH }),
        ...expandAll(env),
      });
    }
    return new StreamableHTTPClientTransport(new URL(expand(url ?? '')), {
      requestInit: { headers: expandAll(headers) },
    });
  }

  async #listTools(client: Client): Promise<void> {
    if (!client.getServerCapabilities()?.tools) return;
    const tools = new Map<string, Tool>();
    const cursors = new Set<string | undefined>();
    for (let cursor: string | undefined; !cursors.has(cursor) && cursors.size < MOST_PAGES; ) {
      cursors.add(cursor);
      const page = await client.listTools({ cursor });
      for (const tool of page.tools) tools.set(tool.name, tool);
      cursor = page.nextCursor || undefined;
    }
    this.tools = [...tools.values()];
  }
}
