import { Counts } from './counts.ts';
import { CompletionEngine, type CompletionQuery } from './engine.ts';
import { NextEditMemory, type Prediction } from './next-edit-memory.ts';
import type { NamedEdit } from './next-edit-formats.ts';
import { type EditHistory, smallestEdit } from '../context/edit-history.ts';
import { isGitIgnored } from '../workspace/git-ignored.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { OpenBuffer } from '../core/host.ts';
import type { Settings } from '../core/settings/index.ts';
import { applyEdits, type TextEdit } from '../core/text.ts';
import type { Snippet } from '../model/fill-prompts.ts';
import type { Model } from '../model/model.ts';
import { CompletionContext } from './context.ts';
import { CompletionActivity, type CompletionStatus } from './status.ts';
import type { Projects } from '../project/project.ts';

export interface Cursor {
  buffer: OpenBuffer;
  offset: number;
  trigger: CompletionQuery['trigger'];
  /** Ghost text unless said otherwise. `insert` goes straight into the document. */
  display?: 'ghost' | 'menu' | 'insert';
  /** The item that is selected in the editor's own list. The suggestion includes it, and goes on from it. */
  selected?: TextEdit;
  /** A next edit may be in another file. */
  otherFiles?: boolean;
}

/** An edit to show. `report` takes its id. */
export interface Offered extends TextEdit {
  id: string;
  /** For a next edit: the file that it changes. */
  file?: Prediction['file'];
}

/** How long the first suggestion in a place waits for the names in reach. */
const PATIENCE_MS = { automatic: 100, invoked: 1500, command: 10_000 };

/** Suggestions and next edits for any front end. */
export class Completions {
  /** Called whenever `status()` has changed. */
  onStatus: (status: CompletionStatus) => void = () => undefined;
  readonly #engine = new CompletionEngine();
  readonly #context: CompletionContext;
  readonly #memory = new NextEditMemory();
  readonly #activity: CompletionActivity;
  readonly #counts: Counts;
  readonly #pending = new Map<'completion' | 'nextEdit', { path: string; request: AbortController }>();
  /** The run-time switch, and the setting that it overrode. */
  #switched: { enabled: boolean; setting: boolean } | undefined;
  #lastOffer: { path: string; edit: Offered } | undefined;
  #lastStatus = '';
  #lastSettings: Settings | undefined;
  #editorReportsShown = false;
  #editorShowsGhostText = false;
  #predictions = 0;

