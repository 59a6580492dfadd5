import { type ApprovalAnswer, type ApprovalRequest, type Question, answerFrom } from '../../core/approval.ts';
import { type Host, NO_EDITOR } from '../../core/host.ts';
import { eventPrinter } from './print-events.ts';
import type { Terminal } from './terminal.ts';

export interface HostOptions {
  yes?: boolean;
  /** Print events as JSON lines instead of text. */
  json?: boolean;
}

const ACCEPTED_BY_YES: ApprovalRequest['kind'][] = ['write', 'plan', 'patch'];

export function cliHost(terminal: Terminal, { yes = false, json = false }: HostOptions): Host {
  const print = eventPrinter(terminal);
  return {
    editor: NO_EDITOR,
    unattended: yes,
    emit: (sessionId, event) =>
      json ? terminal.result(`${JSON.stringify({ sessionId, ...event })}\n`) : print(event),
    async approve(request, signal) {
      // A piped "y" is meant for some other question. Only "llma trust" reads one.
      if (request.kind === 'trust' && (yes || !terminal.isInteractive)) return { decision: 'deny' };
      show(terminal, request);
      if (yes && !request.reserved && ACCEPTED_BY_YES.includes(request.kind)) return { decision: 'once' };
      return decide(terminal, request, signal);
    },
    ask: (question, signal) => ask(terminal, question, signal),
    notify: (level, message) => terminal.progress(`llma: ${message}`, level === 'info' ? 'dim' : 'yellow'),
    log: (message) => terminal.progress(message, 'dim'),
  };
}

function show(terminal: Terminal, { detail, diff, command }: ApprovalRequest): void {
  if (detail) terminal.progress(detail);
  if (diff) terminal.diff(diff);
  if (command) terminal.progress(`$ ${command}`, 'cyan');
}

/** `n` may be followed by a reason, which goes to the model. */
async function decide(
  terminal: Terminal,
  { title, always }: ApprovalRequest,
  signal: AbortSignal,
): Promise<ApprovalAnswer> {
  const answer =
    (await terminal.question(`${title}? [y/N${always ? `, a = always allow ${always}` : ''}]`, signal)) ?? '';
  if (/^y(es)?$/i.test(answer)) return { decision: 'once' };
  if (always && /^a(lways)?$/i.test(answer)) return { decision: 'always' };
  return { decision: 'deny', feedback: answer.replace(/^no?\b[\s,:]*/i, '') || undefined };
}

async function ask(
  terminal: Terminal,
  { question, options = [] }: Question,
  signal: AbortSignal,
): Promise<string | null> {
  terminal.progress([question, ...options.map((option, index) => `  ${index + 1}. ${option}`)].join('\n'));
  const answer = await terminal.question('>', signal);
  return answerFrom(answer ?? '', options);
}
