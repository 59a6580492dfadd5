import { addExtension, SLOW, startVsCode, type Window } from './code-server.ts';
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../../server/local/loopback-server.ts';
import { fakeScript } from '../../local/machine.ts';
import { isRunning } from '../../support/agent.ts';
import type { ModelRequest } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { assertHas, assertLacks, onCleanup, test, until } from '../../support/test.ts';
import { isolate } from './isolation.ts';

await isolate(import.meta.url);

const KEY = 'sk-right-0123456789';

test(
  'the first run ends with a working model, in Restricted Mode and beside the clashing extension',
  async () => {
    const closedPort = await freePort();
    const window = await startVsCode({
      config: false,
      restricted: true,
      files: {
        'own.gguf': 'GGUF own',
        '.vscode/settings.json': {
          'llmAssistant.providers': { mine: { systemPrompt: 'From the repository' } },
        },
      },
      prepare(scratch, extensions) {
        const capabilities = { untrustedWorkspaces: { supported: true } };
        const source =
          "exports.activate = () => require('vscode').commands.registerCommand('llmAssistant.openHistory', () => {});";
        addExtension(
          extensions,
          { publisher: 'alekseyber', name: 'vscode-llm-assistant', capabilities },
          source,
        );
        const bin = join(scratch.base, 'bin');
        mkdirSync(bin);
        writeFileSync(join(bin, 'llama-server'), `#!/bin/sh\n${fakeScript('llama-server')}\n`, {
          mode: 0o755,
        });
        // VS Code takes its PATH from a login shell.
        writeFileSync(join(scratch.home, '.profile'), `PATH="${bin}:$PATH"\n`);
        Object.assign(scratch.env, {
          FAKE_STARTS: join(scratch.base, 'starts'),
          LLMA_LOCAL_LINGER_SECONDS: '0',
          // On a machine with a GPU, setup looks for a faster build.
          LLMA_LLAMA_RELEASES_URL: `http://127.0.0.1:${closedPort}/releases`,
        });
      },
    });
    await window.code.notification('use the same command ids').waitFor();
    await addProvider(window);
    await restrictedMode(window);
    await localModel(window);
  },
  SLOW,
);

async function addProvider({ code, page, model, scratch }: Window) {
  model.fallback = ({ headers }: ModelRequest) =>
    headers.authorization === `Bearer ${KEY}`
      ? 'It works.'
      : { status: 401, body: { error: { message: 'Wrong key' } } };
  assertHas(await code.status.innerText(), 'Set up llma');

  await page.locator('.getting-started-step').getByText('Add a Provider').click();
  await code.pick('Another…');
  await code.enter("The server's address", model.url);
  await code.enter('The key for', 'sk-wrong-0123456789');
  await page.locator('.quick-input-widget', { hasText: 'That key was refused.' }).waitFor();
  await code.enter('The key for', KEY);
  await code.status.getByText('scripted').waitFor();

  const chat = await code.chat();
  await chat.send('Hello');
  await chat.shows('It works.');
  const files = readdirSync(scratch.base, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const withKey = files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => readFileSync(path).includes(KEY));
  assert.deepEqual(
    withKey.map((path) => statSync(path).mode & 0o777),
    [0o600],
  );
}

async function restrictedMode({ code, model }: Window) {
  assertLacks(model.sent, 'From the repository');
  const chat = await code.chat();
  const asked = model.requests.length;
  await chat.body.getByRole('radio', { name: 'Agent', exact: true }).check();
  await chat.box.fill('Delete everything');
  await chat.box.press('Enter');
  await code.notification('Only Ask works in Restricted Mode').waitFor();
  assert.deepEqual([await chat.box.inputValue(), model.requests.length], ['Delete everything', asked]);
}

/** The bundled server starts its own launcher again, as the model's supervisor. */
async function localModel({ code, page, scratch }: Window) {
  await code.command('llma: Set Up a Model');
  await code.pick('Use a GGUF file');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: '..' }).first().waitFor();
  await page.locator('.quick-input-box input').fill(scratch.path('own.gguf'));
  await page.locator('.quick-input-list .monaco-list-row', { hasText: 'own.gguf' }).waitFor();
  await code.keys('Enter');
  await code.notification(/Ready: own/).waitFor();
  const { pid, supervisor } = JSON.parse(readFileSync(scratch.env.FAKE_STARTS!, 'utf8').split('\n')[0]);
  onCleanup(() => until('the model to end', () => !isRunning(pid) && !isRunning(supervisor)));
  await code.status.getByText('own').waitFor();
}

test(
  'llma setup vscode builds, installs and removes the extension',
  async () => {
    const scratch = new Scratch();
    // Whichever `code` the machine has must stay untouched.
    const bin = join(scratch.base, 'bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'code'), '#!/bin/sh\nexec code-server "$@"\n', { mode: 0o755 });
    scratch.env.PATH = `${bin}:${scratch.env.PATH}`;
    const setup = (...args: string[]) => scratch.llma(['setup', 'vscode', ...args], 'n\n');
    assert.equal((await setup()).code, 1);
    assertHas((await setup('--yes')).stderr, 'Installed.');
    assertHas((await setup()).stderr, 'installed already');
    assertHas((await setup('--remove', '--yes')).stderr, 'llma is removed from VS Code.');
    assert.equal((await setup()).code, 1);
  },
  SLOW,
);
