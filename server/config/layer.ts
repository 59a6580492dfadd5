import { closest, distance } from 'fastest-levenshtein';
import { createScanner } from 'jsonc-parser';
import type * as z from 'zod';
import { messageOf } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { describeIssues } from '../core/schema-issue.ts';
import { SETTINGS_BY_KEY, SETTINGS_SECTION, SETTINGS_VERSION } from '../core/settings/index.ts';
import { toolMeantBy } from '../core/tool-names.ts';
import { lineOfKey, parseJsonc, readUserFile } from './user-file.ts';

/** One valid setting from one source. */
export interface Entry {
  path: string[];
  value: unknown;
  schema: z.ZodType;
  source: string;
}

/** What one source sets. A bad key becomes a problem, and the other keys still hold. */
export interface Layer {
  entries: Entry[];
  problems: string[];
}

interface RawEntry {
  path: string[];
  /** As written, one for each level of nesting. */
  keys: string[];
  value: unknown;
  prefixed: boolean;
}

const KEYS = [...SETTINGS_BY_KEY.keys()];
const GROUPS = new Set(KEYS.map((key) => key.split('.').slice(0, -1).join('.')).concat('providers'));
const TYPO_DISTANCE = 2;
const TOOL_LISTS = ['apply.allowedTools', 'apply.requireConfirmation'];

/** `aliases` maps top-level keys of this file to the settings that they stand for. */
export function readLayerFile(path: string, aliases: Record<string, string> = {}): Layer {
  try {
    const text = withBraces(readUserFile(path) ?? '');
    const { value, fault, repeats } = parseJsonc(text, path);
    const renamed = isRecord(value)
      ? Object.fromEntries(
          Object.entries(value).map(([key, child]) => [
            Object.hasOwn(aliases, key) ? aliases[key] : key,
            child,
          ]),
        )
      : value;
    const layer = parseLayer(renamed, path, (keys) => `${path}:${lineOfKey(text, keys)}`);
    return { entries: layer.entries, problems: fault ? [fault] : [...repeats, ...layer.problems] };
  } catch (error) {
    return { entries: [], problems: [messageOf(error)] };
  }
}

/** Lines copied from VS Code's settings come without the braces around them. */
export function withBraces(text: string): string {
  const scanner = createScanner(text, true);
  scanner.scan();
  return text[scanner.getTokenOffset()] === '"' ? `{${text}\n}` : text;
}

export function parseLayer(
  value: unknown,
  source: string,
  placeOf: (keys: string[]) => string = () => source,
): Layer {
  const layer: Layer = { entries: [], problems: [] };
  if (value === undefined || value === null || (Array.isArray(value) && value.length === 0)) return layer;
  if (!isRecord(value)) return { entries: [], problems: [`${source}: settings must be a JSON object.`] };
  const { $schema: _, version, ...settings } = value;
  if (typeof version === 'number' && version > SETTINGS_VERSION) {
    layer.problems.push(`${source} is for a newer llma (format ${version}); update llma.`);
  }
  const raw = [...flatten(settings, [], [], false)];
  const amongOtherTools = raw.some((entry) => entry.prefixed);
  for (const entry of raw) {
    const schema = SETTINGS_BY_KEY.get(schemaKey(entry.path));
    const problem = schema ? add(layer, entry, schema, source) : unknownKeyProblem(entry, amongOtherTools);
    if (problem) layer.problems.push(`${placeOf(entry.keys)}: ${problem}`);
  }
  return layer;
}

function add(layer: Layer, { path, value }: RawEntry, schema: z.ZodType, source: string): string | undefined {
  // Lua has one value for an empty list and an empty map, so Neovim may send either.
  const isEmpty = typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  const parsed = (isEmpty ? [value, [], {}] : [value]).map((candidate) => schema.safeParse(candidate));
  const valid = parsed.find((result) => result.success);
  const key = path.join('.');
  if (valid) {
    layer.entries.push({ path, value: valid.data, schema, source });
    return doubtAbout(key, valid.data);
  }
  const error = parsed[0]?.error;
  return error && `"${key}" is ignored: ${describeIssues(error)}.`;
}

/** A value that holds, but cannot be what was meant. */
function doubtAbout(key: string, value: unknown): string | undefined {
  if (JSON.stringify(value)?.includes('\ufffd'))
    return `"${key}" has letters that are not UTF-8; save the file as UTF-8.`;
  if (!TOOL_LISTS.includes(key) || !Array.isArray(value)) return undefined;
  const unknown: string | undefined = value.find(toolMeantBy);
  return unknown && `"${key}" names the unknown tool "${unknown}"; did you mean "${toolMeantBy(unknown)}"?`;
}

function unknownKeyProblem(
  { path, value, prefixed }: RawEntry,
  amongOtherTools: boolean,
): string | undefined {
  const key = schemaKey(path);
  if (GROUPS.has(key))
    return Array.isArray(value) && value.length === 0 ? undefined : `"${path.join('.')}" must be an object.`;
  const candidates = isRecord(value) ? [...KEYS, ...GROUPS].filter(Boolean) : KEYS;
  const nearest = KEYS.find((known) => known.endsWith(`.${key}`)) ?? closest(key, candidates);
  if (amongOtherTools && !prefixed && distance(key, nearest) > TYPO_DISTANCE) return undefined;
  const suggestion = path[0] === 'providers' ? nearest.replace('NAME', () => path[1] ?? 'NAME') : nearest;
  return `unknown setting "${path.join('.')}"; did you mean "${suggestion}"?`;
}

function* flatten(
  object: Record<string, unknown>,
  parent: string[],
  parentKeys: string[],
  inSection: boolean,
): Generator<RawEntry> {
  for (const [key, value] of Object.entries(object)) {
    if (value === null) continue;
    const segments = [...parent, ...key.split('.')];
    const hasPrefix = segments[0] === SETTINGS_SECTION;
    const path = joinProviderName(hasPrefix ? segments.slice(1) : segments, value);
    const prefixed = inSection || hasPrefix;
    const keys = [...parentKeys, key];
    if (isRecord(value) && GROUPS.has(schemaKey(path))) yield* flatten(value, path, keys, prefixed);
    else yield { path, keys, value, prefixed };
  }
}

/** A provider's name may hold dots, as in `providers.llama.cpp.baseUrl`. */
function joinProviderName(path: string[], value: unknown): string[] {
  if (path[0] !== 'providers' || path.length < 3) return path;
  const field = path.at(-1) ?? '';
  const isWholeProvider = isRecord(value) && 'baseUrl' in value;
  return isWholeProvider
    ? ['providers', path.slice(1).join('.')]
    : ['providers', path.slice(1, -1).join('.'), field];
}

function schemaKey(path: string[]): string {
  return path.map((segment, index) => (index === 1 && path[0] === 'providers' ? 'NAME' : segment)).join('.');
}
