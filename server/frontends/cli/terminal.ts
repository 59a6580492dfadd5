import { createInterface, type Interface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { unlessAborted } from '../../core/async.ts';

type Style = Parameters<typeof styleText>[0];

const CTRL_C = 3;
const DISCARD_MS = 30;

/** Results go to standard output, progress and questions to standard error. */
export class Terminal {
  #pipe: Interface | undefined;
  #lines: AsyncIterator<string> | undefined;
  #nextLine: Promise<IteratorResult<string>> | undefined;
  #midLine = false;

  constructor(private readonly variables: NodeJS.ProcessEnv) {}

  get isInteractive(): boolean {
    return process.stdin.isTTY && process.stderr.isTTY;
  }

  /** Text from a model or a file is data: on a terminal, its escape sequences are not obeyed. */
  result(text: string): void {
    if (!text) return;
    process.stdout.write(process.stdout.isTTY ? printable(text) : text);
    this.#midLine = !text.endsWith('\n');
  }

  /** Ends a result that did not end its last line. */
  endResult(): void {
    if (this.#midLine) this.result('\n');
  }

  progress(line: string, style?: Style): void {
    this.endResult();
    process.stderr.write(`${this.#styled(printable(line), style, process.stderr)}\n`);
  }

  diff(diff: string, stream: NodeJS.WriteStream = process.stderr): void {
    this.endResult();
    const styles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
    const lines = (stream.isTTY ? printable(diff) : diff).split('\n');
    stream.write(lines.map((line) => this.#styled(line, styles[line[0] ?? ''], stream)).join('\n'));
  }

  /** One line of standard input, terminal or pipe. Null at the end of input. */
  async question(prompt: string, signal: AbortSignal, { secret = false } = {}): Promise<string | null> {
    this.endResult();
    // Before the prompt, so that a key pasted at once is not echoed.
    if (secret && process.stdin.isTTY) process.stdin.setRawMode(true);
    else if (process.stdin.isTTY) await discardTyping();
    process.stderr.write(`${this.#styled(printable(prompt), 'bold', process.stderr)} `);
    if (process.stdin.isTTY) return typedLine(signal, secret);
    this.#pipe ??= createInterface({ input: process.stdin, terminal: false });
    this.#lines ??= this.#pipe[Symbol.asyncIterator]();
    // A question that was answered elsewhere leaves its line to the next.
    this.#nextLine ??= this.#lines.next();
    const next = await unlessAborted(this.#nextLine, signal);
    this.#nextLine = undefined;
    const answer = next.done ? null : next.value.trim();
    process.stderr.write(`${secret ? '' : (answer ?? '')}\n`);
    return answer;
  }

  async confirm(prompt: string, signal: AbortSignal): Promise<boolean> {
    return /^y(es)?$/i.test((await this.question(`${prompt} [y/N]`, signal)) ?? '');
  }

  close(): void {
    this.endResult();
    this.#pipe?.close();
  }

  #styled(text: string, style: Style | undefined, stream: NodeJS.WriteStream): string {
    return style && stream.isTTY && !this.variables.NO_COLOR
      ? styleText(style, text, { validateStream: false })
      : text;
  }
}

/** In raw mode, Ctrl+C is only a key. Windows has no signals, and sending one would end llma with no clean-up. */
function interrupt(): void {
  if (!process.emit('SIGINT', 'SIGINT')) process.kill(process.pid, 'SIGINT');
}

/** What was typed before a question is on screen cannot be its answer. Raw mode also gives up a half-typed line. */
async function discardTyping(): Promise<void> {
  const discard = (typed: Buffer): void => {
    if (typed.includes(CTRL_C)) interrupt();
  };
  process.stdin.setRawMode(true).on('data', discard).resume();
  await sleep(DISCARD_MS);
  process.stdin.off('data', discard).pause().setRawMode(false);
}

/** For a `secret`, readline edits the line and, with no output stream, shows nothing. */
async function typedLine(signal: AbortSignal, secret: boolean): Promise<string | null> {
  const input = createInterface({ input: process.stdin, terminal: secret, historySize: 0 });
  input.once('SIGINT', interrupt);
  let answer: string | null = null;
  try {
    const next = await unlessAborted(input[Symbol.asyncIterator]().next(), signal);
    answer = next.done ? null : next.value.trim();
    return answer;
  } finally {
    input.close();
    if (secret || answer === null) process.stderr.write('\n');
  }
}

export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, '\ufffd');
}
