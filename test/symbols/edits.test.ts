import assert from 'node:assert/strict';
import { textAfter } from '../../server/core/change-set.ts';
import { rewriteTask } from '../../server/edits/rewrite.ts';
import { withTests } from '../../server/edits/write-tests.ts';
import type { Files } from '../support/scratch.ts';
import { assertHas, assertLacks, test } from '../support/test.ts';
import { NEVER, openProject } from './project.ts';

const fence = (code: string) => `\`\`\`\n${code}\n\`\`\``;
const work = { signal: NEVER };

/** The first file is edited from `‸` to its end. */
async function edit(files: Files, replies: string[], instruction = 'Change it') {
  const [[name, marked]] = Object.entries(files) as [string, string][];
  const project = await openProject(files, { replies });
  const { buffer, offset } = project.open(name, marked);
  const edits = await project.app.edits();
  const proposal = await edits.propose(
    { buffer, span: { start: offset, end: buffer.text.length }, instruction },
    work,
  );
  return { ...project, edits, proposal, after: textAfter(proposal.change) };
}

test('an edit sees the definitions that it uses, and the files that its instruction mentions', async () => {
  const files = {
    'a.ts': "import { Cart } from './cart';\n‸function f(c: Cart) { c.add(1); }\n",
    'cart.ts': 'export class Cart {\n  add(cents: number): void { inside(); }\n}\n',
    'style.md': 'Be terse.\n',
  };
  const { model } = await edit(files, [fence('function f() {}')], 'Follow @style.md');
  assert.match(model.sent, /add\(cents: number\): void.*Be terse/);
  assertLacks(model.sent, 'inside()');
});

const IMPORTS: [Files, string, string][] = [
  [
    { 'a.py': 'import os\n\n‸def f(): pass\n' },
    fence('import json\n\ndef f(): json.dumps(1)'),
    'import os\nimport json\n\ndef f(): json.dumps(1)\n',
  ],
  [
    { 'a.ts': "import { a } from 'm';\n‸a();\n" },
    `${fence("import { b } from 'm';")}\nThen:\n${fence('a(b);')}`,
    "import { a, b } from 'm';\na(b);\n",
  ],
  [
    {
      'src/a.ts': "import { a } from './a2.js'\r\n‸a()\r\n",
      'lib/money.ts': 'export function toCents() {}\n',
    },
    fence('a(toCents())'),
    "import { a } from './a2.js'\r\nimport { toCents } from '../lib/money.js'\r\na(toCents())\r\n",
  ],
  [
    { 'a.py': 'import os\n‸x = 1\n', 'shop/__init__.py': '', 'shop/cart.py': 'class Cart: pass\n' },
    fence('x = Cart()'),
    'import os\nfrom shop.cart import Cart\nx = Cart()\n',
  ],
  [
    {
      'a.go': 'package a\n\nimport "os"\n\n‸var x = os.Args\n',
      'go.mod': 'module m\n',
      'cart/c.go': 'package cart\nfunc Open() {}\n',
    },
    fence('var x = cart.Open(os.Args)'),
    'package a\n\nimport "os"\nimport "m/cart"\n\nvar x = cart.Open(os.Args)\n',
  ],
  [
    { 'A.java': 'package p;\n\n‸class A {}\n', 'q/Cart.java': 'package q;\npublic class Cart {}\n' },
    fence('class A { Cart c; }'),
    'package p;\n\nimport q.Cart;\n\nclass A { Cart c; }\n',
  ],
  [
    { 'a.py': 'import os\n‸x = 1\n', 'b.py': 'class Cart: pass\n', 'c.py': 'class Cart: pass\n' },
    fence('x = Cart()'),
    'import os\nx = Cart()\n',
  ],
];

test('an edit gets the imports that it needs, unless the name is ambiguous', async () => {
  for (const [files, reply, expected] of IMPORTS) assert.equal((await edit(files, [reply])).after, expected);
});

test('new tests never import a name twice', () => {
  for (const [language, had, sent, merged] of [
    ['ts', "import { a } from './m';", 'import { a, b } from "./m"', "import { a, b } from './m';"],
    [
      'js',
      "import {\n  a,\n  c,\n} from './m';",
      "import {\n  a,\n  b\n} from './m';",
      "import {\n  a,\n  c,\n  b,\n} from './m';",
    ],
    [
      'js',
      "const { a } = require('./m');",
      "const { a, b } = require('./m');",
      "const { a, b } = require('./m');",
    ],
    [
      'ts',
      "import { a } from './m';",
      "import { a, b } from './m.js';",
      "import { a } from './m';\nimport { b } from './m.js';",
    ],
    ['py', 'from m import a', 'from m import b, a', 'from m import a, b'],
  ])
    assert.equal(withTests(`${had}\n\nold()\n`, `${sent}\n\nfresh()`, language).split('\n\nold')[0], merged);
});

test('a revision keeps accepted hunks, and no later one brings a rejected hunk back', async () => {
  const lines = (text: string) => `${text.replaceAll(' ', '\n')}\n`;
  const replies = ['A - B + C', 'a - B + new C2', 'A - B2 + C3'].map((text) => fence(lines(text).trimEnd()));
  const { edits, proposal, model } = await edit({ 'a.js': `‸${lines('a - b + c')}` }, replies);
  const revised = await edits.refine(proposal.proposalId, 'More', work, { accepted: [0], rejected: [1] });
  assert.deepEqual([textAfter(revised.change), revised.accepted], [lines('A - b + new C2'), [0]]);
  assertHas(model.requests[1].body.messages.at(-1).content, 'write them as they were:\n```\nb\n');
  const again = await edits.refine(revised.proposalId, 'Again', work);
  assert.equal(textAfter(again.change), lines('A - b + C3'));
});

test('a reply that writes a function from outside the selection again is refused', () => {
  const text = 'def a():\n    return 1\n\n\ndef b():\n    x = 2\n    return x\n\n\ndef c():\n    pass\n';
  const span = { start: text.indexOf('def b'), end: text.indexOf('\n\ndef c') };
  const task = rewriteTask({
    file: { path: '/a.py', name: 'a.py', text },
    span,
    instruction: 'Shorten it',
  });
  const shorter = 'def b():\n    return 2\n';
  assert.throws(
    () => task.changeFrom(`def a():\n    return 10\n\n${shorter}`),
    /wrote "def a\(\):" a second time/,
  );
  assertHas(textAfter(task.changeFrom(`def helper():\n    pass\n\n${shorter}`)), 'def helper');
});
