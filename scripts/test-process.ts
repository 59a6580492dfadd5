// Runs test files in another process, and ends it from outside when a test blocks, which no timer inside it could do.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';

export interface FileResult {
  passed: number;
  failed: number;
  skipped: { name: string; lacking: string }[];
  output: string;
}

type Note = { name: string; timeoutMs: number } | { name: string; lacking: string } | { exitCode: number };

/** Beyond a test's own limit: for its clean-up, and for loading the file. */
const GRACE_MS = 120_000;
/** Tests parse too little to repay optimising the grammars, and need no small heap. */
const V8_FLAGS = [
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
  '--min-semi-space-size=16',
  '--initial-old-space-size=200',
];
/** CI sets `LLMA_FORBID_SKIPS`, and may then lack only these. No package registry has the two plugins. */
const EXPECTED_LACKS = [
  'copies of blink.cmp and nvim-cmp',
  ...(process.platform === 'linux' ? [] : ['Linux']),
];
const MAIN = fileURLToPath(new URL('test-process-main.ts', import.meta.url));

/** It takes one file after another, so that the sources are loaded and compiled only once. */
export class TestProcess {
  /** False once the process has ended, or a failed test may have left something behind in it. */
  isUsable = true;
  readonly #child;
  readonly #env: NodeJS.ProcessEnv;
  #onNote = (_note: Note): void => undefined;
  #output = '';

  constructor(variables: NodeJS.ProcessEnv = {}) {
    this.#env = { ...process.env, ...variables, NO_COLOR: '1', FORCE_COLOR: '0', LLMA_TEST_NOTES: '1' };
    this.#child = spawn(process.execPath, [...V8_FLAGS, '--import', 'tsx', MAIN], {
      env: this.#env,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const [, stdout, stderr] = this.#child.stdio as unknown as [null, Readable, Readable];
    stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#output += text;
    });
    createInterface(stdout).on('line', (line) => {
      if (line.startsWith('#note ')) this.#onNote(JSON.parse(line.slice('#note '.length)));
      else if (line) this.#output += `${line}\n`;
    });
    this.#child.on('close', () => {
      this.isUsable = false;
      this.#onNote({ exitCode: 1 });
    });
  }

  async run(file: string, graceMs = GRACE_MS): Promise<FileResult> {
    const skipped: FileResult['skipped'] = [];
    this.#output = '';
    let timer = this.#limit('Loading', GRACE_MS);
    const exitCode = await new Promise((resolve) => {
      this.#onNote = (note) => {
        if ('exitCode' in note) return resolve(note.exitCode);
        if ('lacking' in note) return void skipped.push(note);
        clearTimeout(timer);
        timer = this.#limit(`"${note.name}"`, note.timeoutMs + graceMs);
      };
      this.#child.send(pathToFileURL(file).href, () => undefined);
    });
    clearTimeout(timer);
    const result = this.#resultOf(exitCode === 0, skipped);
    if (result.failed > 0) this.end();
    return result;
  }

  end(): void {
    this.isUsable = false;
    if (this.#child.connected) this.#child.disconnect();
  }

  #resultOf(hasEndedWell: boolean, skips: FileResult['skipped']): FileResult {
    const count = (label: string): number =>
      Number(new RegExp(`^ +${label}: +(\\d+)`, 'm').exec(this.#output)?.[1] ?? 0);
    const passed = count('Passed');
    // A file that crashed or has no test has failed, whatever it printed.
    const isBroken = !hasEndedWell || (passed + skips.length === 0 && !this.#env.TEST_NAME);
    const forbidden = skips.filter(
      ({ lacking }) => this.#env.LLMA_FORBID_SKIPS && !EXPECTED_LACKS.includes(lacking),
    );
    const refusals = forbidden.map(
      ({ name, lacking }) => `CI must not skip "${name}", which needs ${lacking}.\n`,
    );
    return {
      passed,
      failed: Math.max(count('Total') - passed, isBroken ? 1 : 0) + forbidden.length,
      skipped: skips.filter((skip) => !forbidden.includes(skip)),
      output: this.#output + refusals.join(''),
    };
  }

  #limit(what: string, ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      this.#output += `${what} blocked for ${ms} ms, so the file was killed.\n`;
      this.#child.kill('SIGKILL');
      // Programs that it started may still hold the pipes.
      for (const stream of this.#child.stdio) stream?.destroy();
    }, ms);
  }
}
