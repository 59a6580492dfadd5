import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../core/errors.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import type { DiskChange } from '../workspace/baseline.ts';
import type { FileState } from '../workspace/file-state.ts';

const FORMAT_VERSION = 1;

const storedState = z.object({ blob: z.string(), mode: z.union([z.number(), z.literal('link')]) }).nullable();
const storedStep = z.object({
  by: z.enum(['edit', 'command']),
  path: z.string(),
  before: storedState,
  after: storedState,
});

/** One change to one file. An edit's states hold its text as UTF-8; a command's hold the bytes on disk. */
export interface UndoStep extends DiskChange {
  by: 'edit' | 'command';
}

/** A session's undo data: for each turn, a file with one step a line; the contents are stored by hash. */
export class CheckpointStore {
  readonly folder: string;

  constructor(sessionFolder: string) {
    this.folder = join(sessionFolder, 'checkpoints');
  }

  append(turnId: string, { by, path, before, after }: UndoStep): void {
    mkdirSync(join(this.folder, 'blobs'), { recursive: true, mode: 0o700 });
    const step = {
      version: FORMAT_VERSION,
      by,
      path,
      before: this.#store(before),
      after: this.#store(after),
    };
    appendFileSync(this.#turnFile(turnId), `${JSON.stringify(step)}\n`, { mode: 0o600 });
  }

  has(turnId: string): boolean {
    return existsSync(this.#turnFile(turnId));
  }

  /** Contents are read one step at a time. */
  *lastFirst(turnId: string): Generator<UndoStep> {
    const records = readFileSync(this.#turnFile(turnId), 'utf8').split('\n').map(tryParseJson);
    if (records.some((record) => isRecord(record) && Number(record.version) > FORMAT_VERSION)) {
      throw new UserError('This turn was made by a newer llma; update llma to undo it.');
    }
    for (const record of records.reverse()) {
      const step = storedStep.safeParse(record).data;
      if (step) yield { ...step, before: this.#load(step.before), after: this.#load(step.after) };
    }
  }

  #store(state: FileState): z.infer<typeof storedState> {
    if (!state) return null;
    const blob = createHash('sha256').update(state.bytes).digest('hex');
    const path = join(this.folder, 'blobs', blob);
    if (!existsSync(path)) {
      writeFileSync(`${path}.part`, state.bytes, { mode: 0o600 });
      renameSync(`${path}.part`, path);
    }
    return { blob, mode: state.mode };
  }

  #load(state: z.infer<typeof storedState>): FileState {
    return state && { bytes: readFileSync(join(this.folder, 'blobs', state.blob)), mode: state.mode };
  }

  #turnFile(turnId: string): string {
    return join(this.folder, `${turnId}.jsonl`);
  }
}
