import { existsSync, readFileSync } from 'node:fs';
import { copyFile, cp, mkdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Environment } from '../../../config/environment.ts';
import { tailOf } from '../../../core/text.ts';
import { runProgram } from '../../../process/run.ts';
import { which } from '../../../process/which.ts';
import type { SetupContext } from '../../setup-ui.ts';
import { clientPath } from '../client-files.ts';
import type { Outcome } from '../editor-client.ts';
import { zedFolders } from './folders.ts';

const TARGET = 'wasm32-wasip2';
const SOURCES = ['Cargo.toml', 'Cargo.lock', 'extension.toml', 'src'];
const BUILD_TIMEOUT_MS = 20 * 60_000;

/** The manifest holds the version, so an old build does not count. */
export function hasExtension(environment: Environment): boolean {
  const { extension } = zedFolders(environment);
  const manifest = join(extension, 'extension.toml');
  return (
    [manifest, join(extension, 'extension.wasm')].every((path) => existsSync(path)) &&
    readFileSync(manifest).equals(readFileSync(clientPath(environment, 'zed', 'extension.toml')))
  );
}

/** Builds the extension and puts it into Zed. Where that cannot be done, says how, and gives `declined`. */
export async function installExtension(context: SetupContext): Promise<Outcome> {
  const { environment, ui } = context;
  if (hasExtension(environment)) return 'unchanged';
  // The package's own folder may be read-only.
  const folder = sourceFolder(environment);
  for (const name of SOURCES)
    await cp(clientPath(environment, 'zed', name), join(folder, name), { recursive: true });
  const obstacle = await build(context, folder);
  if (obstacle) {
    ui.say(
      `The extension is not installed: ${obstacle}\nThe agent panel works without it; code actions and ghost text do not.`,
    );
    ui.say(
      `With Rust from https://rustup.rs, run "llma setup zed" again, or run "zed: install dev extension" in Zed and choose ${folder}`,
    );
    return 'declined';
  }
  const { extension } = zedFolders(environment);
  await rm(extension, { recursive: true, force: true });
  await mkdir(extension, { recursive: true });
  const built = resolve(folder, environment.variables.CARGO_TARGET_DIR ?? 'target');
  await copyFile(join(built, TARGET, 'release', 'llma_zed.wasm'), join(extension, 'extension.wasm'));
  await copyFile(join(folder, 'extension.toml'), join(extension, 'extension.toml'));
  await rm(folder, { recursive: true, force: true });
  return 'changed';
}

/** False when there was nothing to remove. */
export async function removeExtension(environment: Environment): Promise<boolean> {
  const folders = [zedFolders(environment).extension, sourceFolder(environment)];
  const wasThere = folders.some((folder) => existsSync(folder));
  for (const folder of folders) await rm(folder, { recursive: true, force: true });
  return wasThere;
}

/** Gives what stood in the way, if anything. */
async function build({ environment, ui, signal }: SetupContext, cwd: string): Promise<string | undefined> {
  const env = environment.variables;
  const [cargo, rustup] = [which('cargo', env), which('rustup', env)];
  if (!cargo) return 'cargo is not on PATH.';
  const steps = [
    ...(rustup ? [{ command: rustup, args: ['target', 'add', TARGET] }] : []),
    { command: cargo, args: ['build', '--release', '--locked', '--target', TARGET] },
  ];
  if (
    !(await ui.confirm(
      `Build llma's Zed extension with cargo? This downloads its crates${rustup ? ` and Rust's ${TARGET} target` : ''}.`,
    ))
  )
    return 'it was not built.';
  ui.say('Building; this takes a minute or two.');
  for (const step of steps) {
    const { exitCode, timedOut, output } = await runProgram(step, {
      cwd,
      env,
      signal,
      timeoutMs: BUILD_TIMEOUT_MS,
    });
    const what = [step.command, ...step.args].join(' ');
    if (exitCode !== 0)
      return `"${what}" ${timedOut ? 'took too long' : 'failed'}:\n${tailOf(output.trim(), 1500)}`;
  }
  return undefined;
}

function sourceFolder({ dataDir }: Environment): string {
  return join(dataDir, 'zed-extension');
}
