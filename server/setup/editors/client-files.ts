import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../config/environment.ts';

/** A path under `clients/` in the installed package. */
export function clientPath({ launcher }: Environment, ...parts: string[]): string {
  return join(dirname(dirname(realpathSync(launcher))), 'clients', ...parts);
}
