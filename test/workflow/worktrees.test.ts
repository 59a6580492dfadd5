import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FakeEditor } from '../support/fake-editor.ts';
import { call, gate } from '../support/model-server.ts';
import { test } from '../support/test.ts';
import { around, type Cast, project, shell, treeOf, write } from './team.ts';

test('nothing reaches the project before the patch gate, and its git folder never changes', async () => {
  const { scratch, git, run, asked, kept } = await project({
    cast: {
      planner: ['Change a.txt to two.'],
      code: [write('a.txt', 'two\n')],
      reviewer: [() => `The project holds ${scratch.read('a.txt')}VERDICT: APPROVE`],
    },
  });
  scratch.write('a.txt', 'stashed\n');
  git('stash');
  scratch.write('staged.txt', 'staged\n');
  git('add', 'staged.txt');
  const before = treeOf(scratch.path('.git'));
  const { code, stdout, stderr } = await run('y\ny\n');
  assert.equal(code, 0, stderr);
  assert.match(stderr, /Change a\.txt to two\.\nCarry out this plan\?/);
  assert.match(
    stderr,
    /Verdict: approved\*\*\n\nThe project holds one[^]*-one\n\+two\nApply the patch: 1 file, \+1 −1\?/,
  );
  assert.match(stdout, /^Applied 1 file, \+1 −1\./);
  assert.equal(scratch.read('a.txt'), 'two\n');
  assert.deepEqual(treeOf(scratch.path('.git')), before);
  assert.match(asked('code')[0], /Change a\.txt to two/);
  assert.match(asked('reviewer')[0], /-one\\n\+two/);
  assert.deepEqual(await kept(), []);
  assert.match((await scratch.llma(['history'])).stdout, /workflow/);
  assert.equal((await scratch.llma(['undo'])).code, 0);
  assert.equal(scratch.read('a.txt'), 'one\n');
});

test('odd names, binary files, renames, links, modes and swaps arrive identical, and can be undone', async () => {
  const change = `printf 'groß\\r\\n' > größe.txt; printf '\\x89PNG\\0\\1\\377' > 'an image.png'; mv run.sh go.sh; chmod +x lib.sh; ln -s go.sh link
    rm swap; mkdir swap; echo in > swap/in; rm -r dir; echo file > dir; echo x >> crlf.txt; rm old-link; echo plain > old-link; echo more >> private.txt`;
  const { scratch, git, run } = await project({
    files: {
      'run.sh': 'echo hi\n',
      'lib.sh': 'x\n',
      swap: 's\n',
      'dir/f': 'f\n',
      'crlf.txt': 'a\r\nb\r\n',
      'private.txt': 'p\n',
      '.gitattributes': '* text=auto eol=lf\n',
    },
    cast: { code: [shell(change)] },
  });
  git('config', 'core.autocrlf', 'true');
  chmodSync(scratch.path('run.sh'), 0o755);
  chmodSync(scratch.path('private.txt'), 0o600);
  symlinkSync('a.txt', scratch.path('old-link'));
  const before = treeOf(scratch.root);
  const expected = join(scratch.base, 'expected');
  cpSync(scratch.root, expected, { recursive: true, verbatimSymlinks: true });
  execFileSync('bash', ['-c', change], { cwd: expected });
  const { code, stderr } = await run('y\ny\ny\n');
  assert.equal(code, 0, stderr);
  assert.deepEqual(treeOf(scratch.root), treeOf(expected));
  assert.equal((await scratch.llma(['undo'])).code, 0);
  assert.deepEqual(treeOf(scratch.root), before);
});

