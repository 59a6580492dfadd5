import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../config/environment.ts';
import { StoredFile } from '../config/stored-file.ts';
import { UserError } from '../core/errors.ts';
import { type KeptRun, runStatus, workflow } from '../core/workflow.ts';
import { realPathOf } from '../policy/real-path.ts';
import { acquireLock, type Lock } from '../process/lock.ts';
import { removeFolder } from '../workspace/remove-folder.ts';

const FORMAT_VERSION = 1;

const stepResult = z.object({
  /** `unknown` is a review with no verdict. */
  status: z.enum(['passed', 'failed', 'skipped', 'unknown']),
  output: z.string(),
  /** The files as this step leaves them. */
  commit: z.string(),
  /** Shown at the patch gate. */
  warning: z.string().optional(),
});
export type StepResult = z.infer<typeof stepResult>;

const runRecord = z.object({
  root: z.string(),
  sessionId: z.string(),
  name: z.string(),
  workflow,
  task: z.string(),
  /** The task with its attachments. */
  briefing: z.string(),
  /** What the user wrote on resuming. */
  remarks: z.array(z.object({ turnId: z.string(), time: z.number(), text: z.string() })).optional(),
  model: z.string().optional(),
  createdAt: z.number(),
  status: runStatus,
  error: z.string().optional(),
  snapshot: z.object({ base: z.string(), ignored: z.array(z.string()) }).optional(),
  /** The commit that reached the patch gate. */
  result: z.string().optional(),
  steps: z.array(z.tuple([z.string(), stepResult])),
  /** `begun` is the commit in the job's worktree, once that is ready. */
  jobs: z.array(z.object({ key: z.string(), workerId: z.string(), begun: z.string().optional() })),
});
export type RunRecord = z.infer<typeof runRecord>;

/** One run's folder, locked. Each finished step is remembered, so running it all again repeats nothing. */
export class StoredRun {
  constructor(
    readonly id: string,
    readonly folder: string,
    readonly record: RunRecord,
    private readonly lock: Lock,
  ) {}

  update(change: Partial<RunRecord> = {}): Promise<void> {
    return fileIn(this.folder).write(Object.assign(this.record, change));
  }

  resultOf(key: string): StepResult | undefined {
    return this.record.steps.find(([known]) => known === key)?.[1];
  }

  async step(key: string, work: () => Promise<StepResult>): Promise<StepResult> {
    const known = this.resultOf(key);
    if (known) return known;
    const result = await work();
    await this.update({ steps: [...this.record.steps, [key, result]] });
    return result;
  }

  forget(key: string): Promise<void> {
    return this.update({ steps: this.record.steps.filter(([known]) => known !== key) });
  }

  /** Whether an agent may have changed something. */
  get holdsWork(): boolean {
    return existsSync(join(this.folder, 'patches')) || this.record.jobs.some(({ begun }) => begun);
  }

  remove(): Promise<void> {
    return removeFolder(this.folder);
  }

  release(): void {
    this.lock.release();
  }
}

/** The kept runs of one project. */
export class RunStore {
  readonly #folder: string;

  constructor(
    { dataDir }: Environment,
    private readonly root: string,
  ) {
    this.#folder = join(realPathOf(dataDir), 'runs');
  }

  async create(
    start: Pick<RunRecord, 'sessionId' | 'name' | 'workflow' | 'task' | 'briefing' | 'model'>,
  ): Promise<StoredRun> {
    const id = randomBytes(4).toString('hex');
    mkdirSync(join(this.#folder, id), { recursive: true, mode: 0o700 });
    const record: RunRecord = {
      ...start,
      root: this.root,
      createdAt: Date.now(),
      status: 'running',
      steps: [],
      jobs: [],
    };
    const run = new StoredRun(id, join(this.#folder, id), record, await this.#lock(id));
    await run.update();
    return run;
  }

  async open(id: string): Promise<StoredRun> {
    this.#read(id);
    const lock = await this.#lock(id);
    try {
      return new StoredRun(id, join(this.#folder, id), this.#read(id), lock);
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** Newest first. A run that cannot be read is passed over and left as it is. */
  async list(): Promise<KeptRun[]> {
    const ids = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    const runs = await Promise.all(ids.map((id) => this.describe(id).catch(() => [])));
    return runs.flat().sort((a, b) => b.createdAt - a.createdAt);
  }

  async describe(runId: string): Promise<KeptRun> {
    const { name, task, error, sessionId, createdAt, result, ...record } = this.#read(runId);
    const lock = record.status === 'running' ? await this.#lock(runId, 0).catch(() => undefined) : undefined;
    lock?.release();
    const status = lock ? 'interrupted' : record.status;
    const path = join(this.#folder, runId);
    return {
      runId,
      workflow: name,
      task,
      status,
      error,
      sessionId,
      createdAt,
      path,
      canApply: result !== undefined,
    };
  }

  async clean({
    runId,
    force,
  }: {
    runId?: string;
    force?: boolean;
  }): Promise<{ removed: string[]; kept: string[] }> {
    const outcome = { removed: [] as string[], kept: [] as string[] };
    for (const id of runId === undefined ? (await this.list()).map((run) => run.runId) : [runId]) {
      const run = await this.open(id).catch((error: unknown) => (runId ? Promise.reject(error) : undefined));
      const goes = run && (force || run.record.status === 'done' || !run.holdsWork);
      try {
        if (goes) await run.remove();
      } finally {
        run?.release();
      }
      outcome[goes ? 'removed' : 'kept'].push(id);
    }
    return outcome;
  }

  #read(id: string): RunRecord {
    const record = /^\w+$/.test(id) ? fileIn(join(this.#folder, id)).read() : undefined;
    if (!record) throw new UserError(`There is no kept run "${id}"; "llma runs" lists them.`);
    if (record.root !== this.root)
      throw new UserError(`Run ${id} belongs to ${record.root}; go there to use it.`);
    return record;
  }

  async #lock(id: string, waitMs?: number): Promise<Lock> {
    const lock = await acquireLock(join(this.#folder, `${id}.lock`), waitMs);
    if (!lock) throw new UserError(`Run ${id} is under way; wait for it, or stop it.`);
    return lock;
  }
}

function fileIn(folder: string): StoredFile<RunRecord> {
  return new StoredFile(join(folder, 'run.json'), FORMAT_VERSION, runRecord);
}
