import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Links are removed, never followed. Some tools, such as Go, leave read-only folders behind. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  await remove().catch(() => makeWritable(folder).then(remove));
}

async function makeWritable(path: string): Promise<void> {
  await chmod(path, 0o700);
  for (const entry of await readdir(path, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(path, entry.name));
  }
}
