import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Scratch } from './scratch.ts';
import { onCleanup, until } from './test.ts';

/** A terminal program in a private tmux, driven as a person would. */
export class TerminalScreen {
  private constructor(private readonly scratch: Scratch) {}

  static async start(scratch: Scratch, command: string[]) {
    const screen = new TerminalScreen(scratch);
    await screen.#tmux(
      'set',
      '-s',
      'escape-time',
      '0',
      ';',
      'new-session',
      '-d',
      '-x',
      '120',
      '-y',
      '36',
      ...command,
    );
    onCleanup(async () => {
      await screen.#tmux('kill-server').catch(() => undefined);
      // The editor and its server write files as they end, into a folder that is about to be removed.
      await until('the programs to end', () => !hasProgramIn(scratch.base), 10_000).catch(() => undefined);
    });
    return screen;
  }

  /** Types text as it is. */
  type(text: string) {
    return this.#tmux('send-keys', '-l', '--', text);
  }

  /** Presses keys by their tmux names, such as `Enter` or `C-g`. */
  press(...keys: string[]) {
    return this.#tmux('send-keys', ...keys);
  }

  text({ colours = false } = {}) {
    return this.#tmux('capture-pane', '-p', ...(colours ? ['-e', '-N'] : []));
  }

  /** Waits until the screen shows `pattern`, and gives the match. `beforeLook` runs before each look. */
  async until(pattern: RegExp, beforeLook?: () => unknown) {
    try {
      return await until(String(pattern), async () => {
        await beforeLook?.();
        return pattern.exec(await this.text());
      });
    } catch {
      throw new Error(`The screen never showed ${pattern}:\n${await this.text()}`);
    }
  }

  async #tmux(...args: string[]) {
    const { root: cwd, env, base } = this.scratch;
    return (
      await promisify(execFile)('tmux', ['-u', '-f', '/dev/null', '-S', join(base, 'tmux'), ...args], {
        cwd,
        env,
      })
    ).stdout;
  }
}

function hasProgramIn(folder: string) {
  return (existsSync('/proc') ? readdirSync('/proc') : []).some((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}