test("the base is the feature branch with uncommitted work, without secret or ignored files, and the repository's programs never run", async () => {
  const { scratch, model, git, run, asked } = await project({
    files: {
      '.env': 'TOKEN=committed-secret\n',
      '.gitignore': 'out/\n',
      '.llmaignore': 'private/\n',
      'gone.txt': 'g\n',
      '.gitattributes': '* filter=spy\n',
    },
    cast: {
      code: [
        shell(
          'find . -type f -not -name ".*" | sort | xargs tail -n1; ls -a; git log --format=%s; git status --short',
        ),
      ],
    },
  });
  git('checkout', '-b', 'feature');
  scratch.write('feature.txt', 'on the branch\n');
  git('add', '-A');
  git('commit', '-m', 'Feature');
  git('init', 'module');
  git('config', 'filter.spy.clean', `touch ${scratch.base}/ran; cat`);
  git('config', 'core.fsmonitor', `touch ${scratch.base}/ran`);
  execFileSync('rm', [scratch.path('gone.txt')]);
  const files = {
    'a.txt': 'edited\n',
    'new.txt': 'untracked\n',
    'out/x': 'built\n',
    'private/k': 'hidden\n',
    'module/m.txt': 'nested\n',
  };
  for (const [name, text] of Object.entries(files)) scratch.write(name, text);
  const { code, stdout, stderr } = await run('', '--yes');
  assert.equal(code, 0, stderr);
  assert.match(stdout, /changed no file/);
  for (const seen of ['edited', 'on the branch', 'untracked', 'nested', 'as the run found it'])
    assert.ok(asked('code')[1].includes(seen), seen);
  assert.doesNotMatch(model.sent, /committed-secret|built|hidden|gone\.txt|\\n\.env/);
  assert.ok(!existsSync(join(scratch.base, 'ran')));
});

test('eight agents work at once, and all their changes merge', async () => {
  const ids = 'abcdefgh'.split('');
  const all = gate();
  let arrived = 0;
  const lines = ids.map((id) => `${id}\n\n\n\n`).join('');
  const step = (id: string) => async () => {
    if (++arrived === ids.length) all.open();
    await all.opened;
    return call('replace_in_file', { path: 'shared.txt', old_str: id, new_str: id.toUpperCase() });
  };
  const { scratch, run, asked } = await project({
    files: { 'shared.txt': lines },
    nodes: around([...ids.map((id) => ({ id })), { id: 'last', needs: ids }]),
    settings: { workflow: { maxParallelAgents: 8 } },
    cast: {
      ...Object.fromEntries(ids.map((id) => [id, [step(id)]])),
      last: [call('read_file', { path: 'shared.txt' })],
    },
  });
  const { code, stderr } = await run('', '--yes');
  assert.equal(code, 0, stderr);
  assert.equal(scratch.read('shared.txt'), lines.toUpperCase());
  assert.match(asked('last')[1], /a is done\.[^]*h is done\.[^]*A[^]*H/);
});

test('a conflict applies nothing and keeps everything; once resolved, the run goes on', async () => {
  const { scratch, run, asked, kept } = await project({
    nodes: around([{ id: 'left' }, { id: 'right' }]),
    cast: { left: [write('a.txt', 'left\n'), write('l.txt', 'l\n')], right: [write('a.txt', 'right\n')] },
  });
  const { code, stderr } = await run('', '--yes');
  const [{ path, status, runId }] = await kept();
  assert.deepEqual(
    [code, status, scratch.read('a.txt'), scratch.exists('l.txt')],
    [1, 'failed', 'one\n', false],
  );
  assert.match(stderr, /"left" and "right" conflict in a\.txt/);
  assert.ok(stderr.includes(path));
  assert.match(readFileSync(join(path, 'patches/right.patch'), 'utf8'), /\+right/);
  assert.equal(readFileSync(join(path, 'worktrees/left/a.txt'), 'utf8'), 'left\n');
  assert.match((await scratch.llma(['runs', 'apply', runId])).stderr, /has not reached its patch gate/);
  assert.match((await scratch.llma(['runs', 'resume', '--yes'])).stderr, /conflict in a\.txt/);

  const merge = join(path, 'worktrees/review.merge');
  writeFileSync(join(merge, 'a.txt'), 'both\n');
  execFileSync('git', ['add', 'a.txt'], { cwd: merge, env: scratch.env });
  assert.equal((await scratch.llma(['runs', 'resume', runId, '--yes'])).code, 0);
  assert.deepEqual(
    [scratch.read('a.txt'), scratch.read('l.txt'), asked('right').length],
    ['both\n', 'l\n', 2],
  );
});

