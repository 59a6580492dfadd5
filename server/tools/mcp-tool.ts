import type { ToolSpec } from '../model/messages.ts';
import type { Tool } from './tool.ts';

export interface RemoteTool {
  spec: ToolSpec;
  title: string;
  call(input: Record<string, unknown>, signal: AbortSignal): Promise<string>;
}

/** The server checks the arguments against its own schema. */
export function mcpTool(remote: RemoteTool): Tool {
  return {
    spec: remote.spec,
    kind: 'mcp',
    bind: (input) => ({
      title: remote.title,
      prepare: () => ({ kind: 'mcp', input, run: (signal) => remote.call(input, signal) }),
    }),
  };
}
