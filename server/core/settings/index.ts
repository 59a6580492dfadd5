import * as z from 'zod';
import { agentSettings } from './agent.ts';
import { autocompleteSettings } from './autocomplete.ts';
import { chatSettings } from './chat.ts';
import { modelSettings, providerSettings } from './providers.ts';
import { workflowSettings } from './workflow.ts';

export const SETTINGS_SECTION = 'llmAssistant';
export const SETTINGS_VERSION = 1;

export const settingsSchema = z.object({
  ...modelSettings,
  ...autocompleteSettings,
  ...chatSettings,
  ...agentSettings,
  ...workflowSettings,
});
export type Settings = z.infer<typeof settingsSchema>;

/** Each setting's schema by its dotted key. A provider's fields stand under `providers.NAME`. */
export const SETTINGS_BY_KEY: ReadonlyMap<string, z.ZodType> = new Map(
  Object.entries(settingsSchema.shape).flatMap(([key, schema]): [string, z.ZodType][] => {
    if (key === 'providers') return fieldsOf('providers.NAME', providerSettings);
    return schema instanceof z.ZodPrefault ? fieldsOf(key, schema.unwrap()) : [[key, schema]];
  }),
);

function fieldsOf(group: string, schema: z.ZodObject): [string, z.ZodType][] {
  return Object.entries(schema.shape).map(([field, fieldSchema]) => [`${group}.${field}`, fieldSchema]);
}