test('a rejected patch is kept through cleaning, and can be applied later', async () => {
  const { scratch, model, git, run, kept } = await project({ cast: { code: [write('a.txt', 'two\n')] } });
  const { code, stderr } = await run('y\nn\n');
  assert.deepEqual([code, scratch.read('a.txt')], [1, 'one\n']);
  assert.match(stderr, /The patch was rejected\. Nothing was applied\. The run is kept/);
  assert.equal((await run('n\n')).code, 1);
  const cleaned = await scratch.llma(['runs', 'clean']);
  const [left, ...others] = await kept();
  assert.deepEqual(
    [cleaned.stdout, others, left.status, left.canApply],
    ['Removed 1.\n', [], 'rejected', true],
  );
  git('apply', '--check', join(left.path, 'patches/all.changes.patch'));
  const requests = model.requests.length;
  await scratch.llma(['sessions', 'delete', left.sessionId], 'y\n');
  assert.equal((await scratch.llma(['runs', 'apply'], 'y\n')).code, 0);
  assert.deepEqual(
    [scratch.read('a.txt'), model.requests.length, existsSync(left.path)],
    ['two\n', requests, false],
  );
});

test('cleaning by force removes unapplied work', async () => {
  const { scratch, run, kept } = await project({ cast: { code: [write('a.txt', 'two\n')] } });
  await run('y\n');
  const [{ runId, path }] = await kept();
  assert.equal((await scratch.llma(['runs', 'clean', runId])).code, 1);
  assert.equal((await scratch.llma(['runs', 'clean', runId, '--force'])).code, 0);
  assert.ok(!existsSync(path));
  assert.match((await scratch.llma(['runs', 'resume', '../x'])).stderr, /no kept run/);
});

for (const [touched, applies] of [
  ['a.txt', false],
  ['new.txt', false],
  ['other.txt', true],
] as const) {
  test(`when ${touched} changes during the run, the patch is ${applies ? '' : 'not '}applied`, async () => {
    const meanwhile = () => (scratch.write(touched, 'mine\n'), 'VERDICT: APPROVE');
    const { scratch, run } = await project({
      cast: {
        code: [write('a.txt', 'two\n'), write('new.txt', 'n\n'), write('b.txt', 'b\n')],
        reviewer: [meanwhile],
      },
    });
    const { code, stderr } = await run('', '--yes');
    assert.deepEqual(
      [code, scratch.read(touched), scratch.exists('b.txt')],
      [applies ? 0 : 1, 'mine\n', applies],
    );
    if (!applies) assert.ok(stderr.includes(`${touched} changed in the project during the run`), stderr);
  });
}

test('a folder without git runs from a snapshot, and its commands get the dependencies', async () => {
  const { scratch, run, trust } = await project({
    inGit: false,
    files: {
      'node_modules/dep/index.js': 'module.exports = 41;\n',
      'test.js': "require('assert').equal(require('./n.js'), 42);\n",
    },
    nodes: around([
      { id: 'code' },
      { id: 'tests', needs: ['code'], command: 'node test.js && touch report.txt node_modules/cache' },
    ]),
    cast: { code: [write('n.js', "module.exports = require('dep') + 1;\n")] },
  });
  await trust();
  const before = Object.keys(treeOf(scratch.root));
  const { code, stderr } = await run('', '--yes', '--workspace', scratch.root);
  assert.equal(code, 0, stderr);
  assert.deepEqual(Object.keys(treeOf(scratch.root)).sort(), [...before, 'n.js'].sort());
});

test('a subfolder of a repository, with an odd name, is a workspace of its own', async () => {
  const { scratch, run } = await project({
    files: { 'пакет one/a.txt': 'inner\n' },
    cast: { code: [write('a.txt', 'two\n')] },
  });
  assert.equal((await run('', '--yes', '--workspace', 'пакет one')).code, 0);
  assert.deepEqual([scratch.read('пакет one/a.txt'), scratch.read('a.txt')], ['two\n', 'one\n']);
});

