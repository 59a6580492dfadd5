import assert from 'node:assert/strict';
import { Inference } from '../../server/symbols/inference.ts';
import { receiverBefore } from '../../server/symbols/expressions.ts';
import { scopeOf } from '../../server/symbols/file-scope.ts';
import type { Files } from '../support/scratch.ts';
import { assertHas, assertLacks, test } from '../support/test.ts';
import { NEVER, openProject } from './project.ts';

const CART = 'export class Cart {\n  total(): number { return 0; }\n}\n';
const PY_CART = 'class Cart:\n    def __init__(self):\n        self.items = []\n    def total(self): pass\n';

/** The first file has the cursor; then the members that may follow there. */
const RECEIVERS: Record<string, [Files, string]> = {
  'a Go package': [
    {
      'a.go': 'package p\nfunc f(cmd *Command) {\n\tcmd.‸x()\n}\n',
      'b.go': 'package p\ntype Command struct {\n\tBase\n\tUse string\n}\ntype Base struct{ ID int }\n',
      'c.go': 'package p\nfunc (c *Command) HasParent() bool { return true }\n',
      'other/b.go': 'package other\ntype Command struct{ Wrong int }\n',
    },
    'Use HasParent ID',
  ],
  'a Go import': [
    {
      'a.go': 'package p\nimport "x.test/m/cart"\nfunc f() {\n\tc, err := cart.Open()\n\tc.‸x()\n}\n',
      'go.mod': 'module x.test/m\n',
      'cart/c.go':
        'package cart\ntype Cart struct{ Items []int }\nfunc Open() (*Cart, error) { return nil, nil }\n',
    },
    'Items',
  ],
  'a tsconfig path': [
    {
      'app/a.ts': "import { Cart } from '#shop/cart';\nconst c = new Cart();\nc.‸x;\n",
      'app/tsconfig.json': '\ufeff{ // base\r\n "extends": "../tsconfig.base", }',
      'tsconfig.base.json': { compilerOptions: { paths: { '#shop/*': ['lib/shop/*'] } } },
      'lib/shop/cart.ts': CART,
    },
    'total',
  ],
  'a workspace package': [
    {
      'apps/a.ts':
        "import { open } from '@acme/shop';\n(async () => { const c = await open();\nc.‸x; })();\n",
      'packages/shop/package.json': { name: '@acme/shop', main: 'dist/index.js' },
      'packages/shop/src/index.ts': "export * from './open.js';\n",
      'packages/shop/src/open.ts':
        "import type { Cart } from './cart';\nexport async function open(): Promise<Cart> {}\n",
      'packages/shop/src/cart.ts': CART,
    },
    'total',
  ],
  'JSDoc without stars': [
    {
      'a.js': "import Cart from './cart.js';\n/**\n@param {Cart} c\n*/\nfunction f(c) { c.‸x; }\n",
      'cart.js': 'export default class Cart {\n\t/**\n\tAdds the prices up.\n\t*/\n\ttotal() {}\n}\n',
    },
    'total',
  ],
  'import a, b': [{ 'a.py': 'import os, shop\nshop.‸x\n', 'shop.py': PY_CART }, 'Cart'],
  'a Python field': [
    {
      'src/app/a.py':
        'from app.shop import Cart\nclass A:\n    def __init__(self, c: Cart):\n        self.held = c\n    def f(self):\n        self.held.‸x\n',
      'src/app/__init__.py': '',
      'src/app/shop.py': PY_CART,
    },
    '__init__ items total',
  ],
  Rust: [
    {
      'src/main.rs': 'use crate::shop::Cart;\nfn f() { let c = Cart::new().unwrap();\n c.‸x(); }\n',
      'src/shop.rs': 'pub struct Cart { pub n: u8 }\nimpl Cart { pub fn new() -> Option<Self> { None } }\n',
    },
    'n new',
  ],
  Java: [
    {
      'p/A.java': 'package p;\nclass A extends B {\n  void f() { held.‸x(); }\n}\n',
      'p/B.java': 'package p;\nimport q.Cart;\nclass B { protected Cart held; }\n',
      'q/Cart.java': 'package q;\npublic class Cart { public int total() { return 0; } }\n',
    },
    'total',
  ],
  'C#': [
    {
      'A.cs': 'using Shop;\nnamespace App;\nclass A { void F(Cart? c) { c.‸X(); } }\n',
      'Cart.cs': 'namespace Shop { public class Cart { public int Total { get; } } }\n',
    },
    'Total',
  ],
  C: [
    {
      'a.c': '#include "all.h"\nvoid f(cart_t *c) { c->‸x; }\n',
      'include/all.h': '#include "cart.h"\n',
      'include/cart.h': 'typedef struct cart_s cart_t;\nstruct cart_s { int total; };\n',
    },
    'total',
  ],
  Ruby: [
    {
      'a.rb': 'def f\n  c = Shop::Cart.new(1)\n  c.‸x\nend\n',
      'lib/cart.rb': 'module Shop\n  class Cart\n    attr_reader :items\n    def total; end\n  end\nend\n',
    },
    'total items',
  ],
  PHP: [
    {
      'a.php': '<?php\nnamespace App;\nuse Shop\\Cart;\nfunction f(Cart $c) { $c->‸x(); }\n',
      'Cart.php': '<?php\nnamespace Shop;\nclass Cart { public function total() {} }\n',
    },
    'total',
  ],
  'a PHP path': [
    {
      'a.php': '<?php\nnamespace App;\nCurl\\Util::‸x();\n',
      'Util.php': '<?php\nnamespace App\\Curl;\nclass Util { public static function run() {} }\n',
    },
    'run',
  ],
  'a Rust crate by its name': [
    {
      'src/bin/a.rs': 'use my_shop::Cart;\nfn f(c: &Cart) { c.‸x(); }\n',
      'Cargo.toml': '[package]\nauthors = ["a"]\nname = "my-shop"\n',
      'src/lib.rs': 'pub struct Cart { pub n: u8 }\n',
    },
    'n',
  ],
  'a C++ class whose declarations macros decorate': [
    {
      'a.cc': '#include "cart.h"\nvoid f(Cart* c) { c->‸x(); }\n',
      'cart.h':
        'class SHOP_EXPORT Cart {\n  Q_OBJECT\n public:\n  SHOP_API int total() const LOCKS_EXCLUDED(mu_);\n  int count_ GUARDED_BY(mu_);\n};\n',
    },
    'total count_',
  ],
  'a C struct after a long macro, with fields from macros': [
    {
      'a.c': '#include "cart.h"\nvoid f(struct cart *c) { c->‸x; }\n',
      'cart.h':
        '#define FIELDS /* shared */ \\\r\n  struct { \\\r\n  int wrong;\r\nstruct cart {\r\n  COMMON_FIELDS\r\n  LIST_ENTRY(cart) link;\r\n  int total;\r\n};\r\n',
    },
    'link total',
  ],
  'a C# using that is relative to the namespace, and an extension method': [
    {
      'A.cs': 'namespace Shop;\nusing Carts;\nclass A { void F(Cart c) { c.‸X(); } }\n',
      'Cart.cs':
        'namespace Shop.Carts;\nclass Cart { public int Total; }\nstatic class More {\n  public static void Empty(this Cart c) {}\n  public static void Trim(this string s) {}\n}\n',
    },
    'Total Empty',
  ],
  "Ruby's conditional methods and aliases": [
    {
      'a.rb': 'c = Cart.new\nc.‸x\n',
      'cart.rb': 'class Cart\n  if FAST\n    def total; end\n  end\n  alias sum total\nend\n',
    },
    'total sum',
  ],
  Kotlin: [
    {
      'a.kt': 'package a\nimport shop.Cart\nfun f(c: Cart) {\n  c.‸x()\n}\n',
      'Cart.kt': 'package shop\nclass Cart {\n  fun total(): Int = 0\n}\n',
    },
    'total',
  ],
  Lua: [
    { 'a.lua': "local shop = require('shop')\nshop.‸x()\n", 'lua/shop.lua': 'function M.total(n)\nend\n' },
    'total',
  ],
  "a library's type": [
    { 'a.ts': "import { Cart } from 'elsewhere';\nfunction f(cart: Cart) { cart.‸x; }\n", 'cart.ts': CART },
    '',
  ],
};

