import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LocalModel } from '../../server/local/local-model.ts';
import { which } from '../../server/process/which.ts';
import { isRunning } from '../support/agent.ts';
import { Scratch } from '../support/scratch.ts';
import { onCleanup, until } from '../support/test.ts';

export const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
export const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** A machine with no program but those that the test adds, whose every address is one that the test serves. */
export class Machine extends Scratch {
  readonly bin = join(this.base, 'bin');
  readonly hub = new Hub();

  static async create(...programs: string[]) {
    const machine = new Machine({ 'own.gguf': 'GGUF own' });
    mkdirSync(machine.bin);
    for (const tool of ['tar', 'gzip', 'mkdir', 'cp', 'cat']) {
      symlinkSync(which(tool, process.env)!, join(machine.bin, tool));
    }
    const hub = await serve(machine.hub.handle);
    Object.assign(machine.env, {
      PATH: machine.bin,
      XDG_DATA_DIRS: machine.base,
      HF_ENDPOINT: hub,
      LLMA_LLAMA_RELEASES_URL: `${hub}/releases`,
      LLMA_LOCAL_SERVERS: '',
      LLMA_LOCAL_LINGER_SECONDS: '0',
      FAKE_STARTS: join(machine.base, 'starts'),
    });
    for (const name of programs) machine.addProgram(name, fakeScript(name));
    onCleanup(() => machine.serversEnded());
    return machine;
  }

  addProgram(name: string, script: string, folder = this.bin) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return join(folder, name);
  }

  client() {
    const model = new LocalModel(this.environment);
    onCleanup(() => model.release());
    return model;
  }

  /** Each start of the fake llama-server so far. */
  starts(): { pid: number; supervisor: number; args: string[]; flashAttention?: string }[] {
    const path = this.env.FAKE_STARTS!;
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  serversEnded() {
    return until('the servers to end', () =>
      this.starts().every(({ pid, supervisor }) => !isRunning(pid) && !isRunning(supervisor)),
    );
  }

  modelFiles() {
    const folder = join(this.environment.dataDir, 'models');
    if (!existsSync(folder)) return [];
    const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
    return entries
      .filter((entry) => entry.isFile())
      .map(({ name }) => name)
      .sort();
  }
}

/** Hugging Face's file listing and downloads. A repository that it does not hold is refused. */
class Hub {
  readonly repositories: Record<string, Record<string, string>> = {};
  readonly gated = new Set<string>();
  readonly routes: Record<string, string | Buffer> = {};
  readonly requests: string[] = [];
  corrupt = false;

  readonly handle: RequestListener = ({ url = '', headers }, response) => {
    this.requests.push(url);
    const listed = this.repositories[/^\/api\/models\/(.+)\/tree\/main$/.exec(url)?.[1] ?? ''];
    const [, repository = '', name = ''] = /^\/(.+)\/resolve\/main\/(.+)$/.exec(url) ?? [];
    const content = this.gated.has(repository) ? undefined : this.repositories[repository]?.[name];
    if (this.routes[url]) response.end(this.routes[url]);
    else if (listed) response.end(JSON.stringify(Object.entries(listed).map(listingOf)));
    else if (content === undefined) response.writeHead(403).end();
    else if (headers.range === 'bytes=0-0') response.writeHead(206).end(content[0]);
    else response.end(this.corrupt ? content.toLowerCase() : content);
  };
}

function listingOf([path, content]: [string, string]) {
  const oid = createHash('sha1').update(`blob ${content.length}\0${content}`).digest('hex');
  return {
    path,
    oid,
    size: content.length,
    lfs: path.endsWith('.json') ? undefined : { oid: sha256(content) },
  };
}

export interface FakeBuild {
  /** As `--list-devices` names it. */
  device?: string;
  vectors?: string;
  /** As a multiple of the processor's. */
  gpuSpeed?: number;
  /** From before n-gram speculation. */
  isOld?: boolean;
  fails?: 'start' | 'load';
}

/** The shell answers llama-server's many probes itself, since Node takes fifty times as long to start. */
export function fakeScript(name: string, build: FakeBuild = {}) {
  const { device = process.platform === 'darwin' ? 'MTL0: Apple M1' : '', vectors = 'AVX2' } = build;
  const start = `FAKE_BUILD='${JSON.stringify({ ...build, device })}' exec "${process.execPath}" "${fixture(`${name}.js`)}" "$@"`;
  if (name !== 'llama-server') return start;
  if (build.fails === 'start')
    return `echo 'error while loading shared libraries: libgomp.so.1' >&2; exit 127`;
  return `case "$1" in
  --version) echo 'version: 1' ;;
  --help) echo '${build.isOld ? '--model FNAME' : '--spec-ngram-simple-size-n N'}' ;;
  --list-devices) echo 'Available devices:\n  BLAS: MKL (0 MiB, 0 MiB free)\n${device && `  ${device} (8192 MiB, 8000 MiB free)`}' ;;
  --verbose) echo '0.00.1 I system_info: n_threads = 2 | CPU : SSE3 = 1 | ${vectors} = 1 |' >&2; exit 1 ;;
  *) ${start} ;;
esac`;
}

/** Serves on loopback until the test ends, and gives the origin. */
export async function serve(handle: RequestListener) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
