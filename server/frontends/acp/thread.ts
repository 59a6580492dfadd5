import type {
  ContentBlock,
  LoadSessionResponse,
  McpServer,
  PromptResponse,
  SessionConfigOption,
} from '@agentclientprotocol/sdk';
import { App } from '../../app/app.ts';
import type { TurnResult } from '../../chat/chat.ts';
import { Panel } from '../../chat/panel.ts';
import { noteRejections } from '../../chat/undo.ts';
import type { Environment } from '../../config/environment.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { listOf } from '../../core/text.ts';
import type { Project } from '../../project/project.ts';
import type { Session } from '../../session/session.ts';
import { Choices } from './choices.ts';
import { availableCommands } from './commands.ts';
import { AcpHost } from './host.ts';
import { adoptMcpServers } from './mcp-servers.ts';
import { type Message, messageFrom } from './message.ts';
import { type Peer, update } from './peer.ts';

type Ending = Pick<TurnResult, 'status' | 'error'>;

/** What a prompt has started, or joined. */
interface Work {
  stop: AbortController;
  ended: Promise<Ending>;
}

/** A client drops the commands until it knows the session's id, and Zed until it has drawn the thread. */
const ANNOUNCE_AFTER_MS = [50, 2500];

/** One open session. It has an app of its own, since the client gives each session its own files and MCP servers. */
export class Thread {
  readonly #host: AcpHost;
  readonly #app: App;
  readonly #choices: Choices;
  readonly #toldChanges = new Set<string>();
  #session: Session | undefined;
  #unfollow: (() => void) | undefined;
  #work: Work | undefined;
  #timers: NodeJS.Timeout[] = [];

  constructor(
    environment: Environment,
    private readonly peer: Peer,
  ) {
    this.#host = new AcpHost(peer, () => this.cancel());
    this.#app = new App(environment, this.#host, [peer.cwd]);
    this.#choices = new Choices(this.#app);
  }

