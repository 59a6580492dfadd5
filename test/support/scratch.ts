import { spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { environmentOf } from '../../server/config/environment.ts';
import { onCleanup } from './test.ts';
import { startWarm } from './warm-llma.ts';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
export const LAUNCHER = join(REPOSITORY, 'bin', 'llma.js');

export type Files = Record<string, string | Uint8Array | object>;

/** A throwaway machine: a project folder, and a home with nothing of the user's in it. */
export class Scratch {
  readonly base = realpathSync(mkdtempSync(join(tmpdir(), 'llma-test-')));
  readonly root = join(this.base, 'project');
  readonly home = join(this.base, 'home');
  readonly env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: this.home,
    // Setup must not look for model servers that the test did not start.
    LLMA_LOCAL_SERVERS: '',
    XDG_CONFIG_HOME: join(this.home, 'config'),
    XDG_DATA_HOME: join(this.home, 'data'),
    XDG_CACHE_HOME: join(this.home, 'cache'),
  };
  readonly environment = environmentOf(this.env, LAUNCHER);

  constructor(files: Files = {}) {
    mkdirSync(this.root);
    mkdirSync(this.home);
    onCleanup(() => rmSync(this.base, { recursive: true, force: true, maxRetries: 5 }));
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name: string) {
    return join(this.root, name);
  }

  uri(name: string) {
    return pathToFileURL(this.path(name)).href;
  }

  write(name: string, content: Files[string]) {
    writeFile(this.path(name), content);
  }

  read(name: string) {
    return readFileSync(this.path(name), 'utf8');
  }

  exists(name: string) {
    return existsSync(this.path(name));
  }

  /** Writes the user's settings file. */
  configure(settings: Files[string]) {
    writeFile(this.environment.configFile, settings);
  }

  /** Starts `llma` in the project until the test ends, if possible in a process that has run it before. */
  start(args: string[]) {
    return startWarm(LAUNCHER, { args, cwd: this.root, env: this.env }) ?? this.spawn(args);
  }

  /** Starts `llma` in a new process, and kills it when the test ends. */
  spawn(args: string[]) {
    const child = spawn(process.execPath, [LAUNCHER, ...args], { cwd: this.root, env: this.env });
    const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
    child.stdin.on('error', () => undefined);
    onCleanup(() => {
      child.kill('SIGKILL');
      return exited;
    });
    return { child, exited };
  }

  /** Runs `llma` to its end. */
  async llma(args: string[], input = '') {
    const { child, exited } = this.start(args);
    child.stdin.end(input);
    const [stdout, stderr] = await Promise.all(
      [child.stdout, child.stderr].map(async (stream) => Buffer.concat(await stream.toArray()).toString()),
    );
    return { code: await exited, stdout, stderr };
  }
}

function writeFile(path: string, content: Files[string]) {
  mkdirSync(dirname(path), { recursive: true });
  const isBytes = typeof content === 'string' || content instanceof Uint8Array;
  writeFileSync(path, isBytes ? content : JSON.stringify(content, null, 2));
}
