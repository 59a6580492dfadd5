import assert from 'node:assert/strict';
import { textAfter } from '../../server/core/change-set.ts';
import { startEditor } from '../support/fake-editor.ts';
import type { ModelRequest, Script } from '../support/model-server.ts';
import { FakePage } from '../support/pages.ts';
import { assertHas, test, until } from '../support/test.ts';
import { NEVER, openProject } from './project.ts';

/** `«old|new»` is typed by the user, `‹old|new›` must be proposed, and a line with `¿` must be listed. */
const side = (text: string, typed: 1 | 2, proposed: 1 | 2) =>
  text
    .replace(/«(.*?)\|(.*?)»/gs, `$${typed}`)
    .replace(/‹(.*?)\|(.*?)›/gs, `$${proposed}`)
    .replaceAll('¿', '');
const rewriting =
  (from: string | RegExp, to: string) =>
  ({ body }: ModelRequest) =>
    `\`\`\`\n${/The code to rewrite:\n```\w*\n([^]*?)```/.exec(body.messages.at(-1).content)![1].replace(from, to)}\`\`\``;

async function finish(files: Record<string, string>, replies: Script[] = []) {
  const entries = Object.entries(files);
  const project = await openProject(
    Object.fromEntries(entries.map(([name, text]) => [name, side(text, 1, 1)])),
    { replies },
  );
  const [name, marked] = entries[0];
  const { buffer } = project.open(name, side(marked, 2, 1));
  const start = side(marked.slice(0, marked.indexOf('«')), 2, 1).length + 1;
  const result = await (await project.app.edits()).finishChange(
    { buffer, span: { start, end: start } },
    undefined,
    { signal: NEVER },
  );
  return { ...project, result };
}

