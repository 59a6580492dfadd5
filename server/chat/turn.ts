// A turn in progress. It wires each of its agents to a model, to tools and to the policy.
import { join } from 'node:path';
import { Approver } from '../agent/approver.ts';
import { Checkpoint } from '../agent/checkpoint.ts';
import { contextSizeOf } from '../agent/context-gauge.ts';
import type { Conversation } from '../agent/conversation.ts';
import type { AgentSpec, OwnCommand, TurnContext, Worktree } from '../agent/turn-context.ts';
import type { AgentOutcome } from '../agent/loop.ts';
import { type Definition, definitionNamed, loadDefinitions } from '../context/definitions.ts';
import { lazy, unlessAborted } from '../core/async.ts';
import type { Journal } from '../core/events/index.ts';
import { lead } from '../guided/lead.ts';
import type { Model } from '../model/model.ts';
import { runsUnasked } from '../policy/decide.ts';
import { fullRights, narrowRights, type Rights } from '../policy/rights.ts';
import { CheckpointStore } from '../undo/checkpoint-store.ts';
import type { StepContext, StepResult } from '../tools/perform.ts';
import { checkStep, runTerminal, SANDBOX_BRIEFING } from '../tools/run-tools.ts';
import { resultCharsFor } from '../tools/sizing.ts';
import { PolicedToolbox } from '../tools/toolbox.ts';
import { WORKSPACE_TOOLS } from '../tools/workspace-tools.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { worktreeChanges } from '../agent/worktree-changes.ts';
import { AgentServices } from './agent-services.ts';
import { openConversation } from './open-conversation.ts';
import { Steering } from './steering.ts';
import type { Project } from '../project/project.ts';
import type { Host } from '../core/host.ts';
import type { RunningTurn } from '../session/running-turn.ts';
import { Rules } from '../context/rules.ts';
import { placeOf, skillList, skillNameIn } from '../context/skills.ts';
import { clip } from '../core/clipped-text.ts';
import type { TurnStatus } from '../core/events/chat.ts';
import { parseArguments } from '../model/markup/loose-json.ts';
import { changedFiles } from '../session/outcome.ts';
import type { Session } from '../session/session.ts';
import { isTyped } from '../session/turns.ts';
import { BackgroundCommands, backgroundTools } from '../tools/background.ts';
import { runHooks } from '../tools/hooks.ts';
import { OwnFiles } from '../tools/own-files.ts';
import { backgroundWatcher } from './background-watch.ts';
import { RemoteTools } from './remote-tools.ts';
import { surroundingsOf } from './surroundings.ts';
import { offTheClock, talkTools } from './talk-tools.ts';

const HOOK_NOTICE_CHARS = 2000;

export interface TurnParts {
  project: Project;
  /** The front end that started the turn. */
  host: Host;
  journal: Journal;
  controls: RunningTurn;
  /** Shows the background commands that it starts. */
  session: Session;
  /** The session's own folder, which is removed with it. It may not exist yet. */
  sessionFolder: string;
  /** No hook runs. */
  isRestricted?: boolean;
}

