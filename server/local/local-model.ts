import type { Environment } from '../config/environment.ts';
import type { StoredFile } from '../config/stored-file.ts';
import { fileStamp } from '../config/user-file.ts';
import type { LocalEndpoint, ModelPurpose } from '../core/local-endpoint.ts';
import { type LocalSetup, localSetupFile, type ServerSpec, serverFor } from './local-setup.ts';
import { ServerLease } from './server-lease.ts';

/** When one server does both jobs, each keeps its own prompt cache. llama-server serves slot 0 first. */
const SLOTS: Record<ModelPurpose, number> = { completion: 0, chat: 1 };

/** The model that `llma setup` chose. Once it runs, asking for it costs one `stat`. */
export class LocalModel {
  readonly #file: StoredFile<LocalSetup>;
  readonly #leases = new Map<ServerSpec['role'], ServerLease>();
  #loaded: { stamp: string; setup: LocalSetup | undefined } | undefined;

  constructor(readonly environment: Environment) {
    this.#file = localSetupFile(environment);
  }

  /** Starts the model if need be. Undefined when none is set up. `signal` ends the wait, not the start. */
  async endpoint(purpose: ModelPurpose, signal?: AbortSignal): Promise<LocalEndpoint | undefined> {
    const setup = this.#currentSetup();
    if (!setup) return undefined;
    if (setup.kind === 'external') {
      return { baseUrl: setup.baseUrl, model: setup[purpose], contextTokens: setup.contextTokens };
    }
    const spec = serverFor(setup, purpose);
    const server = await this.#leaseOn(spec).server(signal);
    const slot = spec.role === 'both' ? { extraBody: { id_slot: SLOTS[purpose] } } : {};
    return { ...server, model: spec.model.name, ...slot };
  }

  /** Lets go of the servers, as the end of this process would. */
  release(): void {
    for (const lease of this.#leases.values()) lease.release();
    this.#leases.clear();
  }

  #currentSetup(): LocalSetup | undefined {
    const stamp = fileStamp(this.#file.path);
    if (this.#loaded?.stamp !== stamp) {
      this.#loaded = { stamp, setup: this.#file.read() };
      this.release();
    }
    return this.#loaded.setup;
  }

  #leaseOn(spec: ServerSpec): ServerLease {
    const held = this.#leases.get(spec.role);
    if (held && !held.isSpent) return held;
    const lease = new ServerLease(spec, this.environment);
    this.#leases.set(spec.role, lease);
    return lease;
  }
}
