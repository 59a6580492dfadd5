import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { fetchJson, type RemoteFile } from '../../local/download.ts';
import { causeIn } from '../../local/loopback-server.ts';
import { runProgram } from '../../process/run.ts';
import type { SetupContext } from '../setup-ui.ts';
import { downloadWithProgress } from './download-step.ts';

/** Several, because the newest release may have no binaries yet. */
const RELEASES_URL = 'https://api.github.com/repos/ggml-org/llama.cpp/releases?per_page=10';
const UNPACK_TIMEOUT_MS = 5 * 60_000;

const SUFFIXES: Record<string, string> = {
  'darwin-arm64': '-bin-macos-arm64.tar.gz',
  'darwin-x64': '-bin-macos-x64.tar.gz',
  'linux-arm64': '-bin-ubuntu-arm64.tar.gz',
  'linux-x64': '-bin-ubuntu-x64.tar.gz',
  'win32-arm64': '-bin-win-cpu-arm64.zip',
  'win32-x64': '-bin-win-cpu-x64.zip',
};

const asset = z.object({
  name: z.string(),
  size: z.number(),
  digest: z.string().nullish(),
  browser_download_url: z.string(),
});
const releases = z.array(z.object({ assets: z.array(asset) }));

/** How the name of this platform's archive ends, if llama.cpp publishes one. */
export function releaseSuffix(): string | undefined {
  return SUFFIXES[`${process.platform}-${process.arch}`];
}

/** Leaves llama-server and its libraries directly in `prefix`. */
export async function installLlamaRelease(prefix: string, context: SetupContext): Promise<void> {
  const { variables } = context.environment;
  const { name, file } = await newestArchive(context);
  const archive = join(dirname(prefix), basename(name));
  await downloadWithProgress(name, [{ file, path: archive }], context);
  const staging = `${prefix}.unpacking`;
  try {
    mkdirSync(staging, { recursive: true });
    // Windows' own tar reads zip files; the one that comes with Git does not.
    const tar = variables.SystemRoot ? join(variables.SystemRoot, 'System32', 'tar.exe') : 'tar';
    const { exitCode, output } = await runProgram(
      { command: tar, args: ['-xf', archive, '-C', staging] },
      { env: variables, timeoutMs: UNPACK_TIMEOUT_MS, signal: context.signal },
    );
    if (exitCode !== 0) throw new Error(`${name} could not be unpacked${causeIn(output)}.`);
    const program = readdirSync(staging, { recursive: true, encoding: 'utf8' }).find((path) =>
      /^llama-server(\.exe)?$/.test(basename(path)),
    );
    if (!program) throw new Error(`${name} holds no llama-server.`);
    renameSync(dirname(join(staging, program)), prefix);
  } finally {
    for (const path of [staging, archive]) rmSync(path, { recursive: true, force: true });
  }
}

async function newestArchive({
  environment,
  signal,
}: SetupContext): Promise<{ name: string; file: RemoteFile }> {
  const url = environment.variables.LLMA_LLAMA_RELEASES_URL || RELEASES_URL;
  const listed = releases.safeParse(await fetchJson({ url }, signal)).data ?? [];
  const suffix = releaseSuffix();
  for (const { name, size, digest, browser_download_url } of listed.flatMap(({ assets }) => assets)) {
    const hex = /^sha256:([\da-f]{64})$/.exec(digest ?? '')?.[1];
    if (hex && suffix && name.startsWith('llama-') && name.endsWith(suffix)) {
      return { name, file: { url: browser_download_url, bytes: size, checksum: { kind: 'sha256', hex } } };
    }
  }
  throw new Error('no recent release has an archive with a checksum for this platform.');
}
