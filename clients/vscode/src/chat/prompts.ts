import * as vscode from 'vscode';
import type { Prompt } from '../../shared/messages.ts';
import type { Server } from '../server.ts';
import type { WindowStore } from '../window-store.ts';
import type { ChatView } from './chat-view.ts';

const CONSENT_KINDS = { tool: 'tool', prefix: 'commands that start so', command: 'this exact command' };

/** The agent's open approvals and questions. They are held here, so closing the view answers none of them. */
export class Prompts {
  readonly #resolvers = new Map<string, (answer: unknown) => void>();

  constructor(
    private readonly server: Server,
    private readonly store: WindowStore,
    private readonly chat: ChatView,
  ) {
    const denied = { decision: 'deny' } as const;
    server.onRequest('llma/approve', async (approval, token) => {
      if (!vscode.workspace.isTrusted) return denied;
      const prompt = { id: approval.approvalId, sessionId: approval.sessionId, approval };
      return (await this.#ask<typeof denied>(prompt, token)) ?? denied;
    });
    server.onRequest('llma/ask', (question, token) =>
      this.#ask({ id: question.questionId, sessionId: question.sessionId, question }, token),
    );
    store.onDidChange(({ server: state }) => {
      if (state) for (const id of this.#resolvers.keys()) this.answer(id, null);
    });
  }

  answer(id: string, answer: unknown): void {
    this.#resolvers.get(id)?.(answer);
    this.#resolvers.delete(id);
    this.store.update({ prompts: this.store.state.prompts.filter((prompt) => prompt.id !== id) });
  }

  async revokeConsents(): Promise<void> {
    const { folder } = this.store.state;
    const { consents } = await this.server.request('llma/consent/list', { folder });
    if (consents.length === 0)
      return void vscode.window.showInformationMessage('Nothing is always allowed in this project.');
    const picked = await vscode.window.showQuickPick(
      consents.map(({ kind, value }) => ({ label: value, description: CONSENT_KINDS[kind] })),
      { title: 'Ask again before…', canPickMany: true },
    );
    for (const { label } of picked ?? [])
      await this.server.request('llma/consent/revoke', { folder, value: label });
  }

  #ask<Answer>(prompt: Prompt, token: vscode.CancellationToken): Promise<Answer | null> {
    return new Promise((resolve) => {
      this.#resolvers.set(prompt.id, (answer) => resolve(answer as Answer | null));
      token.onCancellationRequested(() => this.answer(prompt.id, null));
      this.store.update({ prompts: [...this.store.state.prompts, prompt] });
      if (!this.chat.visible || prompt.sessionId !== this.store.state.sessionId) void this.#announce(prompt);
    });
  }

  async #announce({ sessionId }: Prompt): Promise<void> {
    if (!(await vscode.window.showInformationMessage('llma is waiting for your answer.', 'Show'))) return;
    this.store.update({ sessionId });
    await this.chat.show({ page: 'chat' });
  }
}
