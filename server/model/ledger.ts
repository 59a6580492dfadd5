import { appendFileSync, closeSync, mkdirSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { dayOf } from '../core/days.ts';
import { isRecord, tryParseJson } from '../core/json.ts';

const FORMAT_VERSION = 1;

/** What each day has cost, across all llma processes. A paid request costs one append, and a check one `stat`. */
export class Ledger {
  readonly #folder: string;
  #day = { name: '', bytesRead: 0, readUsd: 0, unsavedUsd: 0 };

  constructor(dataDir: string) {
    this.#folder = join(dataDir, 'spend');
  }

  /** The line ending goes first, so that a line cut short cannot spoil the next. */
  add(usd: number, model: string): void {
    const path = this.#todaysFile();
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      appendFileSync(path, `\n${JSON.stringify({ version: FORMAT_VERSION, usd, model })}`, { mode: 0o600 });
    } catch {
      // A full disk must neither fail a request that was paid for nor lift this process's budget.
      this.#day.unsavedUsd += usd;
    }
  }

  todayUsd(): number {
    const path = this.#todaysFile();
    const day = this.#day;
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (size < day.bytesRead) Object.assign(day, { bytesRead: 0, readUsd: 0 });
    if (size > day.bytesRead) {
      const lines = textAt(path, day.bytesRead, size - day.bytesRead).split('\n');
      const records = lines.map(tryParseJson);
      for (const record of records) day.readUsd += isRecord(record) ? Number(record.usd) || 0 : 0;
      // A last line that does not parse may still be being written, so it is read again.
      day.bytesRead = size - (records.at(-1) ? 0 : (lines.at(-1)?.length ?? 0));
    }
    return day.readUsd + day.unsavedUsd;
  }

  #todaysFile(): string {
    const name = dayOf(Date.now());
    if (name !== this.#day.name) this.#day = { name, bytesRead: 0, readUsd: 0, unsavedUsd: 0 };
    return join(this.#folder, `${name}.jsonl`);
  }
}

/** One character a byte, so that lengths are offsets. */
function textAt(path: string, position: number, length: number): string {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(length);
    return buffer.toString('latin1', 0, readSync(file, buffer, 0, length, position));
  } finally {
    closeSync(file);
  }
}
