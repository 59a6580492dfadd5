import {
  SETTINGS_BY_KEY,
  SETTINGS_SECTION,
  SETTINGS_VERSION,
  settingsSchema,
} from '../../server/core/settings/index.ts';
import { type ProjectRule, projectRuleOf } from '../../server/core/settings/setting.ts';
import { jsonSchemaOf, table, typeText } from './schema-text.ts';

const UNTRUSTED: Record<ProjectRule, string> = {
  trusted: 'no',
  free: 'yes',
  lower: 'only lower',
  off: 'only off',
  on: 'only on',
  add: 'only add',
  remove: 'only remove',
  narrow: 'only remove',
};

export function settingsTable(): string {
  const rows = [...SETTINGS_BY_KEY].map(([key, schema]) => {
    const json = jsonSchemaOf(schema);
    const type = typeText(json);
    const fallback =
      json.default === undefined ? '' : `\`${JSON.stringify(json.default).replaceAll('","', '", "')}\``;
    return [
      `\`${key}\``,
      type.length > 60 && !json.enum ? (json.type === 'array' ? 'list' : 'object') : `\`${type}\``,
      fallback,
      json.description ?? '',
      UNTRUSTED[projectRuleOf(schema)],
    ];
  });
  return table(['Key', 'Type', 'Default', 'Meaning', 'An untrusted project may set it'], rows);
}

/** Describes the nested and the dotted spelling of each key. */
export function settingsJsonSchema(): string {
  const nested = jsonSchemaOf(settingsSchema);
  const dotted = [...SETTINGS_BY_KEY.keys()]
    .filter((key) => !key.startsWith('providers.'))
    .concat('providers')
    .flatMap((key) => {
      const reference = { $ref: `#/properties/${key.replace('.', '/properties/')}` };
      return [[`${SETTINGS_SECTION}.${key}`, reference], ...(key.includes('.') ? [[key, reference]] : [])];
    });
  const properties = {
    version: { const: SETTINGS_VERSION },
    ...nested.properties,
    ...Object.fromEntries(dotted),
  };
  const withoutRules = (key: string, value: unknown): unknown => (key === 'project' ? undefined : value);
  return `${JSON.stringify({ ...nested, title: 'llma settings', properties }, withoutRules, 2)}\n`;
}
