import { formatBytes } from '../../core/limits.ts';
import type { Progress } from '../../setup/setup-ui.ts';

const BAR_CELLS = 20;
const REDRAW_MS = 100;

/** Redraws one line on a terminal. A log gets a line for each tenth instead. */
export function progressBar(
  label: string,
  total: number,
  stream: NodeJS.WriteStream = process.stderr,
): Progress {
  let drawn: { at: number; tenth: number } | undefined;
  return {
    update(done) {
      const share = total > 0 ? done / total : 1;
      const now = { at: performance.now(), tenth: Math.floor(share * 10) };
      const isDue = stream.isTTY && now.at - (drawn?.at ?? 0) > REDRAW_MS;
      if (now.tenth === drawn?.tenth && !isDue) return;
      drawn = now;
      const bar = '#'.repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, '-');
      const line = `${label} [${bar}] ${Math.floor(share * 100)}% of ${formatBytes(total)}`;
      stream.write(stream.isTTY ? `\r${line.slice(1 - (stream.columns || 80))}\x1b[K` : `${line}\n`);
    },
    end() {
      if (drawn && stream.isTTY) stream.write('\n');
    },
  };
}
