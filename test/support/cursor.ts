/** Splits a fixture into its text and its marks: `‸` is the cursor, `«…»` the selection. */
export function marked(fixture: string) {
  const start = fixture.search(/[‸«]/);
  const end = fixture.includes('»') ? fixture.indexOf('»') - 1 : start;
  const text = fixture.replace(/[‸«»]/g, '');
  return { text, start: Math.max(start, 0), end: Math.max(end, 0) };
}

const widthIn = (encoding: string, text: string) => {
  if (encoding === 'utf-8') return Buffer.byteLength(text);
  return encoding === 'utf-32' ? Array.from(text).length : text.length;
};

// These two are naive on purpose: they are the reference that the server's conversions are checked against.
export function positionAt(text: string, offset: number, encoding = 'utf-16') {
  const lines = text.slice(0, offset).split(/\r\n|\r|\n/);
  return { line: lines.length - 1, character: widthIn(encoding, lines.at(-1)!) };
}

export function offsetAt(text: string, position: { line: number; character: number }, encoding = 'utf-16') {
  const parts = text.split(/(\r\n|\r|\n)/);
  let offset = parts.slice(0, position.line * 2).join('').length;
  let left = position.character;
  for (const character of parts[position.line * 2] ?? '') {
    left -= widthIn(encoding, character);
    if (left < 0) break;
    offset += character.length;
  }
  return offset;
}
