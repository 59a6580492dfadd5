// Real compilers and package managers in the sandbox, with made-up packages that were downloaded beforehand.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { has, sandboxed, writeAll } from '../agent/sandboxed.ts';
import { Scratch } from '../support/scratch.ts';
import { assertLacks, needing, onCleanup, test } from '../support/test.ts';

const SLOW = { timeoutMs: 480_000 };

function outside(scratch: Scratch, command: string) {
  return promisify(execFile)('/bin/sh', ['-ec', command], { cwd: scratch.root, env: scratch.env });
}

function sizesIn(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return names.map((name) => [name, statSync(join(folder, name)).size]);
}

function assertPassed(text: string) {
  assert.ok(text.endsWith('Exit code 0.'), text);
}

needing('the sandbox and go', has('go', 'git'), () =>
  test(
    "go test uses the user's modules and builds, and can neither change nor list them",
    async () => {
      const scratch = new Scratch({
        'go.mod': 'module example.com/app\n\ngo 1.21\n',
        'app_test.go':
          'package app\n\nimport (\n"testing"\n"example.com/one"\n)\n\nfunc TestOne(t *testing.T) { if one.One != 1 { t.Fail() } }\n',
      });
      const versions = join(scratch.base, 'proxy', 'example.com', 'one', '@v');
      const [modules, builds] = [join(scratch.home, 'my modules'), join(scratch.home, 'cache', 'go-build')];
      writeAll(join(scratch.base, 'one'), {
        'go.mod': 'module example.com/one\n',
        'one.go': 'package one\n\nconst One = 1\n',
      });
      writeAll(versions, { 'v1.0.0.mod': 'module example.com/one\n', 'v1.0.0.info': '{"Version":"v1.0.0"}' });
      writeAll(scratch.home, { '.netrc': 'hunter2' });
      await outside(
        scratch,
        `(cd ../one; git init -q; git add .; git archive --prefix=example.com/one@v1.0.0/ -o ${versions}/v1.0.0.zip $(git write-tree))
        go env -w "GOMODCACHE=${modules}" GOPROXY=file://${scratch.base}/proxy GOSUMDB=off GOPRIVATE=hunter2 GOFLAGS=-modcacherw
        go get example.com/one@v1.0.0
        go test ./...`,
      );
      const before = [sizesIn(modules), sizesIn(builds)];
      scratch.write('app.go', 'package app\n\nvar Changed = 1\n');
      const [tested, compiled, again, probed, built] = await sandboxed(
        scratch,
        'go test -x ./... 2>log',
        "grep -o '/compile .* -p [^ ]*' log | sed 's/.* //' | sort -u",
        "go test -x ./... 2>&1 | grep -c '/compile '",
        `go env; cat ${scratch.home}/.netrc ${scratch.home}/config/go/env; touch "${modules}/new"; ls ${builds}`,
        `mkdir cmd; echo 'package main; func main() {}' > cmd/main.go; go list -f '{{.Stale}}' ./cmd`,
      );
      assertPassed(tested);
      assertPassed(built);
      assert.equal(again.split('\n')[0], '0');
      // An older Go cannot borrow builds, and compiles the standard library too.
      const minor = Number(/go1\.(\d+)/.exec((await outside(scratch, 'go version')).stdout)?.[1]);
      if (minor >= 24) assert.equal(compiled, 'example.com/app\nmain\nExit code 0.');
      else assert.match(compiled, /^example\.com\/app$/m);
      assert.match(probed, /go-build'?: No such file/);
      assert.deepEqual([sizesIn(modules), sizesIn(builds)], before);
    },
    SLOW,
  ),
);

needing('the sandbox and cargo', has('cargo', 'rustc', 'cc'), () =>
  test(
    'cargo test uses crates that came from a mirror, and builds none again',
    async () => {
      const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
      const scratch = new Scratch({
        'Cargo.toml': `${manifest('app')}[dependencies]\none = "1"\n`,
        'src/lib.rs': '#[test]\nfn is_one() { assert_eq!(one::ONE, 1); }\n',
      });
      const sysroot = execFileSync('rustc', ['--print', 'sysroot'], { encoding: 'utf8' }).trim();
      scratch.env.PATH = `${sysroot}/bin:${scratch.env.PATH}`;
      writeAll(join(scratch.base, 'one-1.0.0'), {
        'Cargo.toml': manifest('one'),
        'src/lib.rs': 'pub const ONE: u8 = 1;',
      });
      await outside(scratch, 'cd ..; tar czf one.crate one-1.0.0');
      const crate = readFileSync(join(scratch.base, 'one.crate'));
      const cksum = createHash('sha256').update(crate).digest('hex');
      const mirror = createServer(({ url, headers }, response) => {
        if (url === '/config.json') response.end(JSON.stringify({ dl: `http://${headers.host}/crates` }));
        else if (url!.startsWith('/crates')) response.end(crate);
        else
          response
            .setHeader('etag', '1')
            .end(JSON.stringify({ name: 'one', vers: '1.0.0', deps: [], features: {}, cksum }));
      }).listen(0, '127.0.0.1');
      onCleanup(() => mirror.close());
      await once(mirror, 'listening');
      const cargoHome = join(scratch.home, '.cargo');
      writeAll(cargoHome, {
        'config.toml': `# hunter2\n[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+http://127.0.0.1:${(mirror.address() as AddressInfo).port}/"\n`,
        'credentials.toml': '[registry]\ntoken = "hunter2"\n',
      });
      await outside(scratch, 'cargo test --lib');
      const before = sizesIn(cargoHome);
      const [tested] = await sandboxed(
        scratch,
        'touch src/lib.rs; cargo test --lib',
        `cd ${cargoHome}; cat credentials.toml config.toml; touch new registry/new; echo >>config.toml`,
      );
      assertPassed(tested);
      assertLacks(tested, 'Compiling one');
      assert.deepEqual(sizesIn(cargoHome), before);
    },
    SLOW,
  ),
);

needing('the sandbox and mvn', has('mvn'), () =>
  test(
    'Maven uses what came from a mirror, without the settings that name it',
    async () => {
      const parent = '<groupId>example</groupId><artifactId>parent</artifactId><version>1</version>';
      const pom = (body: string) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
      const scratch = new Scratch({
        'pom.xml': pom(`<parent>${parent}<relativePath/></parent><artifactId>app</artifactId>`),
      });
      writeAll(scratch.base, {
        'mirror/example/parent/1/parent-1.pom': pom(`${parent}<packaging>pom</packaging>`),
      });
      writeAll(scratch.home, {
        '.m2/settings.xml': `<settings>
          <!-- <localRepository>/path/to/local/repo</localRepository> -->
          <localRepository>\${user.home}/jars</localRepository>
          <servers><server><id>other</id><password>hunter2</password></server></servers>
          <mirrors><mirror><id>work</id><mirrorOf>*</mirrorOf><url>file://${scratch.base}/mirror</url></mirror></mirrors>
        </settings>`,
      });
      await outside(scratch, `MAVEN_OPTS=-Duser.home=${scratch.home} mvn -B validate`);
      const before = sizesIn(join(scratch.home, 'jars'));
      const [validated] = await sandboxed(
        scratch,
        'mvn -B validate',
        `cd ${scratch.home}; cat .m2/settings.xml; touch jars/new`,
      );
      assertPassed(validated);
      assert.deepEqual(sizesIn(join(scratch.home, 'jars')), before);
    },
    SLOW,
  ),
);
