import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { neovim } from '../../server/setup/editors/neovim.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';

test('the loader is written once, repaired and removed, and a file of the same name is left alone', async () => {
  const scratch = new Scratch();
  Object.assign(scratch.env, { PATH: scratch.root, NVIM_APPNAME: 'mine' });
  const loader = join(scratch.env.XDG_CONFIG_HOME!, 'mine/plugin/llma-loader.lua');
  const setup = async (...flags: string[]) =>
    (await scratch.llma(['setup', 'neovim', '--yes', ...flags])).stderr;
  const state = async () =>
    (await neovim.inspect({ environment: scratch.environment, signal: AbortSignal.timeout(9000) })).kind;
  const install = (version: string) => {
    scratch.write('nvim', `#!/bin/sh\necho "NVIM v${version}"\n`);
    chmodSync(scratch.path('nvim'), 0o755);
  };
  assert.equal(await state(), 'no-editor');
  install('0.9.5');
  assert.match(await setup(), /Neovim 0\.9, and the plugin needs 0\.11/);
  install('0.11.0');
  assert.equal(await state(), 'not-installed');
  await setup();
  assert.equal(await state(), 'installed');
  assert.match(await setup(), /^Nothing to change/);
  writeFileSync(loader, readFileSync(loader, 'utf8').replace('llma.js', 'moved.js'));
  assert.equal(await state(), 'broken');
  await setup();
  assert.equal(await state(), 'installed');
  await setup('--remove');
  assert.equal(existsSync(loader), false);
  writeFileSync(loader, '-- mine\n');
  assert.match(await setup(), /a file of yours/);
  await setup('--remove');
  assert.equal(readFileSync(loader, 'utf8'), '-- mine\n');
});
