import { isDeepStrictEqual } from 'node:util';
import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  modify,
  parse,
  parseTree,
} from 'jsonc-parser';
import { isRecord } from '../core/json.ts';

/** JSONC that holds `wanted`. What is the same as in `text` stays as it was written, with its comments. */
export function updateJsonc(text: string, wanted: unknown): string {
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
  let result = text;
  const set = (path: JSONPath, value: unknown, isArrayInsertion = false): void => {
    if (value === undefined) result = without(result, path);
    else result = applyEdits(result, modify(result, path, value, { formattingOptions, isArrayInsertion }));
  };
  const update = (path: JSONPath, before: unknown, after: unknown): void => {
    if (isDeepStrictEqual(before, after)) return;
    if (isRecord(before) && isRecord(after)) {
      for (const key of new Set([...Object.keys(after), ...Object.keys(before)]))
        update([...path, key], before[key], after[key]);
    } else if (Array.isArray(before) && Array.isArray(after) && [...before, ...after].every(hasId)) {
      const items = [...before];
      for (const [index, item] of after.entries()) {
        const isWanted = (old: { id: unknown }): boolean =>
          after.slice(index).some(({ id }) => id === old.id);
        while (items.length > index && !isWanted(items[index])) {
          set([...path, index], undefined);
          items.splice(index, 1);
        }
        if (items[index]?.id === item.id) update([...path, index], items[index], item);
        else {
          set([...path, index], item, true);
          items.splice(index, 0, item);
        }
      }
      while (items.length > after.length && items.pop()) set([...path, items.length], undefined);
    } else set(path, after);
  };
  const plain = JSON.stringify(wanted, null, 2);
  update([], valueOf(text), JSON.parse(plain));
  // Text that is damaged, or repeats a key, cannot be edited in place.
  return isDeepStrictEqual(valueOf(result), JSON.parse(plain)) ? result : `${plain}\n`;
}

/** Takes out one property or item with its comma. jsonc-parser would take the neighbours' comments too. */
function without(text: string, path: JSONPath): string {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  const found = tree && findNodeAtLocation(tree, path);
  const node = found?.parent?.type === 'property' ? found.parent : found;
  if (!node) return text;
  const commaAfter = ({ offset, length }: typeof node): number | undefined => {
    const scanner = createScanner(text, true);
    scanner.setPosition(offset + length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  };
  const siblings = node.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const comma = commaAfter(node) ?? (previous && commaAfter(previous));
  const end = node.offset + node.length;
  // Its line goes too, unless something else stands on it.
  const endsLine = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(end));
  const start = endsLine ? text.slice(0, node.offset).replace(/(\r?\n)?[ \t]*$/, '').length : node.offset;
  const cuts = [{ offset: start, length: end - start, content: '' }];
  return applyEdits(text, comma === undefined ? cuts : [...cuts, { offset: comma, length: 1, content: '' }]);
}

function valueOf(text: string): unknown {
  const errors: Parameters<typeof parse>[1] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length > 0 ? undefined : JSON.parse(JSON.stringify(value));
}

function hasId(item: unknown): boolean {
  return isRecord(item) && 'id' in item;
}
