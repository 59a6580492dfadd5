import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../config/environment.ts';
import { StoredFile } from '../config/stored-file.ts';
import { projectDataDir } from '../config/trust.ts';
import { type Consent, consent } from '../core/approval.ts';

export type { Consent };

const storedConsents = z.object({ root: z.string(), consents: z.array(consent) });

/** The user's "always" answers in one project. Every llma process reads them afresh. */
export class Consents {
  readonly #file: StoredFile<z.infer<typeof storedConsents>>;

  constructor(
    environment: Environment,
    private readonly root: string,
  ) {
    this.#file = new StoredFile(join(projectDataDir(environment, root), 'consents.json'), 1, storedConsents);
  }

  list(): Consent[] {
    return this.#file.read()?.consents ?? [];
  }

  add(added: readonly Consent[]): Promise<void> {
    const others = this.list().filter(
      (known) => !added.some(({ kind, value }) => kind === known.kind && value === known.value),
    );
    return this.#file.write({ root: this.root, consents: [...others, ...added] });
  }

  /** Revokes the consents with this value, or all of them. Gives how many there were. */
  async revoke(value?: string): Promise<number> {
    const before = this.list();
    const consents = before.filter((known) => value !== undefined && known.value !== value);
    await this.#file.write({ root: this.root, consents });
    return before.length - consents.length;
  }
}
