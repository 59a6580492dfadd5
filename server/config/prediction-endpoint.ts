import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from './environment.ts';
import { StoredFile } from './stored-file.ts';

const predictionEndpoint = z.object({
  port: z.int().min(1).max(65_535),
  secret: z.string().regex(/^[\w-]{16,}$/),
  /** What Zed's settings held under `edit_predictions` before, to be put back. */
  replaced: z.record(z.string(), z.unknown()).optional(),
});
export type PredictionEndpoint = z.infer<typeof predictionEndpoint>;

/** Where Zed's edit predictions are served. It is no setting, so that no repository can open a port. */
export function predictionEndpointFile({ dataDir }: Environment): StoredFile<PredictionEndpoint> {
  return new StoredFile(join(dataDir, 'zed-endpoint.json'), 1, predictionEndpoint);
}

export function predictionPath({ secret }: PredictionEndpoint): string {
  return `/${secret}/v1/completions`;
}

export function predictionUrl(endpoint: PredictionEndpoint): string {
  return `http://127.0.0.1:${endpoint.port}${predictionPath(endpoint)}`;
}