  async open(mcpServers: McpServer[], how: 'replay' | 'quiet'): Promise<LoadSessionResponse> {
    const session = await (await this.#app.sessions()).open(this.peer.sessionId);
    this.#session = session;
    const project = await this.#project();
    this.#host.workIn(project.root);
    adoptMcpServers(project, mcpServers);
    this.#choices.mode = session.status.mode ?? this.#choices.mode;
    await this.#choices.findModels();
    this.#unfollow = this.#host.follow(session, how);
    this.#timers = ANNOUNCE_AFTER_MS.map((ms) => setTimeout(() => void this.#announce(), ms));
    return { modes: this.#choices.modes(), configOptions: this.#choices.options() };
  }

  choose(option: string, value: string): { configOptions: SessionConfigOption[] } {
    this.#choices.choose(option, value);
    const configOptions = this.#choices.options();
    update(this.peer, { sessionUpdate: 'config_option_update', configOptions });
    if (option === 'mode') update(this.peer, { sessionUpdate: 'current_mode_update', currentModeId: value });
    return { configOptions };
  }

  /**
   * Ends with the turn, or when the turn needs typed words; the next prompt then gives them, and the turn goes on.
   * A prompt that comes while a turn runs steers it.
   */
  async prompt(blocks: ContentBlock[], signal: AbortSignal): Promise<PromptResponse> {
    const message = messageFrom(blocks);
    const cancel = (): void => this.cancel();
    signal.addEventListener('abort', cancel);
    const joins =
      this.#session?.isRunning === true && !(this.#work?.stop.signal.aborted && this.#session.runsHere);
    let work: Work | undefined;
    try {
      const ending = await this.#host.duringPrompt(() => {
        if (!this.#host.answer(message)) this.#work = this.#start(message, joins);
        work = this.#work;
        return joins ? Promise.all([this.#whenOver(), work?.ended]).then(([over]) => over) : work?.ended;
      });
      if (work?.stop.signal.aborted || ending?.status === 'cancelled') return { stopReason: 'cancelled' };
      return ending ? this.#responseTo(ending) : { stopReason: 'end_turn' };
    } finally {
      signal.removeEventListener('abort', cancel);
      await this.#announce();
    }
  }

  cancel(): void {
    this.#host.dropQuestion();
    this.#work?.stop.abort();
    void this.#session?.order({ op: 'stop' });
  }

  /** A turn that another process runs goes on. */
  async close(): Promise<void> {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#work?.stop.abort();
    await this.#session?.whenFree();
    this.#unfollow?.();
    await this.#app.close();
  }

  #start({ text, ...attached }: Message, joins: boolean): Work {
    const earlier = this.#work;
    const stop = joins && earlier && this.#session?.runsHere ? earlier.stop : new AbortController();
    const { mode, model } = this.#choices;
    const run = async (): Promise<Ending> => {
      // One that was cancelled while it waited for an answer may still hold the session.
      if (!joins) {
        await Promise.allSettled([earlier?.ended, this.#session?.whenFree()]);
        await this.#noteRejections().catch((error: unknown) => this.#host.log(messageOf(error)));
      }
      const panel = new Panel(await this.#app.chat(), { reach: 'turn', asksHost: true });
      const { sessionId } = this.peer;
      Object.assign(panel, {
        sessionId,
        mode,
        model,
        turnSignal: stop.signal,
        attached: { ...attached, openFile: false },
      });
      const { note } = await panel.input(text);
      if (note) this.#host.say(note);
      if (joins && !panel.turn && Object.values(attached).some((list) => list.length > 0))
        this.#host.say('A message to a running turn is text only, so its attachments were left out.');
      const ending = await panel.turn;
      // `/plan` and the end of a plan change the mode, unless the user has chosen another meanwhile.
      if (panel.mode !== mode && this.#choices.mode === mode) this.choose('mode', panel.mode);
      return ending ?? { status: 'done' };
    };
    return { stop, ended: joins ? run() : this.#host.editor.during(stop.signal, run) };
  }

  /** The protocol does not tell of edits that the user rejects, so the files are looked at before each prompt. */
  async #noteRejections(): Promise<void> {
    if (!this.#session?.items.some((item) => item.kind === 'turn' && item.undo === 'available')) return;
    const names = await noteRejections(
      await this.#app.chat(),
      this.peer.sessionId,
      this.#host,
      this.#toldChanges,
    );
    if (names.length > 0) this.#host.say(`You took back the edits to ${listOf(names)}.`);
  }

  /** How the running turn ends, in whichever process. */
  #whenOver(): Promise<Ending> {
    const session = this.#session;
    return new Promise((resolve) => {
      const onChange = (): void => {
        const { status = 'done', error } = session?.lastTurn ?? {};
        if (status === 'running') return;
        unsubscribe?.();
        resolve({ status, error });
      };
      const unsubscribe = session?.subscribe({ onChange });
      onChange();
    });
  }

  #responseTo({ status, error }: Ending): PromptResponse {
    const cutReason = status === 'error' ? this.#cutReason() : undefined;
    if (status === 'error' && !cutReason) throw new UserError(error ?? 'The turn failed.');
    if (error) this.#host.say(error);
    else if (status === 'limit') this.#host.say('The step limit was reached; send /continue to go on.');
    return { stopReason: cutReason ?? (status === 'limit' ? 'max_turn_requests' : 'end_turn') };
  }

  /** ACP has stop reasons of its own for a turn that ended because the provider cut its last reply. */
  #cutReason(): PromptResponse['stopReason'] | undefined {
    const last = this.#session?.log.joined.findLast(({ type }) => /^(reply|user|continue)$/.test(type));
    const finish = last?.type === 'reply' && !last.workerId && last.finish;
    if (finish === 'length') return 'max_tokens';
    return finish === 'filtered' ? 'refusal' : undefined;
  }

  /** A turn may have given the session its title, or the project a skill, a workflow or a kept run. */
  async #announce(): Promise<void> {
    try {
      const { title, createdAt, updatedAt } = (await this.#app.sessions()).store.summary(this.peer.sessionId);
      const commands = await availableCommands(await this.#project());
      update(this.peer, { sessionUpdate: 'available_commands_update', availableCommands: commands });
      if (updatedAt > createdAt) update(this.peer, { sessionUpdate: 'session_info_update', title });
    } catch (error) {
      this.#host.log(messageOf(error));
    }
  }

  async #project(): Promise<Project> {
    return (await this.#app.sessions()).projectOf(this.peer.sessionId);
  }
}
