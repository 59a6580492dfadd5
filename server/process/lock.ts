// Locks between llma's processes.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, isMissing, orNothing } from '../core/errors.ts';

/** A folder that is being removed refuses new entries: on Windows with EPERM, and on macOS with EINVAL. */
const WHILE_REMOVED = { win32: 'EPERM', darwin: 'EINVAL' }[process.platform as string];
/** The time of the last boot is worked out from a clock that may have been corrected since. */
const CLOCK_SLACK_MS = 60_000;
/** Node retries only a recursive removal, which a virus scanner on Windows makes necessary. */
const REMOVAL = { force: true, recursive: true, maxRetries: 3 };

export interface Lock {
  release(): void;
}

/**
 * Takes a lock that a dead holder frees at once, or gives undefined if it is still held after `waitMs`.
 * Each contender writes a claim named for its process and then looks for other live claims, so two can
 * both back off but never both win.
 */
export async function acquireLock(folder: string, waitMs = 200): Promise<Lock | undefined> {
  const deadline = performance.now() + waitMs;
  for (;;) {
    try {
      const lock = claim(folder);
      if (lock || performance.now() > deadline) return lock;
    } catch (error) {
      if (!WHILE_REMOVED || codeOf(error) !== WHILE_REMOVED || performance.now() > deadline) throw error;
    }
    await sleep(5 + Math.random() * 25);
  }
}

/** A name from which `isAlive` can tell whether this process still runs. */
export function newClaimName(): string {
  return `${process.pid}-${startTimeOf(process.pid) ?? 0}-${randomBytes(4).toString('hex')}`;
}

function claim(folder: string): Lock | undefined {
  const own = newClaimName();
  const release = (): void => {
    rmSync(join(folder, own), REMOVAL);
    try {
      rmdirSync(folder);
    } catch {
      // Another contender has a claim there.
    }
  };
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, own), '');
  } catch (error) {
    // The last holder removed the folder between the two calls.
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
  const others = readdirSync(folder).filter((name) => name !== own);
  const dead = others.filter((name) => !isAlive(name) || isFromBeforeBoot(folder, name));
  for (const name of dead) rmSync(join(folder, name), REMOVAL);
  if (dead.length === others.length) return { release };
  release();
  return undefined;
}

/** Outside Linux a claim has no start time, and after a restart its number soon belongs to another program. */
function isFromBeforeBoot(folder: string, claimName: string): boolean {
  const time = claimName.split('-')[1] === '0' && orNothing(() => statSync(join(folder, claimName)).mtimeMs);
  return typeof time === 'number' && time < Date.now() - uptime() * 1000 - CLOCK_SLACK_MS;
}

export function isAlive(claimName: string): boolean {
  const [pid, startTime] = claimName.split('-');
  if (!(Number(pid) > 0)) return false;
  // On Linux the start time tells the holder from a later process with its number.
  if (startTime !== '0') return startTimeOf(Number(pid)) === startTime;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

function startTimeOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch (error) {
    if (isMissing(error) || codeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
}
