import type { Environment } from '../config/environment.ts';
import type { LocalEndpoint, ModelPurpose } from '../core/local-endpoint.ts';

export class LocalModel {
  constructor(readonly environment: Environment) {}

  endpoint(_purpose: ModelPurpose): Promise<LocalEndpoint | undefined> {
    return Promise.resolve(undefined);
  }
}
