import { isIsolated } from './isolation.ts';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { chromium, type Locator, type Page } from 'playwright-core';
import { spawnGroup } from '../../../server/process/spawn-group.ts';
import { which } from '../../../server/process/which.ts';
import { ModelServer } from '../../support/model-server.ts';
import { type Files, REPOSITORY, Scratch } from '../../support/scratch.ts';
import { onCleanup, until } from '../../support/test.ts';

/** Only what an unattended run needs. Typing, Tab and the suggest list keep their defaults. */
const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'git.enabled': false,
  'window.dialogStyle': 'custom',
  'security.workspace.trust.startupPrompt': 'never',
};
const UNATTENDED = [
  '--auth',
  'none',
  '--disable-telemetry',
  '--disable-update-check',
  '--disable-getting-started-override',
];
export const SLOW = { timeoutMs: 300_000 };

/** Packaging is slow, so `LLMA_VSIX` may name a package to test instead. */
let vsix = process.env.LLMA_VSIX;

function packaged() {
  const out = mkdtempSync(join(tmpdir(), 'llma-test-vsix-'));
  process.on('exit', () => rmSync(out, { recursive: true, force: true }));
  execFileSync(process.execPath, [join(REPOSITORY, 'scripts/vscode/package.js'), '--out', out], {
    stdio: 'pipe',
  });
  return join(out, readdirSync(out)[0]);
}

interface Options {
  files?: Files;
  /** VS Code's user settings. */
  settings?: object | ((model: ModelServer) => object);
  /** llma's own settings file, over the scripted provider; `false` for none. */
  config?: ((model: ModelServer, scratch: Scratch) => object) | false;
  restricted?: boolean;
  /** Runs before VS Code starts. It may give the query that opens the window. */
  prepare?: (scratch: Scratch, extensions: string) => string | void | Promise<string | void>;
}

/** Real VS Code in a browser, with the packaged extension installed and a scripted model behind it. */
export async function startVsCode({ files, settings, config, restricted, prepare }: Options = {}) {
  if (!isIsolated) throw new Error('VS Code must run with no network; see isolation.ts.');
  const scratch = new Scratch(files);
  const model = await ModelServer.start();
  if (config !== false)
    scratch.configure({ ...model.settings(), autocomplete: { enabled: false }, ...config?.(model, scratch) });
  const [data, extensions] = [join(scratch.home, 'vscode'), join(scratch.home, 'extensions')];
  const settingsFile = join(data, 'User', 'settings.json');
  mkdirSync(dirname(settingsFile), { recursive: true });
  writeFileSync(
    settingsFile,
    JSON.stringify({ ...QUIET, ...(typeof settings === 'function' ? settings(model) : settings) }),
  );
  const query = (await prepare?.(scratch, extensions)) ?? `folder=${scratch.root}`;
  const folders = ['--user-data-dir', data, '--extensions-dir', extensions];
  vsix ??= packaged();
  execFileSync('code-server', [...folders, '--install-extension', vsix], { env: scratch.env, stdio: 'pipe' });

  const trust = restricted ? [] : ['--disable-workspace-trust'];
  const args = [...folders, ...UNATTENDED, ...trust, '--bind-addr', '127.0.0.1:0'];
  const server = spawnGroup({ command: 'code-server', args }, { env: scratch.env });
  onCleanup(() => server.kill());
  let log = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
  const address = await until(
    'code-server to listen',
    () => /listening on (http:\S+)/.exec(log)?.[1],
    60_000,
  );

  const browser = await chromium.launch({ executablePath: which('chromium', process.env), env: scratch.env });
  onCleanup(() => browser.close());
  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  page.setDefaultTimeout(Number(process.env.LLMA_STEP_TIMEOUT_MS ?? 45_000));
  // A folder for a picture of how each test ended.
  const pictures = process.env.LLMA_LAST_SCREEN;
  if (pictures)
    onCleanup(() =>
      page
        .screenshot({ path: join(pictures, `last-${process.pid}-${Date.now()}.png`) })
        .catch(() => undefined),
    );
  await page.goto(`${address}?${query}`);
  const code = new VsCode(page, scratch, settingsFile);
  await code.ready();
  return { code, page, scratch, model };
}

export type Window = Awaited<ReturnType<typeof startVsCode>>;

class VsCode {
  constructor(
    readonly page: Page,
    readonly scratch: Scratch,
    readonly settingsFile: string,
  ) {}

  get status() {
    return this.page.locator('[id="llma.llma.llma.status"]');
  }

  get editor() {
    return this.page.locator('.editor-group-container.active .monaco-editor').first();
  }

  /** VS Code empties the file and then writes it, so a reader that waits for a value may see only a part. */
  get userSettings() {
    return parse(readFileSync(this.settingsFile, 'utf8')) ?? {};
  }

  async ready() {
    await this.status.locator('a:not([aria-label*="Starting"])').waitFor({ timeout: 120_000 });
  }

  async command(title: string) {
    await this.#palette('F1', `>${title}`, title);
  }

  async open(name: string) {
    await this.#palette('Control+P', name, name.split('/').at(-1)!);
    await this.page
      .locator('.tab.active', { hasText: name.split('/').at(-1) })
      .first()
      .waitFor();
    await this.editor.locator('.view-line').first().waitFor();
    await this.page.locator('.monaco-editor.focused').first().waitFor();
  }

  /** Chooses from the open quick pick. */
  async pick(label: string) {
    await this.page.locator('.quick-input-list .monaco-list-row', { hasText: label }).first().click();
  }

