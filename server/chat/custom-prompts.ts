// Expands a message that calls a command from a file or an MCP server's prompt, and runs the command's shell lines.
import { type CommandCall, commandCalledBy, promptOf, shellLinesOf } from '../context/custom-commands.ts';
import { invokedSkill } from '../context/skills.ts';
import { UserError } from '../core/errors.ts';
import { fenced } from '../core/text.ts';
import { isReadingLine } from '../policy/commands.ts';
import { currentMessage, eventsSinceMessage, tell } from '../session/turns.ts';
import { shellWord } from '../tools/shell-word.ts';
import { AgentServices } from './agent-services.ts';
import { commandNameIn, RESERVED } from './commands/registry.ts';
import type { Turn } from './turn.ts';

/** Each turn's newest message, so that its prompt and its shell lines come from one reading of the command's file. */
const lookedUp = new WeakMap<Turn, { text: string; call: CommandCall | undefined }>();

/** What the model gets in place of `text`. Undefined for any other message. */
export async function customPrompt(turn: Turn, text: string): Promise<string | undefined> {
  const call = await callIn(turn, text);
  lookedUp.set(turn, { text, call });
  if (call) return promptOf(call);
  const [head = '', name] = /^\s*\/(mcp_[\w-]+)(?:\s+|$)/.exec(text) ?? [];
  const pool = name && (await AgentServices.of(turn.project).mcp(turn.signal));
  return pool ? pool.prompt(name, text.slice(head.length).trim(), turn.signal) : undefined;
}

/** Each passes the usual approvals, and the model is told what it printed. */
export async function runShellLines(turn: Turn): Promise<void> {
  const { journal, workspace, signal } = turn;
  const { text = '', mode } = currentMessage(journal.events()) ?? {};
  if (eventsSinceMessage(journal).some(({ type }) => type === 'user' || type === 'reply')) return;
  const known = lookedUp.get(turn);
  // A retried or continued turn may have composed no message.
  const call = known?.text === text ? known.call : await callIn(turn, text);
  if (!call) return;
  const lines = shellLinesOf(call);
  const acting = mode === 'ask' && lines.find((line) => !isReadingLine(line, workspace.policy));
  if (acting)
    throw new UserError(
      `/${call.command.name} runs \`${acting}\`, and Ask mode changes nothing; switch to Agent mode.`,
    );
  const outputs: string[] = [];
  for (const line of lines) {
    const result = await turn.runCommand(journal, { command: withArguments(line, call) }, signal);
    outputs.push(`The output of \`${line}\`:\n${fenced(result.text)}`);
  }
  if (outputs.length > 0) tell(journal, outputs.join('\n\n'));
}

/** A skill keeps its name over a command. */
async function callIn({ workspace }: Turn, text: string): Promise<CommandCall | undefined> {
  if (RESERVED.includes(commandNameIn(text) ?? '')) return undefined;
  const call = await commandCalledBy(workspace, text);
  return call && !(await invokedSkill(workspace, text)) ? call : undefined;
}

/** The arguments become the shell's own variables, so they stay text wherever the line uses them. */
function withArguments(line: string, { command, rest, words }: CommandCall): string {
  if (!/\$\{?(?:ARGUMENTS|[1-9])/.test(line)) return line;
  if (process.platform === 'win32')
    throw new UserError(
      `/${command.name} puts its arguments into a shell line, which cannot be done safely in cmd.exe.`,
    );
  const numbered = line.replace(/\$ARGUMENTS\[(\d)\]/g, (_, index: string) => `\${${Number(index) + 1}}`);
  return `ARGUMENTS=${shellWord(rest)}; set -- ${words.map(shellWord).join(' ')}; ${numbered}`;
}
