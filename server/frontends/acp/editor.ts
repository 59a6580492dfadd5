import { isUtf8 } from 'node:buffer';
import { extname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileStamp } from '../../config/user-file.ts';
import { unlessAborted, within } from '../../core/async.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Editor, OpenBuffer } from '../../core/host.ts';
import { applyEdits, hashText, type TextEdit } from '../../core/text.ts';
import { isInside, realPathOf } from '../../policy/real-path.ts';
import { readFileState } from '../../workspace/file-state.ts';
import { unsavedAmong } from '../../workspace/search.ts';
import { PLANS_FOLDER } from '../../workspace/workspace.ts';
import type { Peer } from './peer.ts';

interface Mirror extends OpenBuffer {
  bom: string;
  /** The file on disk when the client was asked, and whether the two agreed. */
  stamp: string;
  wasSaved: boolean;
}

const ANSWER_WAIT_MS = 30_000;
const SAVE_POLL_MS = 300;

/** The client's view of the files, unsaved typing included. It announces none, so each is asked for when it is used. */
export class AcpEditor implements Editor {
  readonly #mirrors = new Map<string, Mirror>();
  /** Each file as it last stood both on disk and in the client. */
  readonly #lastSaved = new Map<string, { stamp: string; hash: string }>();
  readonly #root: string;
  #turn: AbortSignal | undefined;

  constructor(private readonly peer: Peer) {
    this.#root = realPathOf(peer.cwd);
  }

  /** The client is asked only during a turn, and what it said is forgotten afterwards. */
  async during<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    this.#turn = signal;
    try {
      return await work();
    } finally {
      if (this.#turn === signal) this.#turn = undefined;
      this.#mirrors.clear();
    }
  }

  /** The path as the client knows it. */
  nameFor(path: string): string {
    return isInside(this.#root, path) ? join(this.peer.cwd, relative(this.#root, path)) : path;
  }

  buffer(path: string): Mirror | undefined {
    const mirror = this.#mirrors.get(path);
    return mirror?.stamp === fileStamp(path) ? mirror : undefined;
  }

  buffers(): OpenBuffer[] {
    return [...this.#mirrors.keys()].flatMap((path) => this.buffer(path) ?? []).reverse();
  }

  async refresh(path: string): Promise<void> {
    const { client, sessionId, capabilities } = this.peer;
    if (!this.#turn || !isInside(this.#root, path)) return;
    if (!capabilities.fs?.readTextFile && !capabilities.fs?.writeTextFile) return;
    const [stamp, disk, earlier] = [fileStamp(path), readFileState(path), this.#lastSaved.get(path)];
    // The protocol says nothing of encodings, so anything but UTF-8 text stays with llma.
    if (!disk || !isUtf8(disk.bytes) || disk.bytes.includes(0)) return void this.#mirrors.delete(path);
    const openedAs = this.nameFor(path);
    const asked = capabilities.fs.readTextFile
      ? client.request('fs/read_text_file', { sessionId, path: openedAs }).catch(() => undefined)
      : Promise.resolve({ content: disk.bytes.toString() });
    const content = (await unlessAborted(within(ANSWER_WAIT_MS, asked), this.#turn))?.content;
    if (typeof content !== 'string') return void this.#mirrors.delete(path);
    const text = content.replace(/^\uFEFF/, '');
    const buffer = { path, openedAs, text, version: 0, languageId: extname(path).slice(1) };
    const wasSaved = (await unsavedAmong([buffer])).length === 0;
    const hash = hashText(text);
    // The client has not yet noticed that a command or an undo changed the file, so the disk is right.
    if (!wasSaved && earlier?.hash === hash && earlier.stamp !== stamp)
      return void this.#mirrors.delete(path);
    if (wasSaved) this.#lastSaved.set(path, { stamp, hash });
    else this.#lastSaved.delete(path);
    if (wasSaved && !this.#isWrittenByClient(path)) return void this.#mirrors.delete(path);
    this.#mirrors.set(path, {
      ...buffer,
      bom: content.slice(0, content.length - text.length),
      stamp,
      wasSaved,
    });
  }

  async edit(buffer: OpenBuffer, edits: readonly TextEdit[]): Promise<void> {
    const { path, openedAs } = buffer;
    const mirror = this.buffer(path);
    if (mirror?.text !== buffer.text) throw new UserError(`${openedAs} has changed, so nothing was written.`);
    if (!this.peer.capabilities.fs?.writeTextFile)
      throw new UserError(`${openedAs} has unsaved changes, so nothing was written; save it first.`);
    await this.#write(path, mirror.bom + applyEdits(buffer.text, edits));
  }

  async create(path: string, text: string): Promise<boolean> {
    if (!this.#turn || !this.#isWrittenByClient(path)) return false;
    await this.#write(path, text);
    // A client may keep the new file unsaved, where no tool would find it.
    return fileStamp(path) !== '';
  }

  /** Zed lists what it is given as the agent's edit, and rejecting that would bring the undone change back. */
  async leaveToDisk(path: string): Promise<boolean> {
    if (!this.peer.isZed) return false;
    const mirror = this.buffer(path);
    if (mirror?.wasSaved === false) await this.edit(mirror, []);
    return this.buffer(path)?.wasSaved !== false;
  }

  /** The protocol cannot ask for a save. Zed saves what it is given; with other clients, the user does. */
  async save(paths: readonly string[], signal: AbortSignal): Promise<void> {
    for (const path of paths) {
      await this.refresh(path);
      while (this.buffer(path)?.wasSaved === false) {
        await sleep(SAVE_POLL_MS, undefined, { signal });
        await this.refresh(path);
      }
    }
  }

  async diagnostics(): Promise<undefined> {
    return undefined;
  }

  /** Zed would list a saved plan among the edits, and empty it when they are rejected. */
  #isWrittenByClient(path: string): boolean {
    const isPlan = isInside(join(this.#root, PLANS_FOLDER), path);
    return this.peer.capabilities.fs?.writeTextFile === true && isInside(this.#root, path) && !isPlan;
  }

  async #write(path: string, content: string): Promise<void> {
    const { client, sessionId } = this.peer;
    const name = this.nameFor(path);
    const written = client.request('fs/write_text_file', { sessionId, path: name, content }).then(
      () => true,
      (error: unknown) =>
        Promise.reject(new UserError(`The editor did not write ${name}: ${messageOf(error)}`)),
    );
    if (!(await within(ANSWER_WAIT_MS, written)))
      throw new UserError(`The editor did not say whether it wrote ${name}.`);
    this.#mirrors.delete(path);
    // It may have formatted the text, or left it unsaved. The write stands even if the turn is stopped now.
    await this.refresh(path).catch(() => undefined);
  }
}
