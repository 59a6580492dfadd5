// Plain JavaScript, because the launcher runs it in installs that have no TypeScript loader.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  chmodSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

/** The grammars of `server/syntax/grammars.ts`. */
const GRAMMARS = 'typescript tsx javascript python go rust java c-sharp cpp ruby php'.split(' ');
/** What the syntax worker loads from beside itself. */
export const WASM_FILES = [
  'web-tree-sitter/web-tree-sitter.wasm',
  ...GRAMMARS.map((grammar) => `@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`),
].map((file) => createRequire(import.meta.url).resolve(file));

/**
 * Bundles the server into `target`, which appears whole or not at all.
 * @param {string} target
 * @param {{ replace?: boolean }} [options] Without `replace`, a bundle that got there first is kept.
 * @returns {Promise<void>}
 */
export async function bundle(target, { replace = false } = {}) {
  mkdirSync(dirname(target), { recursive: true });
  const staging = mkdtempSync(`${target}.`);
  try {
    await compileInto(staging);
    chmodSync(staging, 0o755);
    if (replace) rmSync(target, { recursive: true, force: true });
    await moveIntoPlace(staging, target);
  } catch (error) {
    if (replace || !existsSync(join(target, 'main.js'))) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/**
 * On Windows, a folder cannot be renamed while a virus scanner reads the new files in it.
 * @param {string} staging
 * @param {string} target
 * @returns {Promise<void>}
 */
async function moveIntoPlace(staging, target) {
  for (let tries = process.platform === 'win32' ? 20 : 1; ; await sleep(250)) {
    try {
      return renameSync(staging, target);
    } catch (error) {
      if (--tries === 0 || existsSync(target)) throw error;
    }
  }
}

/**
 * @param {string} outdir
 * @returns {Promise<void>}
 */
async function compileInto(outdir) {
  /** @type {import('esbuild').BuildOptions} */
  const options = {
    absWorkingDir: root,
    outdir,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    // jsonc-parser's CommonJS build cannot be bundled.
    mainFields: ['module', 'main'],
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
    // write-file-atomic reads it, and an ES module has none.
    define: { __filename: 'import.meta.filename' },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    logLevel: 'error',
  };
  await Promise.all([
    // Each dynamic import becomes a chunk of its own, which start-up does not parse.
    build({ ...options, entryPoints: ['server/main.ts'], splitting: true }),
    // A thread shares no loaded code with the main one, and starts sooner from one file with only what it uses.
    build({
      ...options,
      entryPoints: ['server/syntax/syntax-worker.ts', 'server/undo/snapshot-worker.ts'],
      entryNames: '[name]',
    }),
  ]);
  for (const file of WASM_FILES) copyFileSync(file, join(outdir, basename(file)));
  writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await bundle(join(root, 'dist'), { replace: true });
