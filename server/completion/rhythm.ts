const LOCAL_WAIT_MS = 15;
const PAID_WAIT_MS = { least: 75, unknown: 200, most: 400 };
/** A longer gap is a pause, not part of the rhythm. */
const PAUSE_MS = 800;
const REMEMBERED_GAPS = 20;

/** Learns how fast the user types, to tell a pause from the gap between two keys. */
export class Rhythm {
  readonly #gaps: number[] = [];
  #lastKey = -Infinity;

  key(now: number): void {
    const gap = now - this.#lastKey;
    this.#lastKey = now;
    // Changes that arrive together are one key, such as a bracket and its closer.
    if (gap < 10 || gap > PAUSE_MS) return;
    if (this.#gaps.push(gap) > REMEMBERED_GAPS) this.#gaps.shift();
  }

  /** How much longer to wait before asking. What the editor has already waited counts. */
  waitMs(paid: boolean, now: number): number {
    const sinceKey = now - this.#lastKey;
    const pause = paid ? this.#pauseMs() : LOCAL_WAIT_MS;
    // With no recent key the cursor is being moved, which also comes in bursts.
    return sinceKey > PAUSE_MS ? pause : Math.max(0, pause - sinceKey);
  }

  #pauseMs(): number {
    if (this.#gaps.length < 3) return PAID_WAIT_MS.unknown;
    const slowGap = this.#gaps.toSorted((a, b) => a - b)[Math.floor(this.#gaps.length * 0.75)] ?? 0;
    return Math.min(Math.max(slowGap * 1.25, PAID_WAIT_MS.least), PAID_WAIT_MS.most);
  }
}
