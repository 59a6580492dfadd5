import { createInterface, type Interface } from 'node:readline';
import { styleText } from 'node:util';
import { unlessAborted } from '../../core/async.ts';

type Style = Parameters<typeof styleText>[0];

/** Results go to standard output, progress and questions to standard error. */
export class Terminal {
  #reader: { lines: AsyncIterator<string>; input: Interface } | undefined;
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
    process.stderr.write(`${this.#styled(printable(prompt), 'bold', process.stderr)} `);
    if (secret && process.stdin.isTTY) return this.#hiddenLine(signal);
    if (!this.#reader) {
      const input = createInterface({ input: process.stdin, terminal: false });
      this.#reader = { input, lines: input[Symbol.asyncIterator]() };
    }
    const next = await unlessAborted(this.#reader.lines.next(), signal);
    const answer = next.done ? null : next.value.trim();
    if (!process.stdin.isTTY || answer === null) process.stderr.write(`${secret ? '' : (answer ?? '')}\n`);
    return answer;
  }

  async confirm(prompt: string, signal: AbortSignal): Promise<boolean> {
    return /^y(es)?$/i.test((await this.question(`${prompt} [y/N]`, signal)) ?? '');
  }

  close(): void {
    this.endResult();
    this.#reader?.input.close();
  }

  /** With no output stream, readline edits the line and shows nothing. */
  async #hiddenLine(signal: AbortSignal): Promise<string | null> {
    this.#reader?.input.close();
    this.#reader = undefined;
    const input = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
    input.once('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    try {
      const next = await unlessAborted(input[Symbol.asyncIterator]().next(), signal);
      return next.done ? null : next.value.trim();
    } finally {
      input.close();
      process.stderr.write('\n');
    }
  }

  #styled(text: string, style: Style | undefined, stream: NodeJS.WriteStream): string {
    return style && stream.isTTY && !this.variables.NO_COLOR
      ? styleText(style, text, { validateStream: false })
      : text;
  }
}

function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, '\ufffd');
}
