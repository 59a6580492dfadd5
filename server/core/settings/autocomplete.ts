import * as z from 'zod';
import { setting } from './setting.ts';

export const autocompleteSettings = {
  autocomplete: z
    .object({
      enabled: setting(z.boolean().default(true), 'Suggest code as you type.', 'off'),
      model: setting(z.string().optional(), 'The model for suggestions. Defaults to `defaultModel`.'),
      api: setting(
        z.enum(['auto', 'infill', 'suffix', 'template', 'chat']).default('auto'),
        "How to ask: llama.cpp's `/infill`, `/completions` with `suffix`, raw fill-in-the-middle tokens, or chat.",
        'free',
      ),
      debounceMs: setting(
        z.union([z.literal('auto'), z.number().min(0).max(10_000)]).default('auto'),
        'The pause in typing before an automatic request.',
        'free',
      ),
    })
    .prefault({}),
};
