import { createHash } from 'node:crypto';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * Builds the bundle beside the sources, or in the user's cache when the install is read-only.
 * @returns {Promise<string>} The bundle's entry file.
 */
export async function bundleOnFirstRun() {
  const target = isWritable(root) ? join(root, 'dist') : cachedBundleFolder();
  const entry = join(target, 'main.js');
  if (existsSync(entry)) return entry;
  try {
    const { bundle } = await import('../scripts/bundle.js');
    await bundle(target);
    return entry;
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    console.error(
      `llma could not build itself in ${target}: ${cause}\nInstall it again; in a clone, run "npm ci".`,
    );
    return process.exit(1);
  }
}

/** @returns {string} */
function cachedBundleFolder() {
  // npm resets modification times, so the change time tells one install from the next.
  const install = `${root}:${statSync(join(root, 'package.json')).ctimeMs}`;
  const cache = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), '.cache');
  return join(cache, 'llma', `bundle-${createHash('sha256').update(install).digest('hex').slice(0, 16)}`);
}

/**
 * @param {string} folder
 * @returns {boolean}
 */
function isWritable(folder) {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
