import { fileURLToPath, pathToFileURL } from 'node:url';
import { realPathOf } from '../../policy/real-path.ts';

/** The path of a `file:` URI. Anything else, a plain path included, is returned as it is. */
export function pathOf(uri: string): string {
  // LSP's own messages are not validated, and a path that is none would break every later request.
  if (typeof uri !== 'string' || /\0|%00/.test(uri))
    throw new TypeError(`${JSON.stringify(uri)} is not a URI.`);
  try {
    return fileURLToPath(uri);
  } catch {
    return uri;
  }
}

/** The key under which the rest of the server knows a document. */
export function realPathOfUri(uri: string): string {
  const path = pathOf(uri);
  try {
    return path === uri ? uri : realPathOf(path);
  } catch {
    return path;
  }
}

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}
