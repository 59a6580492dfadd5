// Tests and scripts are not type-checked, and some run only by hand, so a renamed export would break them unseen.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { REPOSITORY } from './support/scratch.ts';
import { test } from './support/test.ts';

test('every import in the tests, scripts and benchmarks names something that is exported', async () => {
  const files = ['test', 'scripts', 'bench'].flatMap((folder) =>
    readdirSync(join(REPOSITORY, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.[jt]s$/.test(name) && !name.includes('fixtures'))
      .map((name) => join(folder, name)),
  );
  assert.ok(files.includes(join('test', 'zed', 'zed.test.ts')));
  await build({
    absWorkingDir: REPOSITORY,
    stdin: {
      contents: files.map((file) => `import ${JSON.stringify(`./${file}`)};`).join('\n'),
      resolveDir: REPOSITORY,
    },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
    logLevel: 'silent',
  });
});