test('unsaved typing goes into the base, and an open file is changed in its buffer', async () => {
  const { scratch } = await project({
    files: { 'a.txt': 'one\r\n' },
    cast: {
      code: [
        call('replace_in_file', { path: 'a.txt', old_str: 'typed', new_str: 'changed' }),
        shell('chmod +x a.txt'),
      ],
    },
  });
  const editor = await FakeEditor.start(scratch);
  const buffer = editor.open('a.txt', 'one\ntyped\n');
  editor.decide('once');
  const turn = await editor.send('@workflow Do it', { mode: 'agent' });
  assert.match(turn.text, /not yet saved: a\.txt/, turn.error);
  assert.deepEqual(
    [buffer.text, scratch.read('a.txt'), statSync(scratch.path('a.txt')).mode & 0o100],
    ['one\nchanged\n', 'one\r\n', 0o100],
  );
});

test("--yes does not pass a patch that changes llma's own files, and no secret file is in a patch", async () => {
  const { scratch, run, kept } = await project({
    cast: { code: [shell('mkdir -p web/.zed; echo {} > web/.zed/settings.json; echo K=v > .env')] },
  });
  const { code, stderr } = await run('', '--yes');
  assert.deepEqual([code, scratch.exists('web')], [1, false]);
  assert.match(stderr, /This patch changes web\/\.zed\/settings\.json/);
  assert.doesNotMatch(
    readFileSync(join((await kept())[0].path, 'patches/all.changes.patch'), 'utf8'),
    /\.env/,
  );
});

test('an ignored file that an agent writes is in the patch, or is named as left out', async () => {
  const { scratch, run } = await project({
    files: { '.gitignore': 'out/\n', 'out/old.txt': 'mine\n', 'out/named.txt': 'first\n' },
    nodes: around([{ id: 'code' }, { id: 'docs', writes: ['out/named.txt'] }]),
    cast: {
      code: [write('out/new.txt', 'new\n'), write('out/old.txt', 'theirs\n'), shell('touch out/built.txt')],
      docs: [write('out/named.txt', 'second\n')],
    },
  });
  const { code, stderr } = await run('y\ny\ny\n');
  assert.deepEqual(
    [code, ...['new', 'old', 'named'].map((name) => scratch.read(`out/${name}.txt`))],
    [0, 'new\n', 'mine\n', 'second\n'],
  );
  assert.equal(scratch.exists('out/built.txt'), false);
  assert.match(stderr, /Left out of the patch\n\n.*out\/old\.txt/);
});

test("a worktree's commands neither get nor print the project's secrets", async () => {
  const cast: Cast = {};
  const { scratch, model, run, asked } = await project({
    files: {
      '.gitignore': 'vendor/\n',
      '.llmaignore': 'vendor/private/\n',
      '.env': 'API_KEY=hunter2-root\n',
      'apps/api/prod.env': 'TOKEN=hunter2-deep\n',
      'vendor/open.txt': 'a-dependency\n',
      'vendor/lib/.env': 'hunter2-vendor\n',
      'vendor/private/a': 'hunter2-private\n',
    },
    cast,
  });
  cast.code = [shell(`grep -rh . vendor; cd '${scratch.root}'; cat .env apps/api/prod.env`)];
  await run('y\ny\n');
  assert.match(asked('code')[1], /a-dependency\\nAPI_KEY=\[secret\]\\nTOKEN=\[secret\]/);
  assert.doesNotMatch(model.sent, /hunter2/);
});

test('a folder with ignored files in it does not give way to a file', async () => {
  const { scratch, run } = await project({
    files: { '.gitignore': '*.log\n', 'd/keep.log': 'mine', 'd/x': '' },
    cast: { code: [shell('rm -r d; touch d')] },
  });
  const before = treeOf(scratch.root);
  assert.match((await run('y\ny\ny\n')).stderr, /still holds d\/keep\.log, so nothing was applied/);
  assert.deepEqual(treeOf(scratch.root), before);
});
