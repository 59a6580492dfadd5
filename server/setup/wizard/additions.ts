import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../config/environment.ts';
import { StoredFile } from '../../config/stored-file.ts';

const additions = z.object({
  /** Each key that the wizard put into the user's settings file, as a JSON path, with the value that it had before. */
  settings: z.array(
    z.object({ path: z.array(z.string()), value: z.unknown().optional(), before: z.unknown().optional() }),
  ),
  mcpServers: z.array(z.string()),
  /** The providers whose keys it stored. */
  keys: z.array(z.string()),
});
export type Additions = z.infer<typeof additions>;

/** What `llma setup --remove` takes back. */
export function additionsFile({ dataDir }: Environment): StoredFile<Additions> {
  return new StoredFile(join(dataDir, 'setup.json'), 1, additions);
}

export function readAdditions(environment: Environment): Additions {
  return additionsFile(environment).read() ?? { settings: [], mcpServers: [], keys: [] };
}

export function noteAdditions(
  environment: Environment,
  change: (known: Additions) => Partial<Additions>,
): Promise<void> {
  const known = readAdditions(environment);
  return additionsFile(environment).write({ ...known, ...change(known) });
}
