import { mkdirSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type * as z from 'zod';
import { isMissing, UserError } from '../core/errors.ts';
import { onceReleased } from '../core/held-open.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { describeIssues } from '../core/schema-issue.ts';
import { decodeUserFile, parseJsonc } from './user-file.ts';

/** A small versioned JSON file that llma keeps in its data folder. */
export class StoredFile<Data extends object> {
  constructor(
    readonly path: string,
    private readonly version: number,
    private readonly schema: z.ZodType<Data>,
  ) {}

  /** Undefined when there is none. A damaged or newer file is an error, so that it is never overwritten. */
  read(): Data | undefined {
    let text: string;
    try {
      text = decodeUserFile(readFileSync(this.path));
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
    const stored = tryParseJson(text) ?? this.#parseEdited(text);
    if (isRecord(stored) && Number(stored.version) > this.version) {
      throw new UserError(`${this.path} was written by a newer llma; update llma.`);
    }
    const parsed = this.schema.safeParse(stored);
    if (parsed.success) return parsed.data;
    throw new UserError(`${this.path} is damaged (${describeIssues(parsed.error)}); repair or delete it.`);
  }

  /** The user may have changed the file by hand, as the doctor suggests for the local model. */
  #parseEdited(text: string): unknown {
    const { value, fault } = parseJsonc(text, basename(this.path));
    if (!fault) return value;
    throw new UserError(`${this.path} is damaged; repair or delete it. ${fault}`);
  }

  async write(data: Data): Promise<void> {
    const { default: writeFileAtomic } = await import('write-file-atomic');
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    const text = `${JSON.stringify({ version: this.version, ...data }, null, 2)}\n`;
    await onceReleased(() => writeFileAtomic(this.path, text, { mode: 0o600 }));
  }
}
