import { parse } from 'yaml';
import { isRecord } from '../core/json.ts';

export interface MarkdownFile {
  /** Keys are in lower case. */
  fields: Record<string, unknown>;
  body: string;
}

/** People write frontmatter that is not quite YAML, such as `description: Checks: style, types`. It still loads. */
export function parseFrontmatter(source: string): MarkdownFile {
  const text = source
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00a0', ' ')
    .trim();
  const [whole, header] = /^---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text) ?? [];
  if (whole === undefined || header === undefined) {
    // Reading it as plain text would drop its limits without a word.
    if (/^---[ \t]*\n[\w-]+ *:/.test(text)) throw new Error('its frontmatter has no closing "---" line');
    return { fields: {}, body: text };
  }
  const margin = /^[ \t]*(?=\S)/m.exec(header)?.[0] ?? '';
  const blocks = header.replaceAll(new RegExp(`^${margin}`, 'gm'), '').split(/^(?=[\w"'][\w"' -]*:)/m);
  return { fields: Object.fromEntries(blocks.flatMap(fieldOf)), body: text.slice(whole.length).trim() };
}

/** Each field is read alone, so that a fault in one cannot take the others with it. */
function fieldOf(block: string): [string, unknown][] {
  const [, key, rest = ''] = /^["']?([\w -]+?)["']? *:([\s\S]*)$/.exec(block) ?? [];
  if (!key) return [];
  try {
    const parsed: unknown = parse(`value: ${rest}`.replace(/^\t+/gm, '  '), {
      logLevel: 'error',
      schema: 'failsafe',
    });
    if (isRecord(parsed) && !isRecord(parsed.value)) return [[key.toLowerCase(), parsed.value]];
  } catch {
    // Taken as plain text below.
  }
  return [[key.toLowerCase(), rest.trim()]];
}
