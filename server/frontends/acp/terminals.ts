// Shows commands in the client's terminal cards. They still run in llma, so that the sandbox and undo cover them.
import type { ToolCall } from '@agentclientprotocol/sdk';
import type { ItemOf } from '../../core/view.ts';

type Fields = Pick<ToolCall, 'content' | '_meta'>;

/** For a client that announces `terminal_output`, as Zed does. A terminal has its step's id. */
export class Terminals {
  /** Those that have been sent a part of their output. */
  readonly #streaming = new Set<string>();

  /** The card holds the terminal only once there is output, so that a request for approval keeps its usual form. */
  open(id: string): Fields {
    return { _meta: { terminal_info: { terminal_id: id } } };
  }

  /** A terminal only grows, so after live output it gets just the result's last line, which says how the command ended. */
  news({ id, status, output, result }: ItemOf<'step'>, printed: string | undefined): Fields | undefined {
    const isStreaming = this.#streaming.has(id);
    const ending = result && `${isStreaming ? result.trimEnd().split('\n').at(-1) : result.trimEnd()}\n`;
    const data = ending ?? (isStreaming ? printed : output);
    const isOver = status !== 'running';
    if (isOver) this.#streaming.delete(id);
    else if (data) this.#streaming.add(id);
    else return undefined;
    return {
      ...(!isStreaming && { content: [{ type: 'terminal', terminalId: id }] }),
      _meta: {
        ...(data && { terminal_output: { terminal_id: id, data } }),
        ...(isOver && { terminal_exit: { terminal_id: id, ...(status === 'done' && { exit_code: 0 }) } }),
      },
    };
  }
}
