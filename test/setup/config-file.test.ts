import assert from 'node:assert/strict';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { changeConfigFile, readConfigFile } from '../../server/setup/editors/config-file.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';

const addLine = (text = '') => (text.includes('llma') ? text : `${text}llma = true\n`);

function change(
  scratch: Scratch,
  confirm = () => true,
  rewrite: (text?: string) => string | undefined = addLine,
) {
  const said: string[] = [];
  const ui = {
    say: (line: string) => said.push(line),
    confirm: async () => confirm(),
    progress: () => assert.fail(),
  };
  return { said, outcome: changeConfigFile(ui, { path: scratch.path('a.toml'), rewrite }) };
}

test('a change is shown, backed up, and made once, through a link and in the encoding of the file', async () => {
  const original = Buffer.from('\ufeff# é\r\n', 'utf16le');
  const scratch = new Scratch({ 'dotfiles/a.toml': original, 'a.toml.llma-backup': 'older' });
  chmodSync(scratch.path('dotfiles/a.toml'), 0o600);
  symlinkSync('dotfiles/a.toml', scratch.path('a.toml'));
  const first = change(scratch);
  assert.equal(await first.outcome, 'changed');
  assert.match(first.said.join('\n'), /^\+llma = true/m);
  assert.equal(readFileSync(scratch.path('dotfiles/a.toml'), 'utf16le'), '\ufeff# é\r\nllma = true\r\n');
  assert.equal(await readConfigFile(scratch.path('a.toml')), '# é\nllma = true\n');
  assert.ok(lstatSync(scratch.path('a.toml')).isSymbolicLink());
  assert.equal(statSync(scratch.path('a.toml')).mode & 0o777, 0o600);
  assert.equal(scratch.read('a.toml.llma-backup'), 'older');
  assert.deepEqual(readFileSync(scratch.path('a.toml.llma-backup-2')), original);
  assert.equal(await change(scratch, () => assert.fail('asked again')).outcome, 'unchanged');
});

test('nothing is written on a no, to a read-only file, or over a change made meanwhile', async () => {
  const scratch = new Scratch({ 'a.toml': 'x = 1\n' });
  assert.equal(await change(scratch, () => false).outcome, 'declined');
  const editMeanwhile = () => (scratch.write('a.toml', 'x = 2\n'), true);
  await assert.rejects(change(scratch, editMeanwhile).outcome, /changed meanwhile/);
  chmodSync(scratch.path('a.toml'), 0o444);
  await assert.rejects(change(scratch).outcome, /read-only/);
  assert.equal(scratch.read('a.toml'), 'x = 2\n');
  assert.deepEqual(readdirSync(scratch.root), ['a.toml']);
});

test('a file is created and deleted', async () => {
  const scratch = new Scratch();
  await change(scratch).outcome;
  assert.equal(scratch.read('a.toml'), 'llma = true\n');
  await change(scratch, undefined, () => undefined).outcome;
  assert.deepEqual(readdirSync(scratch.root), ['a.toml.llma-backup']);
});

test('wrong usage of setup names what is wrong', async () => {
  const scratch = new Scratch();
  const cases = [
    [['emacs'], /vscode, neovim, helix, zed/],
    [['mcp', '--remove'], /takes an editor/],
    [['helix', '--model', 'a.gguf'], /"llma setup" alone/],
  ] as const;
  for (const [args, message] of cases) {
    const { code, stderr } = await scratch.llma(['setup', ...args]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});
