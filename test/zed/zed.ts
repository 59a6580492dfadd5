import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { which } from '../../server/process/which.ts';
import { isRunning } from '../support/agent.ts';
import { REPOSITORY, type Scratch } from '../support/scratch.ts';
import { onCleanup, until as untilTrue } from '../support/test.ts';

export const CACHE = join(REPOSITORY, '.cache', 'zed');
const CLOSE_BANNER = [1187, 37] as const;
const RESTRICTED_MODE = [95, 37] as const;
/** Without the status bar, which has spinners. */
const WINDOW = '1280x745+0+20';
const TICK_COLUMN = '14x130+750+440';
const REST_MS = 3000;
const DRIVERS = '/usr/share/vulkan/icd.d';
const SETTINGS = `// The test's own settings
{
  "telemetry": { "diagnostics": false, "metrics": false },
  "auto_update": false,
  "auto_install_extensions": { "html": false },
  "languages": { "Python": { "language_servers": ["llma"], "format_on_save": "off" } },
  "cursor_blink": false,
  "project_panel": { "starts_open": false },
  "agent": { "default_width": 560 },
}
`;
const KEYS = [
  {
    bindings: {
      'ctrl-alt-shift-n': ['agent::NewExternalAgentThread', { agent: { custom: { name: 'llma' } } }],
      'ctrl-alt-shift-y': 'agent::AllowOnce',
      'ctrl-alt-shift-r': 'agent::RejectAll',
    },
  },
];

/** Zed draws in software, and on a busy machine takes seconds for a step. Looking at the screen often would slow it further. */
export function until<T>(what: string, probe: () => T) {
  return untilTrue(what, () => sleep(300).then(probe), 120_000);
}

/** Real Zed on a virtual screen, set up by `llma setup zed`. */
export class Zed {
  readonly #env: NodeJS.ProcessEnv;
  #pid: number | undefined;

