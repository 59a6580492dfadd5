import { isDeepStrictEqual } from 'node:util';
import { type Settings, settingsSchema } from '../core/settings/index.ts';
import { projectRuleOf } from '../core/settings/setting.ts';
import type { Entry } from './layer.ts';
import { tighten } from './tighten.ts';

export interface Merged {
  settings: Settings;
  /** Project entries that did not take full effect, for want of trust. */
  withheld: Entry[];
  problems: string[];
}

type Tree = Record<string, unknown>;

/** Later entries win, but `untrusted` ones may only tighten what `trusted` ones set. */
export function mergeEntries(trusted: Entry[], untrusted: Entry[]): Merged {
  const tree: Tree = Object.create(null);
  for (const { path, value } of trusted) set(tree, path, value);
  const withheld: Entry[] = [];
  for (const entry of untrusted) {
    const current = get(tree, entry.path) ?? entry.schema.safeParse(undefined).data;
    const allowed = tighten(projectRuleOf(entry.schema), current, entry.value);
    if (!isDeepStrictEqual(allowed, entry.value)) withheld.push(entry);
    if (!isDeepStrictEqual(allowed, current)) set(tree, entry.path, allowed);
  }
  const problems = dropProvidersWithoutAddress(tree, trusted);
  return { settings: settingsSchema.parse(tree), withheld, problems };
}

function dropProvidersWithoutAddress(tree: Tree, entries: Entry[]): string[] {
  const providers = (tree.providers ?? {}) as Record<string, Tree>;
  return Object.keys(providers).flatMap((name) => {
    if (providers[name]?.baseUrl) return [];
    delete providers[name];
    const source = entries.find(({ path }) => path[0] === 'providers' && path[1] === name)?.source;
    return `${source}: provider "${name}" is ignored, because it has no "baseUrl".`;
  });
}

function get(tree: Tree, path: string[]): unknown {
  return path.reduce<unknown>((node, key) => (node as Tree | undefined)?.[key], tree);
}

function set(tree: Tree, path: string[], value: unknown): void {
  let node = tree;
  for (const key of path.slice(0, -1)) {
    node[key] ??= Object.create(null);
    node = node[key] as Tree;
  }
  node[path.at(-1) ?? ''] = value;
}
