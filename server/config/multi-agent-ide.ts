import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import type { Environment } from './environment.ts';
import { type Layer, parseLayer } from './layer.ts';
import { parseJsonc, readUserFile } from './user-file.ts';

export function multiAgentIdeFile({ home }: Environment): string {
  return join(home, '.multi-agent-ide', 'config.json');
}

/** The Multi-Agent IDE's settings, as the weakest source of `workflow.*`. */
export function readMultiAgentIdeLayer(path: string): Layer {
  try {
    const { value, fault } = parseJsonc(readUserFile(path) ?? '', path);
    if (fault || !isRecord(value)) return { entries: [], problems: fault ? [fault] : [] };
    const workflow = {
      runners: value.providers ?? null,
      cliPaths: value.cli_paths ?? null,
      timeoutSeconds: value.timeout_seconds ?? null,
      maxParallelAgents: value.max_parallel_agents ?? null,
    };
    return parseLayer({ workflow }, path);
  } catch (error) {
    return { entries: [], problems: [messageOf(error)] };
  }
}