  constructor(private readonly projects: Projects) {
    this.#context = new CompletionContext(
      projects,
      (...args) => void this.#warm(...args).catch(() => undefined),
    );
    this.#activity = new CompletionActivity(projects, () => this.publishStatus());
    this.#counts = new Counts(projects.environment.dataDir, (error) => projects.host.log(messageOf(error)));
  }

  get history(): EditHistory {
    return this.#context.history;
  }

  /** For an editor: a newer request or key supersedes this one, and a fault is said once instead of thrown. */
  async whileTyping(cursor: Cursor, cancelled: AbortSignal): Promise<Offered | undefined> {
    const { buffer, offset, trigger, display = 'ghost' } = cursor;
    const settings = this.#settingsFor(buffer);
    if (settings !== this.#lastSettings) this.publishStatus();
    this.#lastSettings = settings;
    if (!this.#displays(display, settings)) return undefined;
    const isUnwanted =
      trigger === 'automatic' && (settings.autocomplete.manualOnly || this.#activity.isResting);
    if (isUnwanted || this.whyOff(buffer, settings)) return undefined;
    this.#pending.get('nextEdit')?.request.abort();
    this.#context.visit(buffer, offset);
    return this.#offer('completion', buffer, cancelled, (signal) =>
      this.#suggest(cursor, settings, PATIENCE_MS[trigger], signal),
    );
  }

  /** For a command: the switches do not apply, nothing is counted, and a fault is thrown. */
  async suggest(cursor: Cursor, signal: AbortSignal): Promise<TextEdit | undefined> {
    if (this.#context.isSecret(cursor.buffer))
      throw new UserError(
        `${cursor.buffer.openedAs} is a secret or ignored file, which llma never shows to a model.`,
      );
    return this.#suggest(cursor, this.#settingsFor(cursor.buffer), PATIENCE_MS.command, signal);
  }

  /** The edit that follows from the latest ones, away from the cursor. */
  async nextEdit(
    { buffer, offset, trigger, otherFiles }: Cursor,
    cancelled: AbortSignal,
  ): Promise<Offered | undefined> {
    if (!this.canPredict(buffer)) return undefined;
    const project = this.projects.projectOf(buffer);
    const { nextEdit, nextEditModel, model: name, manualOnly } = project.settings().autocomplete;
    if (trigger === 'automatic' && (manualOnly || this.#activity.isResting)) return undefined;
    return this.#offer('nextEdit', buffer, cancelled, async (signal) => {
      const model = await project.model(nextEditModel || name, signal, 'completion');
      if (trigger === 'automatic' && nextEdit === 'auto' && model.isPaid) return undefined;
      const { followEdits } = await import('./follow-edits.ts');
      const query = {
        ...project.workspace.textOf(buffer),
        offset,
        edits: this.#editsFor(buffer),
        memory: this.#memory,
      };
      const goesElsewhere = otherFiles === true && project.settings().autocomplete.otherFiles;
      return followEdits(project, model, query, { goesElsewhere, id: `n${++this.#predictions}`, signal });
    });
  }

  canPredict(buffer: OpenBuffer): boolean {
    const settings = this.#settingsFor(buffer);
    if (settings.autocomplete.nextEdit === false || this.whyOff(buffer, settings)) return false;
    return this.#editsFor(buffer).length > 0;
  }

  opened(buffer: OpenBuffer): void {
    this.#context.history.forget(buffer.path);
    if (!this.whyOff(buffer)) this.#context.visit(buffer);
  }

  /** `change` turned `before` into `buffer`. */
  changed(before: OpenBuffer, buffer: OpenBuffer, change: TextEdit): void {
    const edit = smallestEdit(before.text, change);
    this.#supersede(buffer.path);
    this.#noticeAcceptance(before, buffer, edit);
    this.#engine.typed(buffer.path, buffer.text, edit);
    this.#memory.typed(buffer.path, before.text, buffer.text, edit);
    this.#context.history.record(buffer.path, before.text, edit);
    if (this.#activity.model) this.#context.visit(buffer, edit.start + edit.text.length);
  }

  closed({ path }: OpenBuffer): void {
    this.#supersede(path);
    this.#engine.closed(path);
    this.#context.closed(path);
  }

  report(id: string, event: 'shown' | 'accepted' | 'rejected'): void {
    if (event === 'rejected') return this.#memory.refuse(id);
    if (event === 'shown') this.#editorReportsShown = true;
    this.#counts.record(id, event);
  }

  setEnabled(enabled = !this.status().enabled): CompletionStatus {
    this.#switched = { enabled, setting: this.#settingsFor().autocomplete.enabled };
    if (!enabled) {
      for (const { request } of this.#pending.values()) request.abort();
      this.#engine.stop();
    }
    this.publishStatus();
    return this.status();
  }

  status(buffer?: OpenBuffer): CompletionStatus {
    const settings = this.#settingsFor(buffer);
    const message = this.whyOff(buffer, settings);
    return {
      enabled: this.#isEnabled(settings),
      ...this.#activity.status,
      ...(message && { state: 'off', message }),
    };
  }

  publishStatus(): void {
    const status = this.status();
    if (JSON.stringify(status) === this.#lastStatus) return;
    this.#lastStatus = JSON.stringify(status);
    this.onStatus(status);
  }

  /** Undefined when suggestions are on. */
  whyOff(buffer?: OpenBuffer, settings = this.#settingsFor(buffer)): string | undefined {
    if (!this.#isEnabled(settings)) return 'Suggestions are turned off.';
    if (buffer && settings.autocomplete.disabledLanguages.includes(buffer.languageId))
      return `autocomplete.disabledLanguages holds "${buffer.languageId}".`;
    return buffer && this.#context.isSecret(buffer) ? 'This file is secret or ignored.' : undefined;
  }

  async #suggest(
    { buffer: written, offset: cursor, trigger, selected }: Cursor,
    settings: Settings,
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<(Offered & { model: string }) | undefined> {
    const buffer = selected ? { ...written, text: applyEdits(written.text, [selected]) } : written;
    const offset = selected ? selected.start + selected.text.length : cursor;
    const project = this.projects.projectOf(buffer);
    let asked: Model | undefined;
    const query: CompletionQuery = {
      ...project.workspace.textOf(buffer),
      languageId: buffer.languageId,
      offset,
      trigger,
      settings,
      lead: buffer
        .cellsAbove?.()
        .map((cell) => `${cell.trimEnd()}\n\n`)
        .join(''),
      fetchesAhead: patienceMs !== PATIENCE_MS.command && !selected && !settings.autocomplete.manualOnly,
      snippets: () => this.#context.snippetsFor(buffer, offset, patienceMs),
      quoteTest: () => this.#context.quoteTest(buffer),
      note: (shown) => this.#context.noteFor(buffer, offset, shown),
      model: async () => {
        const name = settings.autocomplete.model;
        asked = await this.projects.models.resolve({ settings, name, purpose: 'completion', signal });
        this.#activity.model = asked.id;
        if (asked.isPaid && this.#pending.has('completion')) this.#activity.sayBilled(asked);
        return asked;
      },
    };
    const suggestion = await this.#engine.suggest(query, signal);
    if (asked) this.#activity.api = this.#engine.apiOf(asked);
    const { start, end, text } = selected ?? { start: offset, end: offset, text: '' };
    return suggestion && { ...suggestion, start, end, text: text + suggestion.text };
  }

  async #offer(
    kind: 'completion' | 'nextEdit',
    { path }: OpenBuffer,
    cancelled: AbortSignal,
    make: (signal: AbortSignal) => Promise<(Offered & { model: string }) | undefined>,
  ): Promise<Offered | undefined> {
    if (cancelled.aborted) return undefined;
    const started = performance.now();
    const request = new AbortController();
    cancelled.addEventListener('abort', () => request.abort(), { once: true });
    this.#pending.get(kind)?.request.abort();
    this.#pending.set(kind, { path, request });
    const edit = await this.#activity.track(make(request.signal), request.signal);
    if (this.#pending.get(kind)?.request === request) this.#pending.delete(kind);
    if (!edit || request.signal.aborted) return undefined;
    this.#counts.offered({ id: edit.id, kind, model: edit.model, latencyMs: performance.now() - started });
    if (!this.#editorReportsShown) this.#counts.record(edit.id, 'shown');
    this.#lastOffer = { path: edit.file?.path ?? path, edit };
    return edit;
  }

  #supersede(path: string): void {
    for (const pending of this.#pending.values()) if (pending.path === path) pending.request.abort();
  }

  /** Helix and Emacs never say that an item was accepted, but the change shows it. */
  #noticeAcceptance(before: OpenBuffer, buffer: OpenBuffer, change: TextEdit): void {
    const offer = this.#lastOffer;
    if (offer?.path !== buffer.path || change.text.length < 2) return;
    const { edit } = offer;
    const grewAsOffered =
      buffer.text.length - before.text.length === edit.text.length - (edit.end - edit.start);
    if (grewAsOffered && buffer.text === applyEdits(before.text, [edit]))
      this.#counts.record(edit.id, 'accepted');
  }

  async #warm(buffer: OpenBuffer, offset: number, snippets: Snippet[]): Promise<void> {
    const project = this.projects.projectOf(buffer);
    const { manualOnly, model: name } = project.settings().autocomplete;
    // Opening a file is no reason to load a model; that waits for the first suggestion.
    if (
      !this.#activity.api ||
      buffer.cellsAbove ||
      manualOnly ||
      this.#pending.size > 0 ||
      this.whyOff(buffer)
    )
      return;
    const model = await project.model(name, AbortSignal.timeout(5000), 'completion');
    await this.#engine.warm(model, { ...project.workspace.textOf(buffer), offset }, snippets);
  }

  #editsFor(buffer: OpenBuffer): NamedEdit[] {
    const project = this.projects.projectOf(buffer);
    const files = [
      buffer,
      ...(project.settings().autocomplete.otherFiles ? this.#context.quotable(project) : []),
    ];
    return this.#context.history
      .recent()
      .flatMap((edit) => {
        const file = files.find(({ path }) => path === edit.path);
        return file ? { ...edit, name: project.workspace.textOf(file).name } : [];
      })
      .filter(({ path, name }) => path === buffer.path || !isGitIgnored(project.root, name));
  }

  /** Ghost text and the menu are never on together. */
  #displays(display: Cursor['display'], { autocomplete }: Settings): boolean {
    if (display === 'insert') return true;
    if (autocomplete.display !== 'auto') return autocomplete.display === display;
    this.#editorShowsGhostText ||= display === 'ghost';
    return display === 'ghost' || !this.#editorShowsGhostText;
  }

  #isEnabled({ autocomplete }: Settings): boolean {
    if (this.#switched && this.#switched.setting !== this.#settingsFor().autocomplete.enabled)
      this.#switched = undefined;
    // The switch turns on only what the setting that it overrode had turned off, not another folder's.
    if (!this.#switched || (!autocomplete.enabled && this.#switched.setting)) return autocomplete.enabled;
    return this.#switched.enabled;
  }

  #settingsFor(buffer?: OpenBuffer): Settings {
    return this.projects.projectOf(buffer ?? { openedAs: '' }).settings();
  }
}
