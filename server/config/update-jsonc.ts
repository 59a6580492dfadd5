import { isDeepStrictEqual } from 'node:util';
import { applyEdits, type JSONPath, modify, parse } from 'jsonc-parser';
import { isRecord } from '../core/json.ts';

/** JSONC that holds `wanted`. What is the same as in `text` stays as it was written, with its comments. */
export function updateJsonc(text: string, wanted: unknown): string {
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
  let result = text;
  const set = (path: JSONPath, value: unknown, isArrayInsertion = false): void => {
    result = applyEdits(result, modify(result, path, value, { formattingOptions, isArrayInsertion }));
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
  // jsonc-parser can misplace a comma when it removes an item.
  return isDeepStrictEqual(valueOf(result), JSON.parse(plain)) ? result : `${plain}\n`;
}

function valueOf(text: string): unknown {
  const errors: Parameters<typeof parse>[1] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length > 0 ? undefined : JSON.parse(JSON.stringify(value));
}

function hasId(item: unknown): boolean {
  return isRecord(item) && 'id' in item;
}
