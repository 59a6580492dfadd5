import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { startEditor } from '../support/fake-editor.ts';
import type { Files } from '../support/scratch.ts';
import { assertHas, assertLacks, separately, test, until } from '../support/test.ts';
import { PAID, suggestion } from './asking.ts';

/** What `llma complete` quotes from elsewhere for the first of `files`. */
function quoted(files: Files, settings = {}) {
  return separately(async () => {
    const { scratch, model } = await startEditor({ files, settings, replies: ['1'] });
    await scratch.llma(['complete', `${Object.keys(files)[0]}:1:1`]);
    const extra: { filename: string; text: string }[] = model.requests[0].body.input_extra.slice(0, -1);
    return extra.map(({ filename, text }) => `${filename}\n${text}`).join('');
  });
}

const IMPORTS: [Files, string][] = [
  [
    {
      'a.ts': "import { open, TEXTS } from './shop.ts';\n",
      'shop.ts': `interface Shop {\n  close(): void;\n}\nexport function open(): Shop {\n}\nexport const TEXTS = {\n  greeting: '${'Hello. '.repeat(9)}',\n};\n`,
    },
    'shop.ts\ninterface Shop {\n  close(): void\n}\nexport function open(): Shop\nexport const TEXTS {\n  greeting: …\n}\n',
  ],
  [
    {
      'src/a.ts': "import { type Cart, total } from './lib/index.js';\n",
      'src/lib/index.ts': "export * from './cart.ts';\n",
      'src/lib/cart.ts':
        'export interface Cart {\r\n  items: Item[];\r\n}\r\nexport function total(\r\n  cart: Cart,\r\n): number {\r\n  return 0;\r\n}\r\nexport const unused = 1;\r\n',
    },
    'src/lib/cart.ts\nexport interface Cart {\n  items: Item[]\n}\nexport function total(cart: Cart): number\n',
  ],
  [
    {
      'app/a.py': 'from .shop import Cart\n',
      'app/shop.py':
        'class Cart:\n    def __init__(self):\n        self.items = []\n    def _hidden(self):\n        pass\n    def total(self):\n        return 0\n',
    },
    'app/shop.py\nclass Cart:\n  def __init__(self)\n  self.items = []\n  def _hidden(self)\n  def total(self)\n',
  ],
  [
    { 'src/main.rs': 'use crate::shop::total;\n', 'src/shop.rs': 'pub fn total(n: u8) -> u8 {\n    n\n}\n' },
    'src/shop.rs\npub fn total(n: u8) -> u8\n',
  ],
  [{ 'a.c': '#include "shop.h"\n', 'shop.h': 'int total(int n);\n' }, 'shop.h\nint total(int n)\n'],
  [
    { 'init.lua': "require('shop')\n", 'lua/shop.lua': 'function M.total(n)\n  return n\nend\n' },
    'lua/shop.lua\nfunction M.total(n)\n',
  ],
  [
    {
      'src/app/A.java': 'package app;\nimport shop.Cart;\n',
      'src/shop/Cart.java':
        'public class Cart {\n  private int n;\n  public int total() {\n    return n;\n  }\n}\n',
    },
    'src/shop/Cart.java\npublic class Cart {\n  public int total()\n}\n',
  ],
  [
    {
      'api/cmd/main.go':
        'package main\n\nimport (\n\t"fmt"\n\tc "example.com/shop/cart"\n\t"example.com/shopping"\n)\n',
      'api/go.mod': 'module example.com/shop\n',
      'api/cmd/flags.go': 'package main\n\nfunc parse(args []string) error {\n\treturn nil\n}\n',
      'api/cmd/flags_test.go': 'package main\n\nfunc TestParse() {\n}\n',
      'api/cart/cart.go':
        'package cart\n\ntype Cart struct {\n\tItems []int\n}\n\nfunc (c *Cart) Total() int {\n\treturn 0\n}\n\nfunc round() {\n}\n',
      'api/ping/ping.go': 'package ping\n\nfunc Ping() {\n}\n',
    },
    'api/cart/cart.go\ntype Cart struct {\n  Items []int\n  func (c *Cart) Total() int\n}\napi/cmd/flags.go\nfunc parse(args []string) error\n',
  ],
  [{ 'a.rb': "require_relative 'shop'\n", 'shop.rb': 'def total(n)\n  n\nend\n' }, 'shop.rb\ndef total(n)\n'],
];

