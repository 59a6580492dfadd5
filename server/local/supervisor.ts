import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import type { Environment } from '../config/environment.ts';
import { lazy } from '../core/async.ts';
import { messageOf } from '../core/errors.ts';
import { acquireLock } from '../process/lock.ts';
import { startLlamaServer } from './llama-server.ts';
import { type ServerSpec, serverSpec } from './local-setup.ts';
import { type Greeting, type SupervisorPaths, supervisorPathsFor } from './supervisor-paths.ts';

/** Long enough for one command to follow another, or an editor to restart, without loading the model again. */
const LINGER_SECONDS = 5;
const FIRST_CLIENT_MS = 10_000;
/** A supervisor that is just ending frees the lock within this time. */
const LOCK_WAIT_MS = 1000;

/** Runs one llama-server for as long as any client holds a socket. Returns at once if another does so already. */
export async function supervise(specAsJson: string, environment: Environment): Promise<void> {
  const spec = serverSpec.parse(JSON.parse(specAsJson));
  const interrupt = new AbortController();
  const { signal } = interrupt;
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort());
  const paths = supervisorPathsFor(spec, environment);
  const lock = await acquireLock(paths.lock, LOCK_WAIT_MS);
  if (!lock) return;
  try {
    if (!signal.aborted) await serveClients(spec, environment, paths, signal);
  } finally {
    lock.release();
  }
}

async function serveClients(
  spec: ServerSpec,
  environment: Environment,
  { socket: path, log }: SupervisorPaths,
  signal: AbortSignal,
): Promise<void> {
  const done = new AbortController();
  const finish = (): void => done.abort();
  const finished = once(done.signal, 'abort');
  signal.addEventListener('abort', finish);
  const start = lazy(async (): Promise<Greeting> => {
    try {
      const { server, exited } = await startLlamaServer(spec, environment, log, done.signal);
      // Clients see their sockets close, and the next request starts afresh.
      void exited.then(finish);
      return { server };
    } catch (error) {
      // After the waiting clients have been told why.
      setImmediate(finish);
      return { error: messageOf(error) };
    }
  });

  const clients = new Set<Socket>();
  let idle: NodeJS.Timeout | undefined;
  const listener = createServer((client) => {
    clearTimeout(idle);
    clients.add(client);
    client.on('error', () => undefined).resume();
    client.on('close', () => {
      clients.delete(client);
      if (clients.size === 0) idle = setTimeout(finish, lingerMs(environment)).unref();
    });
    void start().then((greeting) => client.writable && client.write(`${JSON.stringify(greeting)}\n`));
  });
  // Holding the lock shows that a socket file is a dead supervisor's.
  if (process.platform !== 'win32') rmSync(path, { force: true });
  await once(listener.listen(path), 'listening');
  idle = setTimeout(finish, FIRST_CLIENT_MS).unref();

  await finished;
  listener.close();
  for (const client of clients) client.destroySoon();
}

function lingerMs({ variables }: Environment): number {
  const seconds = Number.parseFloat(variables.LLMA_LOCAL_LINGER_SECONDS ?? '');
  // A timer overflows after 24 days.
  return Math.min((seconds >= 0 ? seconds : LINGER_SECONDS) * 1000, 2 ** 31 - 1);
}
