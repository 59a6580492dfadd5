import type { AgentContext, ClientCapabilities, SessionUpdate } from '@agentclientprotocol/sdk';

/** The client, as one session sees it. */
export interface Peer {
  client: AgentContext;
  capabilities: ClientCapabilities;
  isZed: boolean;
  sessionId: string;
  /** The folder as the client names it, which may lead through a link. */
  cwd: string;
}

/** The SDK writes in order, so nothing waits for an update. A failure means that the client has gone. */
export function update({ client, sessionId }: Peer, ...updates: SessionUpdate[]): void {
  for (const one of updates)
    client.notify('session/update', { sessionId, update: one }).catch(() => undefined);
}
