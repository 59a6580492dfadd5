import type { Environment } from '../../config/environment.ts';
import { readLayerFile, withBraces } from '../../config/layer.ts';
import { mergeEntries } from '../../config/merge.ts';
import { updateJsonc } from '../../config/update-jsonc.ts';
import { parseJsonc } from '../../config/user-file.ts';
import { UserError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { SETTINGS_SECTION, type Settings } from '../../core/settings/index.ts';
import { changeConfigFile } from '../editors/config-file.ts';
import type { Outcome } from '../editors/editor-client.ts';
import { agreed, type SetupContext } from '../setup-ui.ts';

export type Tree = Record<string, unknown>;

/** The user's own file alone: setup is not about one project. */
export function userSettings({ configFile }: Environment): { settings: Settings; problems: string[] } {
  const layer = readLayerFile(configFile);
  const { settings, problems } = mergeEntries(layer.entries, []);
  return { settings, problems: [...layer.problems, ...problems] };
}

/** Lets `edit` change the file's value, then writes only what changed, so that comments stay. */
export function changeUserSettings(
  { environment, ui }: SetupContext,
  edit: (tree: Tree) => void,
): Promise<Outcome> {
  const path = environment.configFile;
  const rewrite = (text = ''): string => {
    const { value = {}, fault } = parseJsonc(withBraces(text), path);
    if (fault || !isRecord(value))
      throw new UserError(`${fault ?? `${path} is not a JSON object.`} Repair it, and run this again.`);
    const tree: Tree = JSON.parse(JSON.stringify(value));
    edit(tree);
    if (JSON.stringify(tree) === JSON.stringify(value)) return text;
    return text.trim() ? updateJsonc(withBraces(text), tree) : `${JSON.stringify(tree, null, 2)}\n`;
  };
  // The user has agreed by now. The diff is not shown, since its context lines may hold a key.
  return changeConfigFile(agreed(ui), { path, rewrite: (text) => rewrite(text) || text });
}

/** Where `setting` stands in the file, be it nested, dotted or prefixed; or else where it would go. */
export function pathOfSetting(tree: Tree, setting: readonly string[]): string[] {
  const found = Object.keys(tree).flatMap((key): string[][] => {
    const words = key.split('.').filter((word, index) => index > 0 || word !== SETTINGS_SECTION);
    if (words.some((word, index) => word !== setting[index])) return [];
    const [rest, child] = [setting.slice(words.length), tree[key]];
    return rest.length === 0 ? [[key]] : isRecord(child) ? [[key, ...pathOfSetting(child, rest)]] : [];
  });
  return found.findLast((path) => valueAt(tree, path) !== undefined) ?? found.at(-1) ?? [...setting];
}

export function valueAt(tree: Tree, path: readonly string[]): unknown {
  return path.reduce<unknown>((at, key) => (isRecord(at) ? at[key] : undefined), tree);
}

/** Undefined removes the key, and the groups that this leaves empty. */
export function setAt(tree: Tree, [key = '', ...rest]: readonly string[], value: unknown): void {
  const child = tree[key];
  const group = isRecord(child) ? child : {};
  if (rest.length > 0) setAt(group, rest, value);
  const next = rest.length === 0 ? value : Object.keys(group).length > 0 ? group : undefined;
  if (next === undefined) delete tree[key];
  else tree[key] = next;
}
