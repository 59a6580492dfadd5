import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { predictionEndpointFile, predictionUrl } from '../../server/config/prediction-endpoint.ts';
import { zedFolders } from '../../server/setup/editors/zed/folders.ts';
import { zed } from '../../server/setup/editors/zed/index.ts';
import { withLlma, withoutLlma } from '../../server/setup/editors/zed/settings-file.ts';
import { LAUNCHER, REPOSITORY, Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';

const OWN = `// Mine
{
  "theme": "One Dark", // dark
  "edit_predictions": { "provider": "copilot", "mode": "subtle" },
  /* servers */
  "lsp": {
    "llma": { "settings": { "debug": true } }
  }
}
`;
const CARGO = `#!/bin/sh
PATH=/usr/bin:/bin
test -f src/lib.rs && mkdir -p target/wasm32-wasip2/release && echo "$@" > target/wasm32-wasip2/release/llma_zed.wasm`;

/** The real build is in test/zed. */
function machine(settings: string | undefined, cargo?: string) {
  const scratch = new Scratch();
  const folders = zedFolders(scratch.environment);
  scratch.env.PATH = scratch.root;
  if (cargo) writeFileSync(scratch.path('cargo'), cargo, { mode: 0o755 });
  if (settings !== undefined) {
    mkdirSync(dirname(folders.settings), { recursive: true });
    writeFileSync(folders.settings, settings);
  }
  return {
    scratch,
    ...folders,
    text: () => readFileSync(folders.settings, 'utf8'),
    setUp: (...flags: string[]) => scratch.llma(['setup', 'zed', '--yes', ...flags]),
    state: (): Promise<any> =>
      zed.inspect({ environment: scratch.environment, signal: new AbortController().signal }),
  };
}

test('all three routes are written, with a backup; again changes nothing; removal restores the rest', async () => {
  const { scratch, settings, extension, text, setUp, state } = machine(OWN, CARGO);
  assert.equal((await state()).kind, 'not-installed');
  assert.equal((await setUp()).code, 0);
  const written = parse(text());
  assert.deepEqual(written.lsp.llma, {
    settings: { debug: true },
    binary: { path: process.execPath, arguments: [LAUNCHER, '--stdio'] },
  });
  assert.deepEqual(written.agent_servers.llma, {
    type: 'custom',
    command: process.execPath,
    args: [LAUNCHER, 'acp'],
  });
  const endpoint = predictionEndpointFile(scratch.environment);
  assert.equal(written.edit_predictions.open_ai_compatible_api.api_url, predictionUrl(endpoint.read()!));
  assert.equal(readFileSync(`${settings}.llma-backup`, 'utf8'), OWN);
  assert.match(readFileSync(join(extension, 'extension.wasm'), 'utf8'), /--locked --target wasm32-wasip2/);
  assert.equal((await state()).kind, 'installed');
  assert.match((await setUp()).stderr, /Nothing to change/);
  rmSync(join(extension, 'extension.wasm'));
  assert.match((await state()).cause, /extension is missing/);
  await setUp('--remove');
  assert.deepEqual(parse(text()), parse(OWN));
  assert.match(text(), /Mine[\s\S]*dark[\s\S]*servers/);
  assert.deepEqual([existsSync(extension), endpoint.read()], [false, undefined]);
});

test('edit predictions are a question of their own, and without Rust the way is told', async () => {
  const { scratch, text, state } = machine(undefined);
  assert.equal((await state()).kind, 'no-editor');
  const { stderr } = await scratch.llma(['setup', 'zed'], 'n\ny\n');
  assert.deepEqual(Object.keys(parse(text())), ['lsp', 'agent_servers']);
  assert.equal(predictionEndpointFile(scratch.environment).read(), undefined);
  const folder = /cargo is not on PATH[\s\S]*install dev extension" in Zed and choose (.*)/.exec(stderr)![1];
  assert.ok(existsSync(join(folder, 'extension.toml')));
});

test('a source of predictions that the user has gone over to is asked about, and restored', async () => {
  const { scratch, settings, text, setUp, state } = machine(OWN, CARGO);
  await setUp();
  const switched = text().replace('"provider": "open_ai_compatible_api"', '"provider": "zed"');
  writeFileSync(settings, switched);
  assert.match((await scratch.llma(['setup', 'zed'], 'n\n')).stderr, /source of edit predictions/);
  assert.deepEqual([text(), (await state()).kind], [switched, 'installed']);
  await setUp();
  await setUp('--remove');
  assert.deepEqual(parse(text()).edit_predictions, { provider: 'zed', mode: 'subtle' });
});

test('a failed build shows its output, and damaged settings are left alone', async () => {
  assert.match(
    (await machine('{}', '#!/bin/sh\necho no linker; exit 1').setUp()).stderr,
    /failed:\nno linker/,
  );
  for (const [damaged, cause] of [
    ['{ "a": 1 "b": 2 }', /settings\.json:1: not valid JSON/],
    ['[]', /must hold a JSON object/],
    ['{ "lsp": [] }', /"lsp" must be an object/],
  ] as const) {
    const { setUp, text } = machine(damaged);
    const { code, stderr } = await setUp();
    assert.deepEqual([code, text()], [1, damaged]);
    assert.match(stderr, cause);
  }
});

test('every comment outlives adding and removing, wherever it stands', () => {
  const { environment } = new Scratch();
  const endpoint = { port: 20_000, secret: 'a-secret-of-the-test' };
  const read = (text: string) => parse(text, [], { allowTrailingComma: true }) ?? {};
  for (const text of [
    '',
    '// c1\n',
    '{\n  // c1\n}\n',
    '{\n  "a": 1 // c1\n}\n',
    '{\n  "a": 1, // c1\n  // c2\n}\n// c3\n',
    '{\n\t"lsp": {\n\t\t// c1\n\t\t"x": {}, // c2\n\t},\n}',
    '{ /* c1 */ "agent_servers": { "x": {} /* c2 */ } }',
  ]) {
    const added = withLlma(text, 'f', environment, endpoint);
    const removed = withoutLlma(added, 'f', endpoint);
    assert.equal(read(added).agent_servers.llma.type, 'custom');
    assert.deepEqual(read(removed), read(text));
    for (const result of [added, removed])
      assert.deepEqual(result.match(/\bc\d\b/g), text.match(/\bc\d\b/g), result);
  }
  const annotated = withLlma('{}', 'f', environment, endpoint).replace(
    '"agent_servers"',
    '"b": 1, // c1\n// c2\n"agent_servers"',
  );
  assert.match(withoutLlma(annotated, 'f', endpoint), /c1[\s\S]*c2/);
});

test("the extension's manifest agrees with its crate, and covers llma's pages", () => {
  const [manifest, crate]: any[] = ['extension.toml', 'Cargo.toml'].map((name) =>
    parseToml(readFileSync(join(REPOSITORY, 'clients/zed', name), 'utf8')),
  );
  assert.equal(manifest.version, crate.package.version);
  assert.ok(manifest.lib.version.startsWith(`${crate.dependencies.zed_extension_api}.`));
  assert.ok(manifest.language_servers.llma.languages.includes('Markdown'));
});
