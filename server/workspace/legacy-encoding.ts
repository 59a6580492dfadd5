import chardet from 'chardet';
import iconv from 'iconv-lite';

interface LegacyEncoding {
  name: string;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const MULTI_BYTE = /^(shift.?jis|sjis|euc|gb|big5|cp9[345]\d)/i;
const LATIN = /^(windows-125[0247]|iso-8859-[129])$/i;
/** Below this, the detector is guessing from a few letters, and the commonest encoding is the better bet. */
const MIN_CONFIDENCE = 25;

/**
 * The likely encodings of a file that is not Unicode, best first; the last one holds any bytes.
 * `head` and `sample` are bytes read as Latin-1. A wrong guess shows wrong letters, but changes no other byte.
 */
export function legacyEncodings(head: string, sample: string): LegacyEncoding[] {
  const declared = /(?:coding|charset)\s*[:=]\s*["']?([\w-]+)/i.exec(head)?.[1] ?? '';
  const runs = sample.match(/[\x80-\xff]+/g) ?? [];
  // Accented Latin letters stand alone; other scripts come in whole words.
  const isLatin = runs.join('').length < runs.length * 1.8;
  // The code around them reads as English, and would mislead the detector.
  const words = sample.split(/[\s"'(),;]+/).filter((word) => /[\x80-\xff]/.test(word));
  const detected = chardet
    .analyse(Buffer.from(` ${words.join(' ')} `, 'latin1'))
    .filter(({ name, confidence }) => confidence >= MIN_CONFIDENCE && LATIN.test(name) === isLatin)
    .map(({ name }) => (name === 'ISO-8859-1' ? 'windows-1252' : name));
  return [declared, ...detected.slice(0, 2), isLatin ? 'windows-1252' : 'windows-1251']
    .filter((name) => !/^(utf|ucs|ascii|us-ascii|base64|hex)/i.test(name) && iconv.encodingExists(name))
    .map((name) => (MULTI_BYTE.test(name) ? multiByte(name) : singleByte(name)));
}

function multiByte(name: string): LegacyEncoding {
  return { name, decode: (bytes) => iconv.decode(bytes, name), encode: (text) => iconv.encode(text, name) };
}

/** Bytes that the encoding leaves undefined get private-use characters, so that they survive too. */
function singleByte(name: string): LegacyEncoding {
  const units = Array.from({ length: 256 }, (_, byte) => {
    const unit = iconv.decode(Buffer.of(byte), name).charCodeAt(0);
    return unit === 0xfffd ? 0xf700 + byte : unit;
  });
  const byteOf = new Uint8Array(0x10000).fill('?'.charCodeAt(0));
  for (const [byte, unit] of units.entries()) byteOf[unit] = byte;
  return {
    name,
    decode(bytes) {
      const wide = Buffer.allocUnsafe(bytes.length * 2);
      for (let at = 0; at < bytes.length; at++) wide.writeUInt16LE(units[bytes[at] ?? 0] ?? 0, at * 2);
      return wide.toString('utf16le');
    },
    encode(text) {
      const bytes = Buffer.allocUnsafe(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = byteOf[text.charCodeAt(at)] ?? 0;
      return bytes;
    },
  };
}
