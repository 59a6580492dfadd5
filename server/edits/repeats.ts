// Notices when a model has written again what stands outside the code that it was given.

/** Go allows several `init`, and a header that ends in `;` or `...` only declares. */
const TOP_HEADER =
  /^(?:(?:export|default|pub|async) )*(?:def|class|function|func|fn|interface|struct|enum|trait) (?!init\(\)).*(?<![;.])$/gm;

/** The header of a top-level declaration that `before` has, and `after` has more often. */
export function repeatedHeader(before: string, after: string): string | undefined {
  const left = new Map<string, number>();
  for (const header of before.match(TOP_HEADER) ?? []) left.set(header, (left.get(header) ?? 0) + 1);
  return after.match(TOP_HEADER)?.find((header) => {
    const count = left.get(header);
    if (count) left.set(header, count - 1);
    return count === 0;
  });
}
