import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { dayOf } from '../core/days.ts';
import { isMissing } from '../core/errors.ts';
import { tryParseJson } from '../core/json.ts';

const FORMAT_VERSION = 1;
const FLUSH_MS = 5000;
const REMEMBERED_OFFERS = 200;

/** One line of `completions/DAY.jsonl`. It holds no code and no file name. */
const tally = z.object({
  version: z.literal(FORMAT_VERSION),
  kind: z.enum(['completion', 'nextEdit']),
  model: z.string(),
  shown: z.number(),
  accepted: z.number(),
  latenciesMs: z.array(z.number()),
});
type Tally = z.infer<typeof tally>;

export interface Offer extends Pick<Tally, 'kind' | 'model'> {
  id: string;
  latencyMs: number;
}

export interface CountSummary extends Pick<Tally, 'kind' | 'model' | 'shown' | 'accepted'> {
  medianMs: number;
  p95Ms: number;
}

/** Counts suggestions in memory, and appends the totals now and then, so that editors can share one file. */
export class Counts {
  readonly #offers = new Map<string, Offer & { shown?: boolean; accepted?: boolean }>();
  readonly #unsaved = new Map<string, Tally>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly dataDir: string,
    private readonly onFault: (error: unknown) => void,
  ) {}

  offered(offer: Offer): void {
    if (this.#offers.has(offer.id)) return;
    this.#offers.set(offer.id, { ...offer });
    const [oldest = ''] = this.#offers.keys();
    if (this.#offers.size > REMEMBERED_OFFERS) this.#offers.delete(oldest);
  }

  /** Each event counts once for a suggestion, and an accepted one was shown. */
  record(id: string, event: 'shown' | 'accepted'): void {
    const offer = this.#offers.get(id);
    if (!offer || offer[event]) return;
    if (event === 'accepted') this.record(id, 'shown');
    offer[event] = true;
    const total = tallyIn(this.#unsaved, offer);
    total[event]++;
    if (event === 'shown') total.latenciesMs.push(Math.round(offer.latencyMs));
    if (this.#timer) return;
    this.#timer = setTimeout(this.#flush, FLUSH_MS).unref();
    process.once('exit', this.#flush);
  }

  readonly #flush = (): void => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    process.off('exit', this.#flush);
    const lines = [...this.#unsaved.values()].map((total) => `${JSON.stringify(total)}\n`);
    this.#unsaved.clear();
    try {
      const folder = join(this.dataDir, 'completions');
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      appendFileSync(join(folder, `${dayOf(Date.now())}.jsonl`), lines.join(''), { mode: 0o600 });
    } catch (error) {
      this.onFault(error);
    }
  };
}

/** The totals for each model. Days are `YYYY-MM-DD`. Lines that are damaged or of another version are skipped. */
export function readCounts(
  dataDir: string,
  { since = '0', until = '9' }: { since?: string; until?: string },
): CountSummary[] {
  const isWanted = (name: string): boolean =>
    name.endsWith('.jsonl') && name >= since && name.slice(0, 10) <= until;
  const folder = join(dataDir, 'completions');
  const totals = new Map<string, Tally>();
  for (const file of filesIn(folder).filter(isWanted)) {
    for (const line of readFileSync(join(folder, file), 'utf8').split('\n')) {
      const { data } = tally.safeParse(tryParseJson(line));
      if (!data) continue;
      const total = tallyIn(totals, data);
      total.shown += data.shown;
      total.accepted += data.accepted;
      total.latenciesMs.push(...data.latenciesMs);
    }
  }
  return [...totals.values()].map(({ kind, model, shown, accepted, latenciesMs }) => {
    latenciesMs.sort((a, b) => a - b);
    const at = (share: number): number => latenciesMs[Math.floor(latenciesMs.length * share)] ?? 0;
    return { kind, model, shown, accepted, medianMs: at(0.5), p95Ms: at(0.95) };
  });
}

export function clearCounts(dataDir: string): void {
  rmSync(join(dataDir, 'completions'), { recursive: true, force: true });
}

function tallyIn(totals: Map<string, Tally>, { kind, model }: Pick<Tally, 'kind' | 'model'>): Tally {
  const key = `${kind} ${model}`;
  const total = totals.get(key) ?? {
    version: FORMAT_VERSION,
    kind,
    model,
    shown: 0,
    accepted: 0,
    latenciesMs: [],
  };
  totals.set(key, total);
  return total;
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
