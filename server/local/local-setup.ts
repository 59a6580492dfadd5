import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../config/environment.ts';
import { StoredFile } from '../config/stored-file.ts';
import type { ModelPurpose } from '../core/local-endpoint.ts';

const contextTokens = z.int().positive();

const modelFile = z.object({
  name: z.string(),
  path: z.string(),
  contextTokens,
  /** Further arguments for llama-server. */
  args: z.array(z.string()).default([]),
});
export type ModelFile = z.infer<typeof modelFile>;

/** llma starts llama-server itself. With no completion model, the chat model serves both purposes. */
const managedSetup = z.object({
  kind: z.literal('managed'),
  /** Random, so that no other user can work out the name of the supervisor's socket. */
  id: z.string(),
  program: z.string(),
  chat: modelFile,
  completion: modelFile.optional(),
});
export type ManagedSetup = z.infer<typeof managedSetup>;

/** The user runs a model server of their own. */
const externalSetup = z.object({
  kind: z.literal('external'),
  baseUrl: z.string(),
  chat: z.string(),
  completion: z.string(),
  contextTokens: contextTokens.optional(),
});
export type ExternalSetup = z.infer<typeof externalSetup>;

export type LocalSetup = ManagedSetup | ExternalSetup;

/** One llama-server process. Clients that ask for equal specs share it. */
export const serverSpec = z.object({
  setupId: z.string(),
  program: z.string(),
  model: modelFile,
  role: z.enum(['chat', 'completion', 'both']),
});
export type ServerSpec = z.infer<typeof serverSpec>;

/** What `llma setup` chose. */
export function localSetupFile({ dataDir }: Environment): StoredFile<LocalSetup> {
  const schema = z.discriminatedUnion('kind', [managedSetup, externalSetup]);
  return new StoredFile<LocalSetup>(join(dataDir, 'local-model.json'), 1, schema);
}

export function serverFor(
  { id, program, chat, completion }: ManagedSetup,
  purpose: ModelPurpose,
): ServerSpec {
  if (!completion) return { setupId: id, program, model: chat, role: 'both' };
  return { setupId: id, program, model: { chat, completion }[purpose], role: purpose };
}
