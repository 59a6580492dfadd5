import { UserError } from '../core/errors.ts';
import type { Image } from '../core/events/chat.ts';
import { formatBytes, LIMITS } from '../core/limits.ts';

const SIGNATURES = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

export function isImageName(path: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(path);
}

export function checkImageSize(bytes: number, name: string): void {
  const limit = LIMITS.imageBytes.value;
  if (bytes > limit)
    throw new UserError(`${name} is ${formatBytes(bytes)}; the limit for an image is ${formatBytes(limit)}.`);
}

/** The type comes from the bytes, since providers refuse an image that is labelled wrongly. */
export function imageFrom(bytes: Buffer, name: string): Image {
  checkImageSize(bytes.length, name);
  const head = bytes.toString('latin1', 0, 12);
  const [mimeType] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(head)) ?? [];
  if (!mimeType) throw new UserError(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  return { mimeType, data: bytes.toString('base64') };
}