export class Turn implements TurnContext {
  readonly project: Project;
  readonly host: Host;
  readonly journal: Journal;
  readonly signal: AbortSignal;
  readonly workspace: Workspace;
  readonly approver: Approver;
  readonly changes: Checkpoint;
  readonly steering: Steering;
  roles: readonly Definition[] = [];
  skills: readonly Definition[] = [];
  readonly #sessionFolder: string;
  readonly #isRestricted: boolean;
  readonly #services: AgentServices;
  readonly #inWorktrees = new WeakMap<Worktree, BackgroundCommands>();
  readonly rules = lazy(() => Rules.read(this.workspace, this.project.settings()));
  readonly #surroundings = lazy(() => surroundingsOf(this));
  readonly #mcp = lazy(async () => {
    const pool = await this.#services.mcp(this.signal);
    for (const text of pool?.problems ?? []) this.journal.record({ type: 'notice', level: 'warning', text });
    return pool;
  });

  constructor({ project, host, journal, controls, session, sessionFolder, isRestricted = false }: TurnParts) {
    this.#isRestricted = isRestricted;
    this.project = project;
    this.host = host;
    this.journal = journal;
    this.signal = controls.signal;
    this.workspace = project.workspace;
    this.approver = new Approver(controls);
    this.steering = new Steering(this, controls);
    this.changes = new Checkpoint(
      project.workspace,
      journal,
      new CheckpointStore(sessionFolder, project.root),
      project.settings().history.keepDays,
    );
    this.#sessionFolder = sessionFolder;
    this.#services = AgentServices.of(project);
    this.#services.backgroundOf(session.id).watcher = backgroundWatcher(session, project);
  }

  async loadDefinitions(): Promise<void> {
    const [roles, skills] = await Promise.all([
      loadDefinitions(this.workspace, 'agents'),
      loadDefinitions(this.workspace, 'skills'),
    ]);
    for (const problem of [...roles.problems, ...skills.problems])
      this.project.shared.notifyOnce('warning', problem);
    [this.roles, this.skills] = [roles.found, skills.found];
  }

  async runAgent(journal: Journal, spec: AgentSpec, signal: AbortSignal): Promise<AgentOutcome> {
    const { project } = this;
    const limits = [...(spec.limits ?? [])];
    const model = await project.model(spec.model, signal);
    const context = this.#stepContext(journal, { ...spec, limits }, model);
    // MCP servers work on the project itself, which would break a worktree's isolation.
    const mcp = context.rights().access === 'all' && !spec.worktree ? await this.#mcp() : undefined;
    const remote = new RemoteTools(mcp?.tools() ?? [], model, journal);
    const tools = [
      ...WORKSPACE_TOOLS,
      ...backgroundTools(context.background),
      ...talkTools(this, journal, { ...spec, limits }),
      ...remote.tools,
    ];
    const toolbox = new PolicedToolbox(tools, context, (text) => this.redact(text));
    const open = (instructions: string): Promise<Conversation> =>
      openConversation(this, { journal, instructions, model });
    const { name: terminal } = runTerminal.spec;
    const isSandboxed =
      toolbox.allows(terminal) &&
      runsUnasked(terminal, { settings: project.settings(), unattended: context.unattended }) &&
      (await context.sandbox()) !== undefined;
    const sections = [
      spec.instructions,
      await this.#surroundings(),
      isSandboxed && SANDBOX_BRIEFING,
      ...(mcp?.instructions() ?? []),
      toolbox.allows('load_skill') && skillList(this.skills),
    ];
    const conversation = await open(sections.filter(Boolean).join('\n\n'));
    await unlessAborted(model.probe(), signal);
    const { agent, apply } = project.settings();
    const { maxIterations } = apply;
    const free = (): Promise<AgentOutcome> => {
      toolbox.fitTo(contextSizeOf(model));
      return remote.run({ conversation, toolbox, maxIterations }, signal);
    };
    if (spec.neverGuided) return free();
    return lead(
      {
        conversation,
        free,
        guided: {
          toolbox,
          workspace: context.workspace,
          changes: spec.worktree ? worktreeChanges(spec.worktree) : this.changes,
          environment: context.environment,
          checkCommand: agent.checkCommand,
          question: spec.guided?.question,
          maxIterations,
        },
        openGuidedConversation: () => open(spec.guided?.instructions ?? spec.instructions),
      },
      signal,
    );
  }

  runCommand(
    journal: Journal,
    { command, timeout, worktree, isCheck = false }: OwnCommand,
    signal: AbortSignal,
  ): Promise<StepResult> {
    const context = this.#stepContext(journal, { worktree });
    const toolbox = new PolicedToolbox([runTerminal], context, (text) => this.redact(text));
    return toolbox.take(checkStep(command, timeout, isCheck), signal);
  }

  /** Runs the `turn-end` hooks, unless the user has stopped the turn. */
  async end(status: TurnStatus): Promise<void> {
    const { journal, signal } = this;
    const files = changedFiles(journal.allEvents().filter(({ turnId }) => turnId === journal.turnId));
    try {
      const occasion = { on: 'turn-end', facts: { status, files } } as const;
      for (const text of signal.aborted
        ? []
        : await runHooks(occasion, this.#stepContext(journal, {}), signal))
        journal.record({ type: 'notice', level: 'warning', text: clip(text, HOOK_NOTICE_CHARS) });
    } catch {
      // The user stopped a hook, or the log is full; the turn's own end says so.
    }
    await this.changes.close();
  }

  takeMessages(): Promise<string[]> {
    return this.steering.receive(this.journal);
  }

  redact(text: string): string {
    return this.project.shared.models.redact(text);
  }

  #stepContext(
    journal: Journal,
    { limits = [], worktree, clock }: Omit<AgentSpec, 'instructions'>,
    model?: Model,
  ): StepContext {
    const { project, host } = this;
    return {
      journal,
      workspace: worktree?.workspace ?? this.workspace,
      changes: worktree ? worktreeChanges(worktree) : this.changes,
      isolated: worktree !== undefined,
      projectRoot: this.workspace.root,
      environment: { ...project.shared.environment, ...(worktree && { variables: worktree.variables }) },
      resultChars: () => resultCharsFor(model && contextSizeOf(model)),
      approver: { approve: (...asking) => offTheClock(clock, this.approver.approve(...asking)) },
      consents: this.#services.consents,
      // A worktree's servers must not outlive it, nor meet those of another.
      background: this.#backgroundIn(worktree),
      ownFiles: new OwnFiles(this.workspace, join(this.#sessionFolder, 'output'), () =>
        this.#loadedSkills(journal),
      ),
      rulesFor: async (names) => (await this.rules()).sectionsFor(names),
      hooks: () => {
        if (this.#isRestricted) return [];
        const { settings, usersHooks } = project.config.current();
        return settings.hooks.map((hook, index) => ({ hook, isUsers: index < usersHooks }));
      },
      unattended: host.unattended,
      sandbox: this.#services.sandbox,
      sandboxReadable: worktree ? [worktree.gitDir] : [],
      sandboxHome: join(this.#sessionFolder, 'sandbox'),
      settings: () => project.settings(),
      rights: (): Rights => limits.reduce(narrowRights, fullRights(project.settings().apply.allowedTools)),
    };
  }

  #backgroundIn(worktree: Worktree | undefined): BackgroundCommands {
    if (!worktree) return this.#services.backgroundOf(this.journal.sessionId);
    const commands = this.#inWorktrees.get(worktree) ?? new BackgroundCommands();
    if (!this.#inWorktrees.has(worktree)) worktree.onLeave(() => commands.close());
    this.#inWorktrees.set(worktree, commands);
    return commands;
  }

  /** The places of the skills that the user has called, or that this agent has loaded. */
  #loadedSkills(journal: Journal): string[] {
    const called = this.journal
      .events()
      .filter(isTyped)
      .map(({ text }) => skillNameIn(text).name);
    const loaded = journal
      .events()
      .flatMap((event) => (event.type === 'reply' ? event.toolCalls : []))
      .map((call) => call.name.endsWith('load_skill') && parseArguments(call.arguments)?.name);
    return [...called, ...loaded]
      .flatMap((name) => (typeof name === 'string' && definitionNamed(this.skills, name)) || [])
      .map((skill) => placeOf(skill, this.workspace.root))
      .reverse();
  }
}
