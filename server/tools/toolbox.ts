import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Toolbox } from '../agent/loop.ts';
import { previewOf } from '../core/change-set.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { ToolCall } from '../core/events/chat.ts';
import type { Journal } from '../core/events/index.ts';
import type { Host } from '../core/host.ts';
import { tryParseJson } from '../core/json.ts';
import { runProgram } from '../process/run.ts';
import { shellProgram } from '../process/spawn-group.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { applyChangeSet } from '../workspace/write.ts';
import type { Tool } from './tool.ts';

export interface ToolContext {
  workspace: Workspace;
  host: Host;
  journal: Journal;
  env: NodeJS.ProcessEnv;
}

export function createToolbox(tools: readonly Tool[], context: ToolContext): Toolbox {
  const specs = tools.map(({ name, description, input }) => ({
    name,
    description,
    parameters: z.toJSONSchema(input),
  }));
  return {
    specs: () => specs,
    async run(calls, signal) {
      const results: string[] = [];
      for (const call of calls) {
        const result = await runCall(tools, call, context, signal).then(
          (text) => ({ status: 'done', text }) as const,
          (error: unknown) => ({ status: 'error', text: `Error: ${messageOf(error)}` }) as const,
        );
        context.journal.record({ type: 'tool-result', callId: call.id, name: call.name, ...result });
        results.push(result.text);
      }
      return results;
    },
  };
}

async function runCall(
  tools: readonly Tool[],
  call: ToolCall,
  context: ToolContext,
  signal: AbortSignal,
): Promise<string> {
  const { workspace, host, journal, env } = context;
  signal.throwIfAborted();
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) throw new UserError(`There is no tool "${call.name}".`);
  const input = tool.input.parse(tryParseJson(call.arguments));
  const title = tool.title(input);
  journal.record({ type: 'tool-start', callId: call.id, name: call.name, title });
  const effect = await tool.prepare(input, workspace);
  if (effect.kind === 'read') return effect.run(signal);
  const shown =
    effect.kind === 'write' ? { diff: previewOf(effect.changeSet).diff } : { command: effect.command };
  const answer = await host.approve(
    { sessionId: journal.sessionId, approvalId: randomUUID(), kind: effect.kind, title, ...shown },
    signal,
  );
  if (answer.decision === 'deny') throw new UserError(`The user denied this step. ${answer.feedback ?? ''}`);
  if (effect.kind === 'write') return applyChangeSet(workspace, effect.changeSet).then(() => 'Done.');
  const result = await runProgram(shellProgram(effect.command), {
    cwd: workspace.root,
    env,
    timeoutMs: effect.timeoutSeconds * 1000,
    signal,
  });
  return `${result.output}\nExit code ${result.exitCode}`;
}
