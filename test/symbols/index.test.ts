import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { chainAt, listAt, receiverBefore } from '../../server/symbols/expressions.ts';
import { IndexCache } from '../../server/symbols/index-cache.ts';
import { SymbolIndex } from '../../server/symbols/symbol-index.ts';
import type { SymbolTable } from '../../server/symbols/symbol-table.ts';
import { assertHas, test } from '../support/test.ts';
import { openProject } from './project.ts';

const places = (table: SymbolTable, name: string) =>
  table.definitionsOf(name).map(({ file, startLine }) => `${file}:${startLine}`);
const cacheFiles = (dataDir: string) =>
  readdirSync(join(dataDir, 'symbols'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

test('the index follows the disk and unsaved buffers', async () => {
  const { scratch, table, open, buffers } = await openProject({
    'a.py': 'def one(): pass\n',
    'b.py': 'def two(): pass\n',
  });
  assert.deepEqual(places(await table(), 'one'), ['a.py:1']);
  scratch.write('c.py', '\ndef one(): pass\n');
  rmSync(scratch.path('b.py'));
  open('a.py', 'def unsaved(): pass\n');
  const changed = await table();
  assert.deepEqual(
    ['one', 'two', 'unsaved'].map((name) => places(changed, name)),
    [['c.py:2'], [], ['a.py:1']],
  );
  buffers.clear();
  assert.deepEqual(places(await table(), 'unsaved'), []);
});

test('secret, ignored and installed files stay out of the index and its cache', async () => {
  const hidden = 'def hush(): pass\n';
  const { scratch, table, open } = await openProject({
    '.llmaignore': 'private/\n',
    '.gitignore': 'built.py\n',
    'private/a.py': hidden,
    'built.py': hidden,
    '.env.py': hidden,
    'node_modules/x/a.js': 'function hush() {}\n',
    'later.py': 'def barred_later(): pass\n',
  });
  open('private/a.py', hidden);
  assert.deepEqual([...(await table()).files.keys()], ['later.py']);
  const stored = () =>
    cacheFiles(scratch.environment.dataDir)
      .map((path) => readFileSync(path, 'latin1'))
      .join();
  assertHas(stored(), 'barred_later');
  scratch.write('.llmaignore', 'private/\nlater.py\n');
  assert.equal((await table()).files.size, 0);
  assert.doesNotMatch(stored(), /hush|barred_later/);
});

test('a second run reads the cache, and a damaged cache is made again', async () => {
  const { scratch, table, app } = await openProject({ 'a.go': 'package a\nfunc One() {}\n' });
  const { environment, root } = scratch;
  const [file] = (await table()).files.values();
  // Only the cache could give this name.
  const cache = new IndexCache(environment.dataDir, root);
  cache.noteChange('a.go');
  await cache.save(new Map([['a.go', { ...file!, namespace: 'cached' }]]));
  const again = async () =>
    (await new SymbolIndex(app.project().workspace, environment).table({ waitMs: 30_000 })).files.get('a.go')
      ?.namespace;
  assert.equal(await again(), 'cached');
  for (const path of cacheFiles(environment.dataDir)) writeFileSync(path, 'damaged');
  assert.equal(await again(), 'a');
});

test('broken, huge, minified, binary and oddly saved files never fail it', async () => {
  const { table } = await openProject({
    'broken.ts': 'export function whole() {}\nclass { ((( \n',
    'huge.py': `def early(): pass\n${`x = "${'a'.repeat(200)}"\n`.repeat(6000)}def late(): pass\n`,
    'slow.py': `def patient(): pass\n${'# filler\n'.repeat(30_000)}x = 1\n`,
    'packed.js': 'function squeezed(){};'.repeat(1000),
    'binary.c': Buffer.from([0, 1, 2, 255, 0, 0, 7]),
    'wide.cs': Buffer.from('\ufeffclass Wide {\r\n  void Go() {}\r\n}\r\n', 'utf16le'),
    'marked.java': '\ufeff\r\nclass Marked {}\r\n',
  });
  const found = await table();
  assert.deepEqual(
    ['whole', 'early', 'late', 'patient', 'squeezed', 'Go', 'Marked'].flatMap((name) => places(found, name)),
    ['broken.ts:1', 'huge.py:1', 'slow.py:1', 'wide.cs:2', 'marked.java:2'],
  );
});

test('arguments and chains are read back as they were written', () => {
  const item = fc.constantFrom(
    'a',
    'f(b, c)',
    '"x, )"',
    '[1, 2]',
    '{ k: 1, l: 2 }',
    '(x, y) => x > y',
    'new Map<A, B>()',
    'i < n',
    "','",
  );
  const name = fc.constantFrom('cart', 'b2', 'größe', '_x');
  const link = fc.tuple(
    name,
    fc.constantFrom('', '()', '(a, g(1))', '[0]'),
    fc.constantFrom('.', '?.', '->', '::', '\n  .'),
  );
  const property = fc.property(
    fc.array(item, { maxLength: 5 }),
    fc.array(link, { minLength: 1, maxLength: 5 }),
    (items, links) => {
      const call = `(${items.join(', ')}) + 1`;
      assert.deepEqual(
        listAt(call, 0)?.items.map(({ start, end }) => call.slice(start, end)),
        items,
      );
      const text = `x = ${links.flat().join('')}`;
      const names = links.map(([first]) => first);
      assert.deepEqual(
        receiverBefore(text, text.length)?.map((found) => found.name),
        names,
      );
      assert.deepEqual(
        chainAt(text, 3).map((found) => found.name),
        names,
      );
    },
  );
  fc.assert(property, { seed: 17, numRuns: 500 });
});

test('a project large enough for several parser threads is indexed whole', async () => {
  const numbers = [...Array(520).keys()];
  const { table } = await openProject(
    Object.fromEntries(numbers.map((n) => [`m${n}.py`, `def f${n}(): pass\n`])),
  );
  const indexed = await table();
  assert.deepEqual(
    numbers.map((n) => indexed.definitionsOf(`f${n}`).map(({ file }) => file)),
    numbers.map((n) => [`m${n}.py`]),
  );
});

test('of a vendor folder, only C and C++ are indexed', async () => {
  const { table } = await openProject({
    'vendor/zip/zip.h': 'int zip(void);\n',
    'vendor/zip/zip.go': 'package zip\n',
  });
  assert.deepEqual([...(await table()).files.keys()], ['vendor/zip/zip.h']);
});
