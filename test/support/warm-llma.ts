// Keeps llma's processes from one test to the next, since loading and compiling take ten times as long as a short turn.
import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { PassThrough, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { onCleanup } from './test.ts';

interface Run {
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** A process that is still busy this long after its test is killed, which costs only the start of another. */
const RELEASE_MS = 1500;
const MAIN = fileURLToPath(new URL('warm-main.js', import.meta.url));
const idle: ChildProcess[] = [];
let isAllowed = process.env.LLMA_TEST_PROCESSES === 'warm';

/** For a test, or at the top of a file, that is about the process itself: its start, its exit or its memory. */
export function useNewProcesses() {
  const before = isAllowed;
  isAllowed = false;
  onCleanup(() => (isAllowed = before));
}

/** Undefined when the run needs a new process. A signal, or an exit during the test, really ends the process. */
export function startWarm(launcher: string, run: Run) {
  // Node reads its own variables only when it starts.
  if (!isAllowed || Object.keys(run.env).some((name) => name.startsWith('NODE_'))) return undefined;
  const warm = idle.pop() ?? startProcess(launcher);
  let isOver = false;
  const send = (message: object): undefined => {
    if (!isOver) warm.send(message, () => undefined);
  };
  const child = {
    pid: warm.pid,
    stdin: new Writable({
      write: (input, _, done) => done(send({ input })),
      final: (done) => done(send({})),
    }),
    stdout: new PassThrough(),
    stderr: new PassThrough(),
    kill: (signal?: NodeJS.Signals) => !isOver && warm.kill(signal),
  };
  const exited = new Promise<number | null>((resolve) => {
    const onCrashText = (text: Buffer) => child.stderr.write(text);
    const onMessage = ({
      stream,
      data,
      code,
    }: {
      stream?: 'stdout' | 'stderr';
      data: Buffer;
      code: number;
    }) => {
      if (stream) return void child[stream].write(data);
      end(code);
      hold(warm, 'unref');
      if (!warm.killed) idle.push(warm);
    };
    const end = (code: number | null) => {
      isOver = true;
      warm.off('message', onMessage).off('close', end).stderr!.off('data', onCrashText);
      child.stdout.end();
      child.stderr.end();
      resolve(code);
    };
    warm.on('message', onMessage).on('close', end).stderr!.on('data', onCrashText);
  });
  hold(warm, 'ref');
  send(run);
  onCleanup(async () => {
    send({ isRelease: true });
    const late = setTimeout(() => child.kill('SIGKILL'), RELEASE_MS);
    await exited;
    clearTimeout(late);
  });
  return { child, exited };
}

function startProcess(launcher: string) {
  const v8Flags = process.execArgv.filter((flag) => /wasm|space-size/.test(flag));
  const warm = spawn(process.execPath, [...v8Flags, MAIN, launcher], {
    cwd: tmpdir(),
    env: { LANG: 'C.UTF-8' },
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  return warm.once('exit', () => idle.includes(warm) && idle.splice(idle.indexOf(warm), 1));
}

function hold(warm: ChildProcess, how: 'ref' | 'unref') {
  for (const handle of [warm, warm.channel, warm.stderr as Socket]) handle?.[how]();
}
