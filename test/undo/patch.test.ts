// A workflow's patch that is killed half-way.
import assert from 'node:assert/strict';
import { until, test } from '../support/test.ts';
import { tree } from '../support/tree.ts';
import { project, shell } from '../workflow/team.ts';
import { hasSandbox } from '../support/steps.ts';

const names = Array.from({ length: 200 }, (_, n) => `f${100 + n}`);

for (const way of hasSandbox ? ['undo', 'apply'] : []) {
  test(
    `after a kill during a patch, ${way} makes the project whole`,
    async () => {
      const { scratch, kept } = await project({
        inGit: false,
        files: Object.fromEntries(names.map((name) => [name, 'old\n'])),
        cast: { code: [shell('sed -i s/old/new/ f*')] },
      });
      const before = tree(scratch.root);
      const { child, exited } = scratch.spawn(['run', '--yes', '--task', 'Do the task']);
      for (const stream of [child.stdout, child.stderr]) stream.resume();
      await until(
        'the first file',
        () => names.slice(0, 5).some((name) => scratch.read(name) === 'new\n'),
        55_000,
      );
      child.kill('SIGKILL');
      await exited;
      if (way === 'apply') {
        const { code, stderr } = await scratch.llma(['runs', 'apply', (await kept())[0].runId, '--yes']);
        assert.equal(code, 0, stderr);
        assert.deepEqual(
          tree(scratch.root),
          before.map(([name, mode, text]) => [name, mode, text === 'old\n' ? 'new\n' : text]),
        );
      }
      assert.equal((await scratch.llma(['undo'])).code, 0);
      assert.deepEqual(tree(scratch.root), before);
    },
    { timeoutMs: 240_000 },
  );
}
