// What the sandbox shows of package caches and toolchains. test/toolchains runs Go, Cargo and Maven on them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { dirname, join } from 'node:path';
import { lendingGoBuildCache } from '../../server/process/sandbox/go-build-cache.ts';
import { packageCaches } from '../../server/process/sandbox/package-caches.ts';
import { Scratch } from '../support/scratch.ts';
import { needing, test } from '../support/test.ts';
import { has, sandboxed, writeAll } from './sandboxed.ts';

test("of Cargo's settings, only the sources are given", () => {
  const scratch = new Scratch();
  const path = join(scratch.home, '.cargo', 'config.toml');
  const mirror = '[source.mirror]\nregistry = "sparse+https://example.com/"';
  const cases: [string, string | undefined][] = [
    [mirror, mirror],
    [`${mirror} # hunter2`, mirror],
    [`${mirror}\n[target.a]\nrunner = "sshpass -p hunter2"`, mirror],
    ['[registries.work]\nindex = "a"\ntoken = "hunter2"', '[registries.work]\nindex = "a"'],
    [mirror.replace('//', '//me:hunter2@'), undefined],
    [mirror.replace('com/', 'com/?key=hunter2'), undefined],
    ['[env]\nKEY = "hunter2"', undefined],
    ['not TOML', undefined],
  ];
  for (const [text, expected] of cases) {
    writeAll(dirname(path), { 'config.toml': text });
    const { readable, credentials, standIns } = packageCaches(scratch.environment)[1];
    assert.equal(credentials?.includes(path), !readable.includes(path), text);
    assert.equal(readable.includes(path) ? text : standIns?.[0]?.text.trim(), expected, text);
  }
});

test("of Go's flags, only known ones are given", () => {
  const GOFLAGS = "-mod=vendor -ldflags=-X=main.key=hunter2 '-gcflags=a -tags=hunter2 b' -tags=a,b -race";
  const [go] = packageCaches({ home: new Scratch().home, variables: { GOFLAGS } });
  assert.equal(go.variables.GOFLAGS, '-mod=vendor -tags=a,b -race');
});

needing('a POSIX system', process.platform !== 'win32', () =>
  test("Go's build cache gives a whole entry for its key, and nothing else", async () => {
    const { home } = new Scratch();
    const [whole, cut, astray, output] = ['a', 'b', 'c', 'd'].map((digit) => digit.repeat(64));
    const entry = (key: string, to: string, size: number) => ({
      [`cache/${key.slice(0, 2)}/${key}-a`]: `v1 ${key} ${to}      ${size}   1\n`,
    });
    writeAll(home, {
      ...entry(whole, output, 5),
      ...entry(cut, output, 6),
      ...entry(astray, '../private', 7),
      [`cache/dd/${output}-d`]: 'built',
      'private-d': 'hunter2',
    });
    const socketPath = await lendingGoBuildCache(join(home, 'cache'), home, async (loan) => {
      const ask = async (key: string) => {
        const [reply] = await once(get({ socketPath: loan!.socket, path: `/${key}` }), 'response');
        return [reply.statusCode, Buffer.concat(await reply.toArray()).toString()];
      };
      assert.deepEqual(await ask(whole), [200, 'built']);
      for (const key of [cut, astray, output, '', 'aa', '../private'])
        assert.deepEqual(await ask(key), [404, ''], key);
      return loan!.socket;
    });
    assert.ok(!existsSync(dirname(socketPath)));
  }),
);

needing('the sandbox and npm', has('npm'), () =>
  test("npm test uses the project's packages, and not the user's token", async () => {
    const scratch = new Scratch({
      'package.json': { scripts: { test: 'node -p "require(\'one\')"' } },
      'node_modules/one/index.js': "module.exports = 'loaded'",
    });
    writeAll(scratch.home, { '.npmrc': '//example.com/:_authToken=hunter2' });
    const [tested] = await sandboxed(scratch, 'npm test', `cat ${scratch.home}/.npmrc`);
    assert.match(tested, /\nloaded\nExit code 0\.$/);
  }),
);

needing('the sandbox', has(), () =>
  test('a toolchain in the home folder is visible, unless its variable names the whole home', async () => {
    const scratch = new Scratch();
    writeAll(scratch.home, { 'rust/a': 'rust\n', 'sdk/pkg/tool/b': 'go\n', private: 'hunter2' });
    mkdirSync(join(scratch.home, 'sdk', 'bin'));
    writeFileSync(join(scratch.home, 'sdk', 'bin', 'go'), '', { mode: 0o755 });
    Object.assign(scratch.env, {
      PATH: `${scratch.home}/sdk/bin:${scratch.env.PATH}`,
      RUSTUP_HOME: join(scratch.home, 'rust'),
      JAVA_HOME: scratch.home,
      GOMODCACHE: scratch.home,
    });
    const [text] = await sandboxed(
      scratch,
      `cd ${scratch.home}; cat rust/a sdk/pkg/tool/b private 2>/dev/null`,
    );
    assert.match(text, /^rust\ngo\nExit code 1/);
  }),
);

needing('the sandbox', has(), () =>
  test("a toolchain's folder shows neither Cargo's secrets nor other Go projects", async () => {
    const scratch = new Scratch();
    const files = {
      'rust/a': 'rust\n',
      'rust/credentials.toml': 'hunter2',
      'rust/config.toml': '# hunter2\n',
      'go/pkg/tool/b': 'tool\n',
      'go/src/fmt/c': 'fmt\n',
      'go/src/other/d': 'hunter2',
    };
    writeAll(scratch.home, files);
    mkdirSync(join(scratch.home, 'go', 'bin'));
    writeFileSync(join(scratch.home, 'go', 'bin', 'go'), '', { mode: 0o755 });
    Object.assign(scratch.env, {
      PATH: `${scratch.home}/go/bin:${scratch.env.PATH}`,
      RUSTUP_HOME: join(scratch.home, 'rust'),
      CARGO_HOME: join(scratch.home, 'rust'),
    });
    const [text] = await sandboxed(
      scratch,
      `cd ${scratch.home}; cat ${Object.keys(files).join(' ')} 2>/dev/null`,
    );
    assert.match(text, /^rust\ntool\nfmt\nExit code 1/);
  }),
);
