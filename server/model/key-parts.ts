const SHORTEST_PART = 16;
/** A dummy key such as `sk-0000…` has parts that are ordinary text. */
const FEWEST_DIFFERENT_CHARACTERS = 8;

/**
 * The key, and each start or end of it that is at least half, as they stand in `text`. Limits cut text without
 * regard to keys, so most of one can be left at an edge.
 */
export function keyPartsIn(text: string, key: string): string[] {
  const parts = text.includes(key) ? [key] : [];
  const least = Math.max(SHORTEST_PART, Math.ceil(key.length / 2));
  if (key.length <= least) return parts;
  for (const at of placesOf(key.slice(0, least), text)) {
    let length = least;
    while (length < key.length && text[at + length] === key[length]) length++;
    parts.push(key.slice(0, length));
  }
  for (const at of placesOf(key.slice(-least), text)) {
    let length = least;
    while (length < key.length && text[at + least - length - 1] === key.at(-length - 1)) length++;
    parts.push(key.slice(-length));
  }
  return parts;
}

function* placesOf(part: string, text: string): Generator<number> {
  let at = text.indexOf(part);
  if (at < 0 || new Set(part).size < FEWEST_DIFFERENT_CHARACTERS) return;
  for (; at >= 0; at = text.indexOf(part, at + part.length)) yield at;
}
