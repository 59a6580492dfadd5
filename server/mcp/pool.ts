import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { Environment } from '../config/environment.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { hashText } from '../core/text.ts';
import type { ToolSpec } from '../model/messages.ts';
import { McpConnection, type ServerConfig } from './connection.ts';

export interface McpTool {
  spec: ToolSpec;
  title: string;
  call(input: Record<string, unknown>, signal: AbortSignal): Promise<string>;
}

const PATIENCE_MS = 8000;
const NAME_CHARS = 64;

/** One project's MCP servers, kept across turns. */
export class McpPool {
  #connections = new Map<string, McpConnection>();

  constructor(
    private readonly root: string,
    private readonly environment: Environment,
  ) {}

  /** Brings the pool in line with `servers`. One that is not ready is left out, and named in `problems`. */
  async tools(
    servers: readonly ServerConfig[],
    signal: AbortSignal,
  ): Promise<{ tools: McpTool[]; problems: string[] }> {
    const connections = this.#use(servers);
    const problems: string[] = [];
    const ready = await Promise.all(
      connections.map(async (connection) => {
        try {
          await connection.ready(PATIENCE_MS, signal);
          return [connection];
        } catch (error) {
          signal.throwIfAborted();
          problems.push(
            `Going on without the MCP server "${connection.config.name}": ${messageOf(error).replace(/\.$/, '')}.`,
          );
          return [];
        }
      }),
    );
    const taken = new Set<string>();
    return { tools: ready.flat().flatMap((connection) => toolsOf(connection, taken)), problems };
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#connections.values()].map((connection) => connection.close()));
  }

  #use(servers: readonly ServerConfig[]): McpConnection[] {
    const before = this.#connections;
    this.#connections = new Map(
      servers.map((config) => {
        const key = JSON.stringify(config);
        return [key, before.get(key) ?? new McpConnection(config, this.root, this.environment)];
      }),
    );
    for (const [key, connection] of before) if (!this.#connections.has(key)) void connection.close();
    return [...this.#connections.values()];
  }
}

function toolsOf(connection: McpConnection, taken: Set<string>): McpTool[] {
  const server = connection.config.name;
  return connection.tools.map(
    ({ name, title, description = '', inputSchema: { $schema: _, ...parameters } }) => ({
      spec: {
        name: uniqueName(server, name, taken),
        description,
        parameters: { properties: {}, ...parameters },
      },
      title: `Use ${title ?? name} (${server})`,
      async call(input, signal) {
        const result = await connection.call(name, input, signal);
        if (result.isError) throw new UserError(textOf(result));
        return textOf(result);
      },
    }),
  );
}

/** A name that had to be altered gets a hash of the original, so a remembered consent cannot pass to another tool. */
function uniqueName(server: string, tool: string, taken: Set<string>): string {
  const plain = `mcp_${server}_${tool}`;
  const valid = plain.replace(/[^\w-]/g, '_');
  let name = valid === plain && plain.length <= NAME_CHARS ? plain : undefined;
  for (let attempt = 0; name === undefined || taken.has(name); attempt++) {
    name = `${valid.slice(0, NAME_CHARS - 7)}_${hashText(JSON.stringify([server, tool, attempt])).slice(0, 6)}`;
  }
  taken.add(name);
  return name;
}

function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `[${part.name}](${part.uri})`;
    if (part.type !== 'resource') return `[${part.mimeType} content, not shown]`;
    return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}: binary content, not shown]`;
  });
  return parts.join('\n') || (structuredContent ? JSON.stringify(structuredContent) : '(No output.)');
}