const CASES: Record<string, [Record<string, string>, ...Script[]]> = {
  'a function is renamed through a barrel, an alias and a shorthand': [
    {
      'shop/cost.ts': 'export function «cost|priceOf»(n: number) { return n; }\n‹cost|priceOf›(1);\n',
      'shop/index.ts': "export { ‹cost|priceOf› } from './cost';\n",
      'a.ts':
        "import { ‹cost|priceOf› } from './shop';\r\nconst o = { ‹cost|cost: priceOf› };\r\nfunction f(cost: number) { return cost + o.cost; }\r\n",
      'b.ts':
        "import { ‹cost|priceOf› as c } from './shop/cost';\nimport * as shop from './shop';\nc(shop.‹cost|priceOf›(1));\nshop['cost'](1);¿\nother['cost'];\n",
      'c.ts': "import { cost } from 'library';\ncost(1);\n",
      'd.ts': 'function cost() {}\ncost();\n',
    },
  ],
  'a method is renamed with its override, and not its namesake': [
    {
      'a.py': 'class Cart:\n    def «total|amount»(self): pass\n    def f(self): self.‹total|amount›()\n',
      'b.py':
        'from a import Cart\nclass Big(Cart):\n    def ‹total|amount›(self): pass\nclass Score:\n    def total(self): pass\ndef f(c: Cart, s: Score, x):\n    c.‹total|amount›()\n    s.total()\n    x.total()¿\n',
    },
  ],
  'a class is renamed with its constructor': [
    {
      'p/Cart.java': 'package p;\npublic class «Cart|Basket» {\n  public ‹Cart|Basket›() {}\n}\n',
      'q/A.java': 'package q;\nimport p.‹Cart|Basket›;\nclass A { ‹Cart|Basket› c = new ‹Cart|Basket›(); }\n',
      'r/Cart.java': 'package r;\nclass Cart { Cart c; }\n',
    },
  ],
  'a field is renamed in literals and patterns': [
    {
      'src/cart.rs': 'pub struct Cart {\n    pub «n|count»: u8,\n}\n',
      'src/lib.rs':
        'use crate::cart::Cart;\nstruct Other { n: u8 }\nfn f(n: u8, o: Other) -> u8 {\n    let c = Cart { ‹n|count: n› };\n    Other { n: 1 };\n    c.‹n|count› + o.n\n}\n',
    },
  ],
  'a parameter is added, from a variable or by the model': [
    {
      'a.go': 'package p\nfunc Load(«|ctx Context, »id int) {}\n',
      'b.go':
        'package p\nfunc f(ctx Context) {\n\tLoad(‹|ctx, ›1)\n}\nfunc g() {\n\tLoad(‹|nil, ›2)\n\tLoad(nil, 3)\n\trun(Load)¿\n}\n',
    },
    rewriting('(2', '(nil, 2'),
  ],
  'a parameter is removed from a C function and its prototype': [
    {
      'a.c': '#include "a.h"\nint add(int a«, int spare|») { return a; }\n',
      'a.h': 'int add(int a‹, int spare|›);\n',
      'b.c': '#include "a.h"\nint f(void) {\n  return add(g(1, 2)‹,\n    0|›);\n}\n',
      'c.c': 'static int add(int a, int b) { return 0; }\nint g(void) { return add(1, 2); }\n',
    },
  ],
  'parameters change places': [
    {
      'a.php': '<?php\nfunction pay(«$who, $sum|$sum, $who») {}\n',
      'b.php': "<?php\npay(‹'a, b', 2|2, 'a, b'›);\npay(who: 1, sum: 2);\n",
    },
  ],
  'a keyword parameter is renamed, in the body too': [
    {
      'a.py': 'def f(a, «n|count»=1):\n    return a * ‹n|count›\n',
      'b.py': 'from a import f\nf(1, ‹n|count›=2)\nf(1, 2)\n',
    },
  ],
  'only the overload that changed is followed': [
    {
      'A.cs': 'class A {\n  public void «Add|Put»(int a) {}\n  public void Add(int a, int b) {}\n}\n',
      'B.cs': 'class B { void F(A a) { a.‹Add|Put›(1); a.Add(1, 2); } }\n',
    },
  ],
  "a constructor's calls follow it": [
    {
      'a.rb': 'class Cart\n  def initialize(a«, b|»)\n  end\nend\n',
      'b.rb': 'Cart.new(1‹, 2|›)\nOther.new(1, 2)\n',
    },
  ],
  'super(…) and this(…) follow a constructor in Java': [
    {
      'A.java': 'class A {\n  A(int a«, int b|») {}\n  A() { this(1‹, 2|›); }\n}\n',
      'B.java':
        'class B extends A {\n  // super(1, 2)\n  B(int a, int b) { super(a‹, b|›); }\n}\nclass C extends B {\n  C() { super(1, 2); }\n}\n',
    },
  ],
  "a subclass's and a class method's calls follow a constructor in Python": [
    {
      'a.py':
        'class A:\n    def __init__(self, a«, b|»): pass\n    @classmethod\n    def of(cls): return cls(1‹, 2|›)\n',
      'b.py':
        'from a import A\nclass Middle(A): pass\nclass B(Middle):\n    def __init__(self):\n        super().__init__(1‹, 2|›)\nclass C(dict):\n    def __init__(self):\n        super().__init__(1, 2)\n',
    },
  ],
  "Ruby's super follows a constructor only from another": [
    {
      'a.rb': 'class A\n  def initialize(a«, b|»)\n  end\nend\n',
      'b.rb':
        'class B < A\n  def initialize\n    super(1‹, 2|›)\n  end\n  def add\n    super(1, 2)\n  end\nend\n',
    },
  ],
  "Python's explicit re-export stays one": [
    {
      'shop/cost.py': 'def «cost|price»(): pass\n',
      'shop/__init__.py': 'from .cost import ‹cost|price› as ‹cost|price›\n',
      'a.py': 'from shop import ‹cost|price›\n‹cost|price›()\n',
    },
  ],
  'a field of a nameless struct inside another is renamed': [
    {
      'a.h':
        'typedef struct context {\n  struct {\n    int «failed|replies»;\n  } sub;\n} context;\nstruct other { int failed; };\n',
      'a.c':
        '#include "a.h"\nint f(context *c, struct other *o) { return c->sub.‹failed|replies› + o->failed; }\n',
    },
  ],
  "a Rust path that starts at the crate's root is followed": [
    {
      'src/cart.rs': 'pub struct Cart;\nimpl Cart {\n    pub fn «sum|total»(&self) {}\n}\n',
      'src/lib.rs': 'mod cart;\nmod pay;\n',
      'src/pay.rs': 'use cart::Cart;\nfn f(c: Cart) { c.‹sum|total›(); }\n',
    },
  ],
  'a rare name is listed in documents and templates, but not in the changelog': [
    {
      'a.py': 'def «add_tax|with_tax»(): pass\n',
      'CHANGES.md': 'New: add_tax.\n',
      'docs/api.rst': 'Prices\n.. autofunction:: add_tax¿\nSee add_taxes.\n',
      'page.html': '{{ add_tax() }}¿\n',
    },
  ],
  'an enum gains a value': [
    {
      'a.ts': 'export enum Size {\n  Small,\n  Big,«|\n  Huge,»\n}\n',
      'b.ts':
        "import { Size } from './a';\nswitch (s) {\n  case Size.Small: break;\n  case Size.Big: break;‹|\n  case Size.Huge: break;›\n}\nswitch (s) {¿\n  case Size.Small: break;\n  default: break;\n}\nswitch (t) {\n  case Font.Small: break;\n  case Font.Big: break;\n}\n",
    },
    rewriting(/\n\}/, '\n  case Size.Huge: break;\n}'),
  ],
  'a type gains a field': [
    {
      'a.ts': 'export interface User {\n  name: string;«|\n  age: number;»\n}\n',
      'b.ts':
        "import type { User } from './a';\nconst u: User = { name: 'a'‹|, age: 0› };\nconst { name }: User = u;\n",
    },
    rewriting("'a'", "'a', age: 0"),
  ],
  'a local variable is renamed': [
    {
      'a.js':
        'function f() {\n  const «n|count» = 1;\n  return ‹n|count› + o.n;\n}\nfunction g(n) { return n; }\n',
    },
  ],
  "the model's broken, unfit or failed answers are listed, not proposed": [
    {
      'a.js': 'export function f(«|a») {}\n',
      'b.js': "import { f } from './a.js';\nf();¿\nx;\nf();¿\ny;\nf();¿\n",
    },
    rewriting('()', '(1'),
    rewriting('()', '(1, 2)'),
    { status: 400 },
  ],
};

