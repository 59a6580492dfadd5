// Plain JavaScript, because the launcher runs it in installs that have no TypeScript loader.
import { existsSync, mkdirSync, mkdtempSync, chmodSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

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
    renameSync(staging, target);
  } catch (error) {
    if (replace || !existsSync(join(target, 'main.js'))) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/**
 * @param {string} outdir
 * @returns {Promise<void>}
 */
async function compileInto(outdir) {
  await build({
    absWorkingDir: root,
    entryPoints: ['server/main.ts'],
    outdir,
    bundle: true,
    // Each dynamic import becomes a chunk of its own, which start-up does not parse.
    splitting: true,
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
  });
  writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await bundle(join(root, 'dist'), { replace: true });