test('imported declarations are quoted without their bodies, in each language', async () => {
  for (const [files, expected] of IMPORTS) assert.equal(await quoted(files), expected);
  assert.equal(await quoted(IMPORTS[0][0], { autocomplete: { otherFiles: false } }), '');
});

test('an open file and a recent edit are quoted, from the buffer', async () => {
  const { editor, model } = await startEditor({ files: { 'open.py': 'on_disk = 1\n' } });
  model.fallback = '1';
  editor.open('open.py', 'unsaved = 1\n');
  editor.open('unrelated.go', 'package unrelated\n');
  editor.open('style.css', `${'a {}\n'.repeat(500)}‸`).type('.just-typed {}');
  const buffer = editor.open('a.py', 'x = ‸');
  await until('the quotes', async () => {
    buffer.type('z');
    await suggestion(editor, buffer);
    return model.sent.includes('unsaved = 1') && model.sent.includes('.just-typed');
  });
  assert.doesNotMatch(model.sent, /on_disk|unrelated/);
});

test('secret and ignored files are neither completed nor quoted', async () => {
  const files = {
    '.llmaignore': 'private/\n',
    '.gitignore': '*_local.py\n!shared_local.py\n',
    'conf/.gitignore': 'keys.py\n',
    '.env': 'KEY = "hush"\n',
    'private/keys.py': 'KEY = "hush"\n',
    'settings_local.py': 'KEY = "hush"\n',
    'conf/keys.py': 'KEY = "hush"\n',
    'shared_local.py': 'SHARED = 1\n',
  };
  const { editor, model, scratch } = await startEditor({ files });
  model.fallback = '1';
  symlinkSync(scratch.path('.env'), scratch.path('link.py'));
  for (const name of ['.env', 'private/keys.py', 'link.py', 'git:/project/.env?ref=HEAD']) {
    const secret = editor.open(name, 'KEY = "hush"\n‸');
    secret.type('OTHER = "hush"');
    assert.ok(!(await suggestion(editor, secret)), name);
  }
  assert.equal(model.requests.length, 0);
  editor.open('settings_local.py', '‸').type('OTHER = "hush"');
  const modules = ['private.keys', 'link', 'settings_local', 'conf.keys', 'shared_local'];
  const buffer = editor.open('a.py', `${modules.map((name) => `import ${name}\n`).join('')}x = ‸`);
  await until('the quotes', async () => {
    buffer.type('z');
    await suggestion(editor, buffer);
    return model.sent.includes('SHARED');
  });
  await editor.request('llma/nextEdit', { textDocument: { uri: buffer.uri }, position: buffer.position });
  assertHas(model.sent, 'Recent edits');
  assertLacks(model.sent, 'hush');
});

test('each prompt extends the one before while typing down a file', async () => {
  const { editor, model } = await startEditor({ settings: { autocomplete: { api: 'chat' } } });
  model.fallback = 'go()';
  const buffer = editor.open('a.py', `${'earlier = compute(1)\n'.repeat(400)}x = ‸\nlater()\n`);
  for (let line = 0; line < 20; line++) {
    buffer.type(`${line}\nvalue${line} = `);
    await suggestion(editor, buffer);
  }
  const prompts = model.requests.map(({ body }) => body.messages.at(-1).content.replace('<CURSOR>', ''));
  assert.equal(prompts.length, 20);
  assert.ok(prompts.slice(1).every((prompt, index) => prompt.startsWith(prompts[index])));
});

test("a local server's cache is warmed on arriving in a file, and a paid one's is not", async () => {
  const arrive = async (provider: object) => {
    const { editor, model } = await startEditor({ provider: { kind: 'llama.cpp', ...provider } });
    model.fallback = '1';
    await suggestion(editor, editor.open('a.py', 'x = ‸'));
    editor.open('b.py', 'y = 2\n');
    return () => model.requests.filter(({ body }) => body.n_predict === 1);
  };
  const paid = await arrive(PAID);
  const local = await arrive({});
  const [warming] = await until('the warm-up', () => local().length > 0 && local()).then(
    (found) => found || [],
  );
  assert.equal(warming.body.input_extra.at(-1).filename, 'b.py');
  assert.deepEqual(paid(), []);
});