for (const [title, [files, ...replies]] of Object.entries(CASES)) {
  test(title, async () => {
    const { result, model } = await finish(files, replies);
    const proposed = new Map(result.files.map(({ change }) => [change.base.name, textAfter(change)]));
    for (const [name, text] of Object.entries(files))
      assert.equal(proposed.get(name) ?? side(text, 2, 1), side(text, 2, 2));
    const listed = Object.entries(files).flatMap(([name, text]) =>
      text
        .replace(/‹(.*?)\|.*?›/gs, '$1')
        .split('\n')
        .flatMap((line, index) => (line.includes('¿') ? `${name}:${index + 1}` : [])),
    );
    assert.deepEqual(
      result.unsure.map(({ name, line }) => `${name}:${line}`),
      listed,
    );
    assert.equal(model.requests.length, replies.length);
  });
}

test('a change in a body alone, or one that nothing uses, is refused with the cause', async () => {
  const failure = (text: string, name = 'a.py') =>
    finish({ [name]: text }).then(
      () => '',
      (error) => error.message,
    );
  assertHas(await failure('def f():\n    return «1|2»\n'), 'sees no changed signature');
  assertHas(await failure('«TEST|TEST_F»(a) {}\nTEST(b) {}\n', 'a.c'), 'sees no changed signature');
  assert.equal(await failure('def «f|g»(): pass\n'), 'f became g, and no other place needs a change.');
});

const SHOP = {
  'a.py': 'def cost(): pass\n',
  'b.py': 'from a import cost\n',
  'c.py': 'import a\na.cost()\n',
  '.llmaignore': 'd.py',
  'd.py': 'from a import cost\n',
};

test('each file is resolved by itself, also after the change was saved', async () => {
  const { editor, scratch } = await startEditor({ files: SHOP });
  const buffer = editor.open('a.py', 'def cost‸(): pass\n');
  buffer.type('s');
  scratch.write('a.py', buffer.text);
  const { files } = await editor.request('llma/edit/finishChange', {
    textDocument: { uri: buffer.uri },
    position: buffer.position,
  });
  assert.deepEqual(
    files.map(({ name }: any) => name),
    ['b.py', 'c.py'],
  );
  await editor.request('llma/edit/resolve', { proposalId: files[1].proposalId, accept: true });
  assert.deepEqual([scratch.read('b.py'), scratch.read('c.py')], [SHOP['b.py'], 'import a\na.costs()\n']);
});

test('an editor with no plugin gets a page', async () => {
  const { editor, scratch } = await startEditor({ editor: 'helix', extensions: false, files: SHOP });
  editor.handlers['window/showDocument'] = () => ({ success: true });
  const buffer = editor.open('a.py', 'def cost‸(): pass\n');
  buffer.type('s');
  await editor.runAction(buffer, /Finish this change/);
  const page = FakePage.open(
    editor,
    (await until('the page', () => editor.all('window/showDocument')[0])).uri,
  ).buffer;
  assert.match(page.text, /cost became costs[^]*\+from a import costs[^]*\+a\.costs\(\)/);
  await editor.runAction(page, /Reject b\.py/);
  await editor.untilMessage(/Rejected: b\.py/);
  await editor.runAction(page, /Accept c\.py/);
  await until('the file', () => scratch.read('c.py').includes('costs'));
  assert.equal(scratch.read('b.py'), SHOP['b.py']);
});