for (const [title, [files, expected]] of Object.entries(RECEIVERS)) {
  test(`the receiver's members: ${title}`, async () => {
    const [[name, marked]] = Object.entries(files) as [string, string][];
    const text = marked.replace('‸', '');
    const { table } = await openProject({ ...files, [name]: text });
    const inference = new Inference(scopeOf(await table(), name), text);
    const receiver = inference.receiverOf(receiverBefore(text, marked.indexOf('‸'))!);
    assert.equal(
      inference
        .membersOf(receiver)
        .map((member) => member.name)
        .join(' '),
      expected,
    );
    assert.ok(!receiver.isGuess);
  });
}

const many = (line: (index: number) => string) =>
  Array.from({ length: 400 }, (_, index) => line(index)).join('\n');
const NOTED = ['', ...Array(10).keys()].map((digit) => `Other39${digit}()`).join(', ');
const CROWDED = {
  'big.go': `package p\ntype Command struct{}\n${many((index) => `func (c *Command) Other${index}() {}`)}\n`,
  'lone.go': 'package p\ntype Lone struct{}\nfunc (l Lone) Whisper(volume int, twice bool) {}\n',
  'more.go': `package p\n${many((index) => `func Run${index}() {}`)}\n`,
};

test('a note above the line adds what the quotes lack, and stays while the user types on', async () => {
  const { prompt } = await openProject(CROWDED);
  const head = 'package p\nfunc f(cmd *Command) {\n';
  const first = await prompt('a.go', `${head}\trun‸\n}\n`);
  assert.ok(first.quotes.length < 2600);
  const noted = await prompt('a.go', `${head}\tif cmd.Other39‸\n}\n`);
  assert.equal(noted.prefix, `${head}\t// Members of Command: ${NOTED}\n\tif cmd.Other39`);
  const later = await prompt('a.go', `${head}\tif cmd.Other399() {\n\t\tLone{}.Whisper(‸\n}\n`);
  assert.ok(later.prefix.startsWith(noted.prefix));
  assertHas(later.prefix, '\t\t// func (l Lone) Whisper(volume int, twice bool)\n\t\tLone{}');
  assert.equal(later.quotes, first.quotes);
});

