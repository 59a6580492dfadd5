import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { dayOf } from '../core/days.ts';
import { isRecord, tryParseJson } from '../core/json.ts';
import { type Run, run } from '../core/runs.ts';

const FORMAT_VERSION = 1;

/** Every run, one JSON line each, in a file a month that all llma processes append to. */
export class RunLog {
  readonly #folder: string;

  constructor(dataDir: string) {
    this.#folder = join(dataDir, 'history');
  }

  /** The line ending goes first, so that a line cut short by a full disk cannot spoil the next. */
  append(record: Run): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const path = join(this.#folder, `runs-${dayOf(record.time).slice(0, 7)}.jsonl`);
    appendFileSync(path, `\n${JSON.stringify({ version: FORMAT_VERSION, ...record })}`, { mode: 0o600 });
  }

  read(): Run[] {
    return this.#files()
      .flatMap((path) => readFileSync(path, 'utf8').split('\n'))
      .flatMap((line) => run.safeParse(tryParseJson(line)).data ?? []);
  }

  /** Blanks these sessions' words and keeps their figures. Each line keeps its length, so others can go on appending. */
  forgetWords(sessionIds: ReadonlySet<string>): void {
    for (const path of this.#files()) {
      const file = openSync(path, 'r+');
      try {
        let position = 0;
        for (const bytes of readFileSync(file, 'latin1').split('\n')) {
          const record = tryParseJson(Buffer.from(bytes, 'latin1').toString());
          if (isRecord(record) && sessionIds.has(String(record.sessionId))) {
            const blank = Buffer.alloc(bytes.length, ' ');
            blank.write(JSON.stringify({ ...record, task: '', error: undefined }));
            writeSync(file, blank, 0, blank.length, position);
          }
          position += bytes.length + 1;
        }
      } finally {
        closeSync(file);
      }
    }
  }

  clear(): void {
    for (const path of this.#files()) rmSync(path, { force: true });
  }

  #files(): string[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names.filter((name) => /^runs-[\d-]+\.jsonl$/.test(name)).map((name) => join(this.#folder, name));
  }
}
