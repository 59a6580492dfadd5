// A process that runs the built program again and again, for warm-llma.ts. Each run gets its own streams, variables and folder.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { Server, Socket } from 'node:net';
import { PassThrough, Writable } from 'node:stream';
import threads from 'node:worker_threads';
import { main } from '../../dist/main.js';

const [launcher] = process.argv.slice(2);
const idleFolder = process.cwd();
const exit = process.exit.bind(process);
/** How to end each thing that would have ended with the run's process. */
const leftovers = new Map();
/** The LSP library never stops the timer with which it watches the editor. */
const intervals = new Set();
let stdin;
let isRunning = false;
let hasMainEnded = false;
/** The syntax worker, while it has a job. */
let parsing;

endWithRun(Object.getPrototypeOf(setTimeout(() => {})), (timer) => clearTimeout(timer));
endWithRun(Socket.prototype, (socket) => socket.destroy());
endWithRun(Server.prototype, (server) => server.close());

// The syntax worker knows no project and is slow to start, so it alone serves the next run too.
threads.Worker = class extends threads.Worker {
  constructor(entry, options) {
    super(entry, options);
    this.keepsRunning = String(entry).endsWith('syntax-worker.js');
    if (this.keepsRunning)
      this.on('message', () => (parsing = undefined)).once('exit', () => (parsing = undefined));
    // An error makes its owner forget the thread, and end it.
    else leftovers.set(this, () => this.emit('error', new Error('The process has ended.')));
  }

  postMessage(...args) {
    if (this.keepsRunning) parsing = this;
    super.postMessage(...args);
  }
};

const { watch } = fs;
fs.watch = (...args) => {
  const watcher = watch(...args);
  leftovers.set(watcher, () => watcher.close());
  return watcher;
};
syncBuiltinESMExports();

const { setInterval } = globalThis;
globalThis.setInterval = (...args) => {
  const timer = setInterval(...args);
  intervals.add(timer);
  return timer;
};

process.on('message', (message) => {
  if (message.args) return void start(message);
  if (message.input) return void stdin.write(message.input);
  // The test is over, so a server's exit need not end this process.
  if (message.isRelease) {
    process.exit = () => {};
    for (const timer of intervals) timer.unref();
  }
  stdin.end();
  // From here on, the run ends as a process does: when nothing is left to wait for.
  if (isRunning) process.channel.unref();
});
process.on('disconnect', () => exit(1));
process.on('beforeExit', finish);
const ownListeners = new Set(process.eventNames().flatMap((name) => process.rawListeners(name)));

async function start({ args, env, cwd }) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  stdin = new PassThrough();
  for (const [name, value] of Object.entries({ stdin, stdout: output('stdout'), stderr: output('stderr') }))
    Object.defineProperty(process, name, { value, configurable: true });
  process.exit = exit;
  isRunning = true;
  hasMainEnded = false;
  await main(args, launcher);
  hasMainEnded = true;
}

function output(stream) {
  return new Writable({ write: (data, _, done) => done(void process.send({ stream, data })) });
}

function finish() {
  // Node's own exit code for a top-level `await` that nothing can settle.
  if (!hasMainEnded) exit(13);
  // Indexing in the background would otherwise go on into the next run.
  if (parsing) return void parsing.once('message', parsing.unref).ref();
  const code = process.exitCode ?? 0;
  for (const name of process.eventNames())
    for (const listener of process.rawListeners(name)) {
      if (ownListeners.has(listener)) continue;
      if (name === 'exit') listener(code);
      process.off(name, listener);
    }
  for (const end of leftovers.values()) end();
  leftovers.clear();
  intervals.clear();
  process.exitCode = undefined;
  process.chdir(idleFolder);
  isRunning = false;
  process.channel.ref();
  process.send({ code });
}

/** A timer or a socket that is still there when the event loop is empty has had `unref` called on it. */
function endWithRun(prototype, end) {
  const { unref } = prototype;
  prototype.unref = function () {
    leftovers.set(this, () => end(this));
    return unref.call(this);
  };
}
