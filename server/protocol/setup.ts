import * as z from 'zod';
import { workDoneToken } from './edit.ts';
import { method } from './method.ts';

const preset = z.object({
  name: z.string().describe('A key for `providers`'),
  title: z.string(),
  baseUrl: z.string(),
  needsKey: z.boolean(),
});
export type ProviderPreset = z.infer<typeof preset>;

const candidate = z.object({ name: z.string().min(1), baseUrl: z.string(), apiKey: z.string().optional() });
export type CandidateProvider = z.infer<typeof candidate>;

export const setupMethods = {
  presets: method('llma/setup/presets', {
    description: 'Well-known providers, for a first-run picker.',
    params: z.object({}),
    result: z.object({ presets: z.array(preset) }),
  }),
  listModels: method('llma/setup/listModels', {
    description: 'Asks a provider that is not in the settings yet for its models. Stores nothing.',
    params: candidate,
    result: z.object({ models: z.array(z.string()) }),
  }),
  testModel: method('llma/setup/testModel', {
    description:
      "Has such a provider write a few tokens, which proves the address, the key and the model. Stores nothing; a failure is an LSP error with the provider's reason.",
    params: candidate.extend({ model: z.string().min(1) }),
  }),
  localModel: method('llma/setup/localModel', {
    description:
      'Sets up or repairs the local model, as `llma setup` does. Downloads are reported through `$/progress`.',
    params: z.object({
      modelFile: z.string().optional().describe('A GGUF file to use, as a path or a file URI'),
      workDoneToken,
    }),
    result: z.object({
      ready: z.boolean().describe('False when the user declined'),
      message: z.string(),
    }),
  }),
  confirm: method('llma/setup/confirm', {
    kind: 'request to the client',
    description: 'Asks before setup downloads or installs anything. Only `{confirmed: true}` is a yes.',
    params: z.object({ question: z.string(), detail: z.string() }),
    result: z.object({ confirmed: z.boolean() }).nullable(),
  }),
};