  private constructor(readonly scratch: Scratch) {
    this.#env = {
      ...scratch.env,
      SHELL: '/bin/sh',
      XDG_RUNTIME_DIR: scratch.base,
      ZED_ALLOW_ROOT: 'true',
      ZED_ALLOW_EMULATED_GPU: '1',
      VK_ICD_FILENAMES: join(DRIVERS, readdirSync(DRIVERS).find((name) => name.startsWith('lvp_'))!),
    };
  }

  static async start(scratch: Scratch, file: string) {
    await setUp(scratch);
    const zed = new Zed(scratch);
    // With Composite, the window is black. A reset, when xdotool leaves, would drop a Zed that is connecting.
    // Without -r, a key repeats while a busy Zed has yet to see its release.
    const screen = zed.#spawn(
      'Xvfb',
      '-noreset',
      '-r',
      '-displayfd',
      '1',
      '-screen',
      '0',
      '1280x800x24',
      '-extension',
      'Composite',
    );
    zed.#env.DISPLAY = `:${String((await once(screen.stdout, 'data'))[0]).trim()}`;
    zed.#spawn('openbox');
    zed.#pid = zed.#spawn(editorProgram(), scratch.root, scratch.path(file)).pid;
    await zed.#enter(file);
    await zed.untilServers(1);
    return zed;
  }

  /** Another project, in a window of its own. */
  async openWindow(folder: string, file: string) {
    this.#spawn('zed', '--new', folder, join(folder, file));
    await this.#enter(file);
  }

  async closeWindow(title: string) {
    this.#xdotool('search', '--name', title, 'windowactivate', '--sync');
    await this.untilTitle(title);
    this.press('ctrl+shift+w');
  }

  /** Ends the language server that this Zed runs in `folder`. */
  async endServerIn(folder: string) {
    const children = execFileSync('ps', ['-o', 'pid=,args=', '--ppid', String(this.#pid)]).toString();
    const server = [...children.matchAll(/(\d+) .* --stdio$/gm)]
      .map(([, pid]) => Number(pid))
      .find((pid) => realpathSync(`/proc/${pid}/cwd`) === folder);
    if (!server) throw new Error(`Zed runs no server in ${folder}.`);
    process.kill(server, 'SIGKILL');
    await until('the server to end', () => !isRunning(server));
  }

  async #enter(file: string) {
    await this.untilTitle(file);
    await this.andSettle(() =>
      this.#xdotool('getactivewindow', 'windowsize', '1280', '780', 'windowmove', '0', '0'),
    );
    this.click(...CLOSE_BANNER);
    await this.andSettle(() => this.click(...RESTRICTED_MODE));
    // Trusts the project. As in real use, llma's pages lie outside it.
    this.press('Return');
  }

  get title() {
    try {
      return this.#xdotool('getactivewindow', 'getwindowname');
    } catch {
      return '';
    }
  }

  /** Zed starts one for each project, and one for a page. */
  untilServers(count: number) {
    const folder = join(this.scratch.environment.dataDir, 'run');
    const marks = () =>
      (existsSync(folder) ? readdirSync(folder) : []).filter((name) => name.endsWith('.window'));
    return until('llma to start', () => marks().length >= count);
  }

  untilTitle(part: string) {
    return until(`a window titled ${part}`, () => this.title.includes(part));
  }

  /** Zed has no way to ask what it shows, so this waits until the screen has changed and come to rest. */
  async andSettle(act: () => void) {
    const before = this.#look(WINDOW);
    act();
    await until('the screen to change', () => this.#look(WINDOW) !== before);
    await this.untilRest();
  }

  async untilRest(area = WINDOW) {
    let [last, since] = ['', 0];
    await until('the screen to rest', () => {
      const now = this.#look(area);
      if (now !== last) [last, since] = [now, Date.now()];
      return Date.now() - since > REST_MS;
    });
  }

  /** The green tick of its Allow button shows that a request for approval has been drawn. */
  untilApproval() {
    return until('the Allow button', () => {
      const rgb = this.#import('-crop', TICK_COLUMN, '-depth', '8', 'rgb:-');
      return rgb.some((green, at) => at % 3 === 1 && green - Math.max(rgb[at - 1], rgb[at + 1]) > 38);
    });
  }

  /** Chooses the code action at this place in the menu, from 0. */
  async codeAction(index: number) {
    await this.andSettle(() => this.press('ctrl+period'));
    this.press(...Array<string>(index).fill('Down'), 'Return');
  }

  press(...keys: string[]) {
    this.#xdotool('key', '--delay', '80', ...keys);
  }

  type(text: string) {
    this.#xdotool('type', '--delay', '40', text);
  }

  click(x: number, y: number) {
    this.#xdotool('mousemove', String(x), String(y), 'click', '1');
  }

  screenshot(name: string) {
    this.#import(join(CACHE, `${name}.png`));
  }

  #look(area: string) {
    return this.#import('-crop', area, '-format', '%#', 'info:').toString();
  }

  #import(...args: string[]) {
    return execFileSync('import', ['-window', 'root', ...args], { env: this.#env });
  }

  #xdotool(...args: string[]) {
    return execFileSync('xdotool', args, { env: this.#env, stdio: 'pipe' }).toString();
  }

  #spawn(program: string, ...args: string[]) {
    const child = spawn(program, args, {
      env: this.#env,
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const exited = once(child, 'exit');
    child.stdout.resume();
    onCleanup(() => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGTERM');
      return exited;
    });
    return child;
  }
}

/** The tests have no network, so `npm run test:zed` fetches the crates and the target first. */
async function setUp(scratch: Scratch) {
  const config = join(scratch.env.XDG_CONFIG_HOME!, 'zed');
  for (const folder of [config, CACHE]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(config, 'settings.json'), SETTINGS);
  writeFileSync(join(config, 'keymap.json'), JSON.stringify(KEYS));
  Object.assign(scratch.env, {
    CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), '.cargo'),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
    CARGO_TARGET_DIR: join(CACHE, 'target'),
    CARGO_NET_OFFLINE: 'true',
  });
  const { code, stderr } = await scratch.llma(['setup', 'zed', '--yes']);
  if (code !== 0 || stderr.includes('not installed')) throw new Error(stderr);
}

/** `zed` itself only hands its arguments to this program, and ends. */
function editorProgram() {
  const launcher = which('zed', process.env);
  if (!launcher) throw new Error('zed is not on PATH; see docs/zed.md.');
  const prefix = dirname(dirname(realpathSync(launcher)));
  return ['lib/zed', 'libexec'].map((folder) => join(prefix, folder, 'zed-editor')).find(existsSync)!;
}
