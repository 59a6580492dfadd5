// Makes the extension's .vsix. Plain JavaScript, because `llma setup vscode` runs it in installs with no TypeScript loader.
// Usage: npm run package -- [--target PLATFORM|all] [--out FOLDER]
import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { bundle } from '../bundle.js';
import { compileClient } from './compile.js';

/** The Marketplace's platforms, each with ripgrep's name for it. Its Linux builds are static, so they serve Alpine. */
const TARGETS = new Map(
  [
    'linux-x64',
    'linux-arm64',
    'linux-armhf',
    'alpine-x64',
    'alpine-arm64',
    'darwin-x64',
    'darwin-arm64',
    'win32-x64',
    'win32-arm64',
  ].map((target) => [target, target.replace('alpine', 'linux').replace('armhf', 'arm')]),
);

const LAUNCHER = `import { fileURLToPath } from 'node:url';
import { main } from './dist/main.js';

// It has done its work, and would turn any Electron program that the agent runs into Node.
delete process.env.ELECTRON_RUN_AS_NODE;
await main(process.argv.slice(2), fileURLToPath(import.meta.url));
`;

const root = fileURLToPath(new URL('../..', import.meta.url));
const { values } = parseArgs({
  options: { target: { type: 'string' }, out: { type: 'string', default: root } },
});
const wanted = values.target ?? thisPlatform();
if (wanted !== 'all' && !TARGETS.has(wanted)) {
  console.error(`There is no platform "${wanted}"; choose from all, ${[...TARGETS.keys()].join(', ')}.`);
  process.exit(2);
}

const work = mkdtempSync(join(tmpdir(), 'llma-vsix-'));
try {
  const staging = join(work, 'extension');
  await stage(staging);
  mkdirSync(values.out, { recursive: true });
  for (const target of wanted === 'all' ? TARGETS.keys() : [wanted]) {
    addRipgrep(staging, TARGETS.get(target) ?? target);
    const packagePath = resolve(values.out, `llma-${target}.vsix`);
    await createVSIX({
      cwd: staging,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
    });
  }
} finally {
  rmSync(work, { recursive: true, force: true });
}

/** @returns {string} */
function thisPlatform() {
  const system = existsSync('/etc/alpine-release') ? 'alpine' : process.platform;
  return `${system}-${process.arch === 'arm' ? 'armhf' : process.arch}`;
}

/**
 * @param {string} staging
 * @returns {Promise<void>}
 */
async function stage(staging) {
  for (const name of ['package.json', 'README.md', 'media'])
    cpSync(join(root, 'clients/vscode', name), join(staging, name), { recursive: true });
  cpSync(join(root, 'LICENSE'), join(staging, 'LICENSE'));
  for (const name of ['settings.schema.json', 'workflow.schema.json'])
    cpSync(join(root, 'docs', name), join(staging, 'out', name));
  await Promise.all([compileClient(root, join(staging, 'out')), bundle(join(staging, 'server/dist'))]);
  writeFileSync(join(staging, 'server/llma.js'), LAUNCHER);
  writeFileSync(join(staging, '.vscodeignore'), '');
}

/**
 * Puts ripgrep where the server looks for it, beside its launcher.
 * @param {string} staging
 * @param {string} platform
 * @returns {void}
 */
function addRipgrep(staging, platform) {
  const wrapper = dirname(dirname(createRequire(import.meta.url).resolve('@vscode/ripgrep')));
  const name = `ripgrep-${platform}`;
  let binaries = join(wrapper, '..', name);
  if (!existsSync(binaries)) {
    const { version } = JSON.parse(readFileSync(join(wrapper, 'package.json'), 'utf8'));
    writeFileSync(join(work, 'package.json'), '{}');
    execSync(`npm install --force --no-save --ignore-scripts --loglevel=error @vscode/${name}@${version}`, {
      cwd: work,
    });
    binaries = join(work, 'node_modules/@vscode', name);
  }
  const scope = join(staging, 'server/node_modules/@vscode');
  rmSync(scope, { recursive: true, force: true });
  cpSync(wrapper, join(scope, 'ripgrep'), { recursive: true });
  cpSync(binaries, join(scope, name), { recursive: true });
}
