// The one read path, over a folder and the editor's buffers.
import { isAbsolute, resolve } from 'node:path';
import { Serial } from '../core/async.ts';
import type { FileText } from '../core/change-set.ts';
import { UserError } from '../core/errors.ts';
import type { Editor, OpenBuffer } from '../core/host.ts';
import type { PathPolicy } from '../policy/paths.ts';

/** Where llma saves plans, in a project. They are no part of a turn's changes. */
export const PLANS_FOLDER = '.llma/plans';

/** A folder, the policy over it, and the editor that may have its files open. */
export class Workspace {
  /** Change sets take turns, so that two cannot both pass the check against the same buffer. */
  readonly writes = new Serial();

  constructor(
    readonly policy: PathPolicy,
    readonly editor: Editor,
  ) {}

  get root(): string {
    return this.policy.root;
  }

  /** The one read path: the open buffer if there is one, else the disk. Throws for a file that the policy bars. */
  async read(path: string): Promise<FileText> {
    const unsaved = !isAbsolute(path) && this.editor.buffer(path);
    if (unsaved) return this.textOf(unsaved);
    const isOpen = this.editor.buffer(resolve(this.root, path)) !== undefined;
    const real = this.policy.resolve(path, { isOpen });
    const name = this.policy.nameOf(real);
    const { readDiskFile } = await import('./disk-file.ts');
    await this.editor.refresh?.(real);
    const text = this.editor.buffer(real)?.text ?? (await readDiskFile(real, name))?.text ?? null;
    return { path: real, name, text };
  }

  async readExisting(path: string): Promise<FileText & { text: string }> {
    const { text, ...file } = await this.read(path);
    if (text === null) throw new UserError(`${file.name} does not exist.`);
    return { ...file, text };
  }

  /** A buffer as it was at some moment. Throws for a file that the policy bars. */
  textOf({ path, openedAs, text }: OpenBuffer): FileText & { text: string } {
    if (!isAbsolute(openedAs)) return { path, name: path.replace(/^[^:]*:\/*/, ''), text };
    return { path, name: this.policy.nameOf(this.policy.resolve(openedAs, { isOpen: true })), text };
  }

  allows({ openedAs }: OpenBuffer): boolean {
    return !isAbsolute(openedAs) || this.policy.allows(openedAs, { isOpen: true });
  }
}