test('with otherFiles off, or once a file is ignored, nothing of it is sent', async () => {
  const marked = 'package p\nfunc f(cmd *Command) {\n\tcmd.Other39‸\n}\n';
  const off = await openProject(CROWDED, { settings: { autocomplete: { otherFiles: false } } });
  assertLacks(JSON.stringify(await off.prompt('a.go', marked)), 'Other399');
  const { prompt, scratch } = await openProject(CROWDED);
  await prompt('a.go', marked.replace('cmd.Other39', 'run'));
  assertHas((await prompt('a.go', marked)).prefix, 'Other399');
  scratch.write('.llmaignore', 'big.go\n');
  assert.doesNotMatch(
    JSON.stringify(await prompt('a.go', marked.replace('‸', '\n\tcmd.‸'))),
    /Other399|big\.go/,
  );
});

test("the editor's language server is asked where the index cannot tell", async () => {
  const files = { 'cart.py': PY_CART };
  const definitions = async () => [{ path: known.scratch.path('cart.py'), line: 1 }];
  const known = await openProject(files, { editor: { definitions } });
  assert.match((await known.prompt('a.py', 'def f(it):\n    it.‸')).prefix, /# Members of Cart: .*total\(\)/);
  const failing = await openProject(files, {
    editor: { definitions: () => Promise.reject(new Error('Too slow.')) },
  });
  assert.equal((await failing.prompt('a.py', 'def f(it):\n    it.‸')).prefix, 'def f(it):\n    it.');
});

test('a type that nothing states is guessed from the members that the code uses', async () => {
  const { prompt } = await openProject({
    'cart.py': 'class Cart:\n    def add_item(self): pass\n    def total(self): pass\n',
    'score.py': 'class Score:\n    def total(self): pass\n    def reset(self): pass\n',
  });
  const { prefix } = await prompt('a.py', 'def f(it):\n    it.add_item()\n    it.‸');
  assertHas(prefix, '# Likely members of it: ', 'total()');
  assertLacks(prefix, 'reset');
});

test('among many names, the neighbours of one at the cursor are quoted', async () => {
  const word = (index: number) => index.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[Number(digit)]);
  const names = Array.from({ length: 900 }, (_, index) => `name${word(index)}`);
  const { prompt } = await openProject({ 'a.h': names.map((name) => `int ${name}(void);\n`).join('') });
  const { quotes } = await prompt('a.c', `#include "a.h"\nvoid f(void) {\n  ${names[800]}();\n  ‸\n}\n`);
  assertHas(quotes, names[799], names[801]);
  assertLacks(quotes, names[600]);
});

test("a suggestion that copies a quote's omission is hidden", async () => {
  const { app, open } = await openProject(
    { 'shop.py': 'MOTTO = "a string that is too long to be quoted whole"\n' },
    { replies: ['…', 'MOTTO'] },
  );
  const suggest = async (name: string) =>
    (await app.completions()).suggest(
      { ...open(name, 'from shop import *\nx = ‸'), trigger: 'invoked' },
      NEVER,
    );
  assert.equal(await suggest('a.py'), undefined);
  assert.equal((await suggest('b.py'))?.text, 'MOTTO');
});