  /** Answers the input box that shows `prompt`. */
  async enter(prompt: string, text: string) {
    const widget = this.page.locator('.quick-input-widget', { hasText: prompt });
    await widget.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** The box that Ctrl+I opens, once it has the focus and is ready to complete. */
  async instructionBox() {
    const box = this.page.locator('.review-widget [data-mode-id="plaintext"] .monaco-editor.focused');
    await box.waitFor();
    return box;
  }

  async instruct(text: string) {
    await this.instructionBox();
    await this.page.keyboard.type(text);
    await this.keys('Enter');
    await this.page.locator('.review-widget').waitFor({ state: 'hidden' });
  }

  /** A row in the list of a change's files and unsure places. */
  changeRow(text: string | RegExp) {
    return this.page.locator('.customview-tree .monaco-list-row', { hasText: text });
  }

  /** Waits until the diff editor holds `count` files, and takes the keys for them. */
  async changeOf(count: number) {
    await this.page.locator('.tab.active', { hasText: `(${count} file` }).waitFor();
    await until(
      'one diff',
      async () => (await this.page.locator('.tab', { hasText: / files?\)/ }).count()) === 1,
    );
    await this.page
      .locator('.editor-actions')
      .getByRole('button', { name: /^Accept This File/ })
      .waitFor();
  }

  async confirm(button: string) {
    await this.page.locator('.monaco-dialog-box').getByRole('button', { name: button, exact: true }).click();
  }

  notification(text: string | RegExp) {
    return this.page.locator('.notification-toast', { hasText: text }).first();
  }

  async keys(...keys: string[]) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Saves until the file holds `expected`. */
  async saved(name: string, expected: string) {
    await this.page.locator('.tab', { hasText: '(proposed)' }).waitFor({ state: 'hidden' });
    const check = async () => {
      await this.keys('Control+S');
      await this.page.waitForTimeout(100);
      return this.scratch.read(name) === expected;
    };
    await until('', check).catch(() => {
      throw new Error(
        `${name} holds ${JSON.stringify(this.scratch.read(name))}, not ${JSON.stringify(expected)}.`,
      );
    });
  }

  /** The body of one of the extension's webviews. */
  view(kind: 'chat' | 'canvas' | 'history' | 'report'): Promise<Locator> {
    const find = async () => {
      for (const frame of this.page.frames()) {
        const body = frame.locator(`body[data-view="${kind}"]:has(#root > *)`);
        if (await body.count().catch(() => 0)) return body;
      }
      return undefined;
    };
    return until(`the ${kind} view`, find, 60_000) as Promise<Locator>;
  }

  async chat() {
    await this.command('llma: Open Chat');
    return new Chat(await this.view('chat'));
  }

  /** Found among the processes by this test's own extension folder. */
  serverPid() {
    const commandOf = (pid: string) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      } catch {
        return '';
      }
    };
    const isServer = (line: string) => line.includes(this.scratch.home) && line.includes('llma.js\0--stdio');
    return Number(readdirSync('/proc').find((pid) => /^\d+$/.test(pid) && isServer(commandOf(pid))));
  }

  /** A view that is still opening can take the focus and so close the palette; it is then opened again. */
  async #palette(key: string, text: string, label: string) {
    const quick = { timeout: 5000 };
    const attempt = async () => {
      // Keys pressed in a webview reach the workbench late, so the focus leaves it first.
      if (await this.page.evaluate(() => document.activeElement?.tagName === 'IFRAME'))
        await this.page.locator('.part.statusbar').focus();
      if (!(await this.page.locator('.quick-input-widget').isVisible())) await this.keys(key);
      await this.page.locator('.quick-input-box input').fill(text, quick);
      const rows = this.page.locator('.quick-input-list .monaco-list-row', { hasText: label });
      await rows.first().waitFor(quick);
      const exact = rows.filter({ has: this.page.getByText(label, { exact: true }) });
      await ((await exact.count()) ? exact : rows).first().click(quick);
      return true;
    };
    await until(`"${label}" in the palette`, () => attempt().catch(() => false), 60_000);
  }
}

export class Chat {
  constructor(readonly body: Locator) {}

  get box() {
    return this.body.getByRole('textbox', { name: 'Message', exact: true });
  }

  get lastTurn() {
    return this.body.locator('.turn.last');
  }

  button(name: string) {
    return this.body.getByRole('button', { name, exact: true });
  }

  async send(text: string, mode?: string) {
    if (mode) await this.body.getByRole('radio', { name: mode, exact: true }).check();
    await this.button('Send').waitFor();
    await this.box.fill(text);
    await this.button('Send').click();
    await this.lastTurn.locator('.user-text', { hasText: text.trim() }).waitFor();
  }

  async shows(text: string | RegExp) {
    await this.body.getByText(text).filter({ visible: true }).first().waitFor();
  }

  async finished() {
    await this.lastTurn.locator('> footer').waitFor();
  }
}

/** Adds a tiny extension, to stand beside llma. */
export function addExtension(folder: string, manifest: Record<string, any>, source: string) {
  const path = join(folder, `${manifest.publisher}.${manifest.name}-1.0.0`);
  mkdirSync(path, { recursive: true });
  const common = {
    version: '1.0.0',
    engines: { vscode: '^1.100.0' },
    main: 'main.js',
    activationEvents: ['*'],
  };
  writeFileSync(join(path, 'package.json'), JSON.stringify({ ...common, ...manifest }));
  writeFileSync(join(path, 'main.js'), source);
}
