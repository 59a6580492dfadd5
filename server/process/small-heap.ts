// Keeps a resident server's memory near what it really holds.
import { setFlagsFromString } from 'node:v8';

/**
 * V8 lets the space for new objects grow to 32 MiB, and each key's garbage soon fills it. An editor starts llma
 * without Node's options, so the growth is switched off here.
 */
export function keepHeapSmall(): void {
  const stopGrowth = (): void => setFlagsFromString('--semi-space-growth-factor=1');
  stopGrowth();
  // Starting a worker sets the factor back, for the whole process.
  process.on('worker', (worker) => worker.once('online', stopGrowth));
}
