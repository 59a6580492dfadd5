import { isUtf8 } from 'node:buffer';
import { legacyEncodings } from './legacy-encoding.ts';

export interface Encoding {
  name: string;
  /** The text has no BOM; `encode` puts it back. */
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

export const UTF8: Encoding = {
  name: 'UTF-8',
  decode: (bytes) => bytes.toString(),
  encode: (text) => Buffer.from(text),
};

/** On bytes read as Latin-1: one well-formed sequence of several bytes, or else one stray byte. */
const UTF8_SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;
const STRAY_BASE = 0xf700;

/** UTF-8 with a few stray bytes, each of which stands as a private-use character until it is written back. */
const DAMAGED_UTF8: Encoding = {
  name: 'UTF-8',
  decode: (bytes) =>
    bytes
      .toString('latin1')
      .replace(UTF8_SEQUENCE, (found) =>
        found.length > 1
          ? Buffer.from(found, 'latin1').toString()
          : String.fromCharCode(STRAY_BASE + found.charCodeAt(0)),
      ),
  encode: (text) =>
    Buffer.concat(
      text
        .split(/([\uf780-\uf7ff])/)
        .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - STRAY_BASE) : Buffer.from(part))),
    ),
};

const UTF16LE: Encoding = {
  name: 'UTF-16',
  decode: (bytes) => bytes.toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le'),
};

const UTF16BE: Encoding = {
  name: 'UTF-16',
  decode: (bytes) => Buffer.from(bytes).swap16().toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le').swap16(),
};

const SAMPLE_BYTES = 64 * 1024;

/** An encoding under which the bytes survive a round trip exactly. Undefined for a binary file. */
export function detectEncoding(bytes: Buffer): Encoding | undefined {
  const head = bytes.toString('hex', 0, 3);
  if (/^(fffe|feff)/.test(head)) {
    const encoding = withBom(head.startsWith('fffe') ? UTF16LE : UTF16BE);
    return bytes.length % 2 === 0 && !encoding.decode(bytes).includes('\0') ? encoding : undefined;
  }
  if (bytes.includes(0)) return undefined;
  const marked = head === 'efbbbf';
  if (isUtf8(bytes)) return marked ? withBom(UTF8) : UTF8;
  const first = bytes.findIndex((byte) => byte > 0x7f);
  const sample = bytes.toString('latin1', Math.max(0, first - 100), first + SAMPLE_BYTES);
  if ((sample.match(/[\x01-\x08\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0) > sample.length / 50) return undefined;
  const sequences = sample.match(UTF8_SEQUENCE) ?? [];
  const mostlyUtf8 = sequences.filter((found) => found.length > 1).length >= sequences.length / 2;
  const candidates = [
    ...(marked ? [withBom(DAMAGED_UTF8)] : mostlyUtf8 ? [DAMAGED_UTF8] : []),
    ...legacyEncodings(bytes.toString('latin1', 0, 500), sample),
  ];
  return candidates.find((encoding) => encoding.encode(encoding.decode(bytes)).equals(bytes));
}

function withBom(encoding: Encoding): Encoding {
  const bom = encoding.encode('\ufeff');
  return {
    name: encoding.name,
    decode: (bytes) => encoding.decode(bytes.subarray(bom.length)),
    encode: (text) => Buffer.concat([bom, encoding.encode(text)]),
  };
}
