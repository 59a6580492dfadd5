// Keeps what each open file's prompt quotes from elsewhere. It changes only in a pause, or when the cursor has moved far.
import { isAbsolute, join } from 'node:path';
import type { Note } from '../context/cursor-note.ts';
import { EditHistory } from '../context/edit-history.ts';
import { lazy, within } from '../core/async.ts';
import { messageOf } from '../core/errors.ts';
import type { OpenBuffer } from '../core/host.ts';
import type { Snippet } from '../model/fill-prompts.ts';
import type { Project, Projects } from '../project/project.ts';
import type { Surroundings } from './surroundings.ts';

interface Gathered {
  snippets: Snippet[];
  surroundings?: Surroundings;
  ready: Promise<unknown>;
  /** The cursor that the snippets were chosen for. Unknown in a file that has only been opened. */
  offset?: number;
  /** Gathering for that cursor has not ended, and no request has waited for it. */
  isAwaited: boolean;
}

const IDLE_MS = 1000;
/** How long gathering waits for the index before it makes do with a part of it. */
const INDEX_WAIT_MS = 700;
/** Within this distance, snippets are chosen as before, so that typing down a file keeps its prompt. */
const SAME_PLACE_CHARS = 2500;

export class CompletionContext {
  readonly history = new EditHistory();
  readonly #gathered = new Map<string, Gathered>();
  #idle: NodeJS.Timeout | undefined;
  #active: { buffer: OpenBuffer; offset: number | undefined } | undefined;

  /** `onNewPrompt` is called in a pause, when the next request would start differently from the last. */
  constructor(
    private readonly projects: Projects,
    private readonly onNewPrompt: (buffer: OpenBuffer, offset: number, snippets: Snippet[]) => void,
  ) {}

  /** Waits only for the first snippets of a place, once, and at most `patienceMs`. */
  async snippetsFor(buffer: OpenBuffer, offset: number, patienceMs: number): Promise<Snippet[]> {
    const project = this.projects.projectOf(buffer);
    if (!project.settings().autocomplete.otherFiles) return [];
    const gathered = this.#moveTo(buffer, offset, Math.max(INDEX_WAIT_MS, patienceMs * 0.8));
    if (gathered.isAwaited) await within(patienceMs, gathered.ready);
    gathered.isAwaited = false;
    const mayQuote = this.quoteTest(buffer);
    return gathered.snippets.filter(({ name }) => mayQuote(name));
  }

  /** Whether a file may be quoted now. `.llmaignore` may have changed since it was indexed. */
  quoteTest(buffer: OpenBuffer): (name: string) => boolean {
    const { workspace, root } = this.projects.projectOf(buffer);
    const [isSecret, known] = [lazy(() => workspace.policy.secretTest()), new Map<string, boolean>()];
    return (name) => known.get(name) ?? known.set(name, !isSecret()(join(root, name))).get(name) === true;
  }

  /** What the cursor's line needs and `shown` lacks. It never fails a request. */
  async noteFor(buffer: OpenBuffer, offset: number, shown: string): Promise<Note | undefined> {
    const { surroundings } = this.#gathered.get(buffer.path) ?? {};
    return surroundings
      ?.note(buffer, offset, shown, this.quoteTest(buffer))
      .catch((error: unknown) => this.#log(error));
  }

  /** The user is at `offset`. Coming from elsewhere gathers at once; otherwise that waits for a pause. */
  visit(buffer: OpenBuffer, offset?: number): void {
    const arrived = this.#active?.buffer.path !== buffer.path;
    this.#active = { buffer, offset };
    const { ready } = this.#gathered.get(buffer.path) ?? {};
    if (this.#moveTo(buffer, offset).ready === ready && arrived) this.#gather(buffer, false);
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => void this.#refresh(arrived), IDLE_MS).unref();
  }

  closed(path: string): void {
    this.#gathered.delete(path);
    this.history.forget(path);
    if (this.#active?.buffer.path !== path) return;
    this.#active = undefined;
    clearTimeout(this.#idle);
  }

  /** The open files whose text may go into a prompt for `project`. */
  quotable(project: Project): OpenBuffer[] {
    const isOwn = (buffer: OpenBuffer): boolean =>
      isAbsolute(buffer.path) && this.projects.projectOf(buffer) === project;
    return project.workspace.editor.buffers().filter((buffer) => isOwn(buffer) && !this.isSecret(buffer));
  }

  isSecret(buffer: OpenBuffer): boolean {
    const { workspace, root } = this.projects.projectOf(buffer);
    if (!workspace.allows(buffer)) return true;
    if (isAbsolute(buffer.path)) return false;
    // The policy does not see the path in a URI, such as `git:/.env`.
    return workspace.policy.isSecret(join(root, buffer.path.replace(/^[^:]*:|[?#].*/g, '')));
  }

  async #refresh(arrived: boolean): Promise<void> {
    if (!this.#active) return;
    const { buffer, offset = 0 } = this.#active;
    const before = JSON.stringify(this.#gathered.get(buffer.path)?.snippets);
    const gathered = this.#gather(buffer, false);
    await gathered.ready;
    if (arrived || JSON.stringify(gathered.snippets) !== before)
      this.onNewPrompt(buffer, offset, gathered.snippets);
  }

  #moveTo(buffer: OpenBuffer, offset: number | undefined, waitMs?: number): Gathered {
    const known = this.#gathered.get(buffer.path);
    if (known && (offset === undefined || Math.abs(offset - (known.offset ?? Infinity)) <= SAME_PLACE_CHARS))
      return known;
    return Object.assign(this.#gather(buffer, true, waitMs), { offset, isAwaited: true });
  }

  #gather(buffer: OpenBuffer, hasMoved: boolean, waitMs = INDEX_WAIT_MS): Gathered {
    const gathered = this.#gathered.get(buffer.path) ?? {
      snippets: [],
      ready: Promise.resolve(),
      isAwaited: true,
    };
    this.#gathered.set(buffer.path, gathered);
    gathered.ready = gathered.ready
      .then(async () => {
        // The file may have been closed while this waited.
        if (this.#gathered.get(buffer.path) === gathered)
          await this.#read(buffer, gathered, hasMoved, waitMs);
      })
      .catch((error: unknown) => {
        gathered.snippets = [];
        this.#log(error);
      });
    return gathered;
  }

  async #read(buffer: OpenBuffer, gathered: Gathered, hasMoved: boolean, waitMs: number): Promise<void> {
    const project = this.projects.projectOf(buffer);
    if (!project.settings().autocomplete.otherFiles || this.isSecret(buffer))
      return void (gathered.snippets = []);
    const { Surroundings } = await import('./surroundings.ts');
    const surroundings = gathered.surroundings ?? new Surroundings(project);
    const wasComplete = surroundings.isComplete;
    const others = this.quotable(project).filter(({ path }) => path !== buffer.path);
    const edits = this.history.recent();
    const snippets = await surroundings.gather({
      buffer,
      offset: gathered.offset ?? 0,
      hasMoved,
      waitMs,
      others,
      edits,
    });
    Object.assign(gathered, { snippets, surroundings });
    if (wasComplete && !surroundings.isComplete)
      void surroundings.index.settled().then(() => this.#refresh(false));
  }

  #log(error: unknown): undefined {
    this.projects.host.log(`No context for completion: ${messageOf(error)}`);
  }
}
