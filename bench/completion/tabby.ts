import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY, scratchFolder } from './driver.ts';

const VERSION = '1.5.0';
const FOLDER = join(REPOSITORY, '.cache', 'bench');
const ENTRY = join(FOLDER, 'node_modules', 'tabby-agent', 'dist', 'cli.js');

export const TABBY = [ENTRY, '--lsp', '--stdio'];

/** Tabby's language server is no dependency of llma, so it is fetched on first use. False when that fails. */
export function installTabby(): boolean {
  const args = ['install', '--prefix', FOLDER, '--ignore-scripts', '--silent', `tabby-agent@${VERSION}`];
  if (!existsSync(ENTRY)) spawnSync('npm', args, { stdio: 'inherit', shell: process.platform === 'win32' });
  return existsSync(ENTRY);
}

export function tabbyHome(origin: string): string {
  const config = `[server]\nendpoint = "${origin}"\n[anonymousUsageTracking]\ndisable = true\n`;
  return scratchFolder({ '.tabby-client/agent/config.toml': config });
}

/** Runs this script again with loopback as its only network, and gives its exit status. Undefined where that cannot be done. */
export function rerunOffline(...args: string[]): number | undefined {
  const offline = ['-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  if (spawnSync('unshare', [...offline, 'true']).status !== 0) return undefined;
  const script = [process.execPath, ...process.execArgv, ...process.argv.slice(1), ...args];
  return spawnSync('unshare', [...offline, ...script], { stdio: 'inherit' }).status ?? 1;
}
