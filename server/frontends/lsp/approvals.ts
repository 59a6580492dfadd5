import type { ApprovalAnswer, ApprovalRequest, Question } from '../../core/approval.ts';
import type { Asker } from '../../core/host.ts';
import { agentMethods } from '../../protocol/agent.ts';
import { askClient } from './ask-client.ts';
import type { Client } from './client.ts';

/** Only a clear yes from the client approves. */
export async function approveInEditor(
  client: Client,
  request: ApprovalRequest & Asker,
  signal: AbortSignal,
): Promise<ApprovalAnswer> {
  return (await askClient(client, agentMethods.approve, request, signal)) ?? { decision: 'deny' };
}

export async function askInEditor(
  client: Client,
  question: Question & Asker,
  signal: AbortSignal,
): Promise<string | null> {
  return (await askClient(client, agentMethods.ask, question, signal))?.answer ?? null;
}
