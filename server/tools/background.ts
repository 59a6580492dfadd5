// Commands that go on after their step: a session's servers and watchers, and the tools that read and stop them.
import * as z from 'zod';
import { within } from '../core/async.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { tailOf } from '../core/text.ts';
import { hideDotenvValues } from '../policy/dotenv-values.ts';
import { SharedNetwork } from '../process/sandbox/shared-network.ts';
import type { Stream } from './live-output.ts';
import { defineTool, type Tool } from './tool.ts';

type OnOutput = (text: string, stream: Stream) => void;

/** Runs the command to its end. `ending` is the sentence on how it ended. */
type Launch = (signal: AbortSignal, onOutput: OnOutput) => Promise<{ ok: boolean; ending: string }>;

interface Watch {
  onOutput: OnOutput;
  onEnd(status: 'done' | 'error' | 'cancelled', ending: string): void;
}

/** Hears of each command that starts, to show it to the user. */
export type BackgroundWatcher = (id: string, command: string) => Watch;

/** Long enough for a server to fail at once, or to say where it listens. */
const START_WAIT_MS = 1500;
const READ_WAIT_MS = 3000;

class BackgroundCommand {
  /** Set once it has ended. */
  ending: string | undefined;
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();
  #unread = '';
  #dropped = 0;
  #onNews: (() => void) | undefined;

  constructor(
    readonly id: string,
    readonly command: string,
    launch: Launch,
    watch: Watch | undefined,
  ) {
    const { signal } = this.#stop;
    this.ended = launch(signal, (text, stream) => {
      this.#add(text);
      watch?.onOutput(text, stream);
    })
      .catch((error: unknown) => ({ ok: false, ending: messageOf(error) }))
      .then(({ ok, ending }) => {
        this.ending = signal.aborted ? 'It was stopped.' : ending;
        watch?.onEnd(signal.aborted ? 'cancelled' : ok ? 'done' : 'error', this.ending);
        this.#onNews?.();
      });
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.ended;
  }

  async waitForNews(): Promise<void> {
    if (this.ending ?? this.#unread.includes('\n')) return;
    await within(READ_WAIT_MS, new Promise<void>((resolve) => (this.#onNews = resolve)));
  }

  /** What it has printed since the last time. A line that may yet grow stays, since half a key is not recognised as one. */
  takeReport(): string {
    const end = this.ending ? this.#unread.length : this.#unread.lastIndexOf('\n') + 1;
    const gap = this.#dropped > 0 ? `[… ${this.#dropped} characters were not kept …]\n` : '';
    const output = gap + this.#unread.slice(0, end).trimEnd();
    [this.#unread, this.#dropped] = [this.#unread.slice(end), 0];
    return `${output || '(No new output.)'}\nid: ${this.id}\n${this.ending ?? 'It is still running.'}`;
  }

  #add(text: string): void {
    this.#unread += text;
    const most = LIMITS.backgroundOutputChars.value;
    if (this.#unread.length > most) {
      const kept = tailOf(this.#unread, most / 2).replace(/^.*\n?/, '');
      this.#dropped += this.#unread.length - kept.length;
      this.#unread = kept;
    }
    this.#onNews?.();
  }
}

/** One session's. Each is a process group that ends with llma, however llma ends. */
export class BackgroundCommands {
  readonly network = new SharedNetwork();
  watcher: BackgroundWatcher | undefined;
  readonly #all: BackgroundCommand[] = [];

  get running(): readonly Pick<BackgroundCommand, 'id' | 'command'>[] {
    return this.#all.filter(({ ending }) => !ending);
  }

  async start(command: string, launch: Launch): Promise<{ ok: boolean; text: string }> {
    const most = LIMITS.backgroundCommands.value;
    if (this.running.length >= most)
      throw new UserError(`${most} background commands are running already; stop one with stop_process.`);
    const { promise: begun, resolve } = resolvable();
    const id = `p${this.#all.length + 1}`;
    const launchAndTell: Launch = (signal, onOutput) =>
      launch(signal, (text, stream) => {
        resolve();
        onOutput(text, stream);
      }).finally(resolve);
    const started = new BackgroundCommand(id, command, launchAndTell, this.watcher?.(id, command));
    this.#all.push(started);
    await within(
      2 * START_WAIT_MS,
      begun.then(() => within(START_WAIT_MS / 3, started.ended)),
    );
    return { ok: !started.ending || started.ending.startsWith('Exit code 0.'), text: started.takeReport() };
  }

  async read(id: string): Promise<string> {
    const command = this.#find(id);
    await command.waitForNews();
    return command.takeReport();
  }

  /** What it printed stays for the model to read. */
  stop(id: string): Promise<void> {
    return this.#find(id).stop();
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((command) => command.stop()));
    this.network.close();
  }

  #find(id: string): BackgroundCommand {
    const found = this.#all.find((command) => command.id === id);
    if (found) return found;
    const ids = this.running.map((command) => command.id).join(', ') || 'none';
    throw new UserError(`There is no background command "${id}"; they end when llma does. Running: ${ids}.`);
  }
}

function resolvable(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => undefined;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}

/** They reach only what `run_terminal` has started, so they need no approval of their own. */
export function backgroundTools(commands: BackgroundCommands): Tool[] {
  const tool = (name: string, description: string, verb: string, act: (id: string) => Promise<void>): Tool =>
    defineTool({
      name,
      kind: 'command',
      description,
      input: z.object({ id: z.string() }),
      title: ({ id }) => `${verb} the background command ${id}`,
      prepare: ({ id }, { projectRoot }) => ({
        kind: 'read',
        run: () => act(id).then(async () => hideDotenvValues(projectRoot, await commands.read(id))),
      }),
    });
  return [
    tool('read_process', "Read a background command's new output.", 'Read', async () => undefined),
    tool('stop_process', 'Stop a background command.', 'Stop', async (id) => commands.stop(id)),
  ].map((each) => ({ ...each, belongsTo: 'run_terminal' }));
}
