import fc from 'fast-check';

const TROUBLE = [
  '\n',
  '\r\n',
  '\0',
  '\ufeff',
  '\ud83d',
  '🙂',
  '```',
  '"',
  '\\',
  '{',
  '}',
  '[',
  ']',
  ':',
  '-',
  '@@',
  'null',
  '-1',
  '1e99',
  '\t',
];

/** Copies of `sample` with a few pieces cut, repeated, moved or put in. They get far deeper into a parser than noise does. */
export function mutationsOf(sample: string): fc.Arbitrary<string> {
  const place = fc.nat(sample.length);
  const length = fc.oneof(fc.nat(3), fc.nat(60), fc.nat(sample.length));
  const piece = fc.oneof(
    fc.constant(''),
    fc.constantFrom(...TROUBLE),
    fc.string({ maxLength: 5 }),
    fc.tuple(place, length).map(([from, count]) => sample.slice(from, from + count)),
  );
  return fc
    .array(fc.tuple(place, fc.oneof(fc.constant(0), length), piece), { minLength: 1, maxLength: 4 })
    .map((edits) =>
      edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), sample),
    );
}
