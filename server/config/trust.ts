import { join } from 'node:path';
import * as z from 'zod';
import { hashText } from '../core/text.ts';
import type { Environment } from './environment.ts';
import { StoredFile } from './stored-file.ts';
import { fileStamp } from './user-file.ts';

const storedTrust = z.object({ root: z.string(), digests: z.record(z.string(), z.string()) });

/** Where llma keeps what it knows of one project: outside it, so that the repository cannot forge it. */
export function projectDataDir({ dataDir }: Environment, root: string): string {
  return join(dataDir, 'projects', hashText(root).slice(0, 16));
}

/** Trust is given to a subject's exact content, such as the project's settings, and lapses when that changes. */
export class ProjectTrust {
  readonly #file: StoredFile<z.infer<typeof storedTrust>>;
  readonly #forNow = new Map<string, string>();

  constructor(
    environment: Environment,
    private readonly root: string,
  ) {
    this.#file = new StoredFile(join(projectDataDir(environment, root), 'trust.json'), 1, storedTrust);
  }

  /** Changes whenever trust does. */
  get stamp(): string {
    return fileStamp(this.#file.path) + [...this.#forNow.values()].join();
  }

  covers(subject: string, content: string): boolean {
    try {
      const digest = hashText(content);
      return this.#forNow.get(subject) === digest || this.#file.read()?.digests[subject] === digest;
    } catch {
      // A record that cannot be read grants nothing; `grant` reports what is wrong with it.
      return false;
    }
  }

  /** Trust given `once` ends with this process. */
  async grant(subject: string, content: string, duration: 'once' | 'always' = 'always'): Promise<void> {
    if (duration === 'once') return void this.#forNow.set(subject, hashText(content));
    await this.#file.write({
      root: this.root,
      digests: { ...this.#file.read()?.digests, [subject]: hashText(content) },
    });
  }

  revoke(): Promise<void> {
    this.#forNow.clear();
    return this.#file.write({ root: this.root, digests: {} });
  }
}
