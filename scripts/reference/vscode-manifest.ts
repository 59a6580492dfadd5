import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type * as z from 'zod';
import { SETTINGS_BY_KEY, SETTINGS_SECTION, settingsSchema } from '../../server/core/settings/index.ts';
import { projectRuleOf } from '../../server/core/settings/setting.ts';
import { jsonSchemaOf } from './schema-text.ts';

/** The pages of the Settings UI, by the first part of their keys. Other keys go on the first. */
const PAGES: Record<string, string[]> = {
  Models: [],
  Suggestions: ['autocomplete'],
  Chat: ['chat', 'agentsMd'],
  Agent: ['agent', 'apply', 'mcp'],
  Workflows: ['workflow'],
  Limits: ['retry', 'budget'],
};

const PROVIDERS = settingsSchema.shape.providers.meta({
  description:
    'OpenAI-compatible providers, by name. [Add a provider](command:llmAssistant.addProvider) tests the key, and saves it where every editor finds it.',
});

/** The extension's manifest, with its version and settings brought up to date. The rest is written by hand. */
export function vscodeManifest(root: string): string {
  const read = (path: string): string => readFileSync(join(root, path), 'utf8');
  const manifest = JSON.parse(read('clients/vscode/package.json'));
  const settings: [string, z.ZodType][] = [
    ['providers', PROVIDERS],
    ...[...SETTINGS_BY_KEY].filter(([key]) => !key.startsWith('providers.')),
  ];
  manifest.version = JSON.parse(read('package.json')).version;
  manifest.capabilities.untrustedWorkspaces.restrictedConfigurations = settings
    .filter(([, schema]) => projectRuleOf(schema) !== 'free')
    .map(([key]) => `${SETTINGS_SECTION}.${key}`);
  manifest.contributes.configuration = Object.keys(PAGES).map((title, order) => ({
    title,
    order,
    properties: Object.fromEntries(
      settings.flatMap(([key, schema], index) =>
        pageOf(key) === title ? [[`${SETTINGS_SECTION}.${key}`, propertyOf(schema, index)]] : [],
      ),
    ),
  }));
  const withoutRules = (key: string, value: unknown): unknown =>
    key === 'project' || key === '$schema' ? undefined : value;
  return `${JSON.stringify(manifest, withoutRules, 2)}\n`;
}

function pageOf(key: string): string {
  const [group = ''] = key.split('.');
  return Object.keys(PAGES).find((title) => PAGES[title]?.includes(group)) ?? 'Models';
}

function propertyOf(schema: z.ZodType, order: number): object {
  const { description, ...json } = jsonSchemaOf(schema);
  // With no default VS Code would show 0, which for a budget means something else than "none".
  const unset = json.default === undefined && (json.type === 'number' || json.type === 'integer');
  return {
    order,
    markdownDescription: description,
    ...json,
    ...(unset && { type: [json.type, 'null'], default: null }),
    ...(json.type === 'string' && /prompt/i.test(description ?? '') && { editPresentation: 'multilineText' }),
  };
}
