import type { EditAction } from '../server/core/edit-action.ts';

/** `«…»` is the selection and `‸` the cursor. `wanted` must match the result for the edit to count as done. */
export interface EditCase {
  name: string;
  text: string;
  instruction?: string;
  action?: EditAction;
  problem?: string;
  wanted: RegExp;
}

const CART = (total: string, add = 'def add(self, item):\n        self.items.append(item)'): string =>
  `class Cart:\n    def __init__(self):\n        self.items = []\n\n    ${add}\n\n    ${total}\n`;
const TOTAL =
  'def total(self):\n        t = 0\n        for item in self.items:\n            t += item.price\n        return t';

export const EDIT_CASES: EditCase[] = [
  {
    name: 'cart.py',
    text: CART(`«${TOTAL}»`),
    instruction: 'Use sum() instead of the loop',
    wanted: /^ {8}.*sum\(/m,
  },
  {
    name: 'cart.py',
    text: CART(`«${TOTAL}»`),
    instruction: 'Rename t to amount',
    wanted: /^ {8}return amount/m,
  },
  {
    name: 'cart.py',
    text: CART(TOTAL.replace('t = 0', 't = ‸0')),
    action: 'document',
    wanted: /"""[\s\S]*t \+= item.price/,
  },
  {
    name: 'cart.py',
    text: CART(TOTAL, 'def add(self, item):\n        «self.items.append(item)»'),
    instruction: 'Raise ValueError if item is None',
    wanted: /^ {12}raise ValueError[\s\S]*append/m,
  },
  {
    name: 'mean.py',
    text: '«def mean(xs):\r\n    return sum(xs) / len(xs)»\r\n',
    instruction: 'Add type hints',
    wanted: /def mean\(xs: .*\r\n/,
  },
  {
    name: 'greet.py',
    text: 'def greet(name):\n    print("Hello " + ‸nme)\n',
    action: 'fix',
    problem: 'Undefined name "nme"',
    wanted: /^(?![\s\S]*nme)[\s\S]*print/,
  },
  {
    name: 'maths.py',
    text: 'def square(x):\n    return x * x\n\n\n‸\n',
    instruction: 'Write a function cube',
    wanted: /def square[\s\S]*def cube/,
  },
  {
    name: 'dupes.py',
    text: 'def has_dupes(xs):\n    for i in range(len(xs)):‸\n        for j in range(i):\n            if xs[i] == xs[j]:\n                return True\n    return False\n',
    action: 'optimise',
    wanted: /set\(/,
  },
  {
    name: 'slug.py',
    text: 'def slug(title):\n    return ‸title.lower().replace(" ", "-")\n',
    action: 'tests',
    wanted: /def test/,
  },
  {
    name: 'add.js',
    text: 'const ONE = 1;\n\n«function add(a, b) {\n  return a + b;\n}»\n\nconsole.log(add(ONE, 2));\n',
    instruction: 'Make it an arrow function',
    wanted: /add = \(a, b\) =>/,
  },
  {
    name: 'load.js',
    text: '«function load(url) {\n  return fetch(url).then((r) => r.json());\n}»\n',
    instruction: 'Use async and await',
    wanted: /async function load[\s\S]*await/,
  },
  {
    name: 'hello.js',
    text: 'function hello(name) {\n  console.log(«"Hello, " + name + "!"»);\n}\n',
    instruction: 'Use a template literal',
    wanted: /^ {2}console.log\(`Hello, \$\{name\}!`\);$/m,
  },
  {
    name: 'last.js',
    text: 'function last(items) {\n  return items[‸items.length];\n}\n',
    action: 'fix',
    wanted: /length - 1|at\(-1\)/,
  },
  {
    name: 'loop.js',
    text: 'function show(rows) {\n\t«for (var i = 0; i < rows.length; i++) {\n\t\tprint(rows[i]);\n\t}»\n}\n',
    instruction: 'Use for...of',
    wanted: /^\tfor \(\w+ \w+ of rows\) \{\n\t\tprint/m,
  },
  {
    name: 'clamp.ts',
    text: 'export function clamp(x: number, low: number, high: number) {\n  return ‸Math.min(high, Math.max(low, x));\n}\n',
    action: 'document',
    wanted: /(\/\*\*|\/\/)[\s\S]*Math.min/,
  },
  {
    name: 'user.ts',
    text: '«interface User {\n  id: number;\n  name: string;\n}»\n\nexport const users: User[] = [];\n',
    instruction: 'Add an optional email field',
    wanted: /email\?: string/,
  },
  {
    name: 'div.go',
    text: 'package maths\n\n«func Div(a, b int) int {\n\treturn a / b\n}»\n',
    instruction: 'Return 0 when b is 0',
    wanted: /^\tif b == 0 \{\n\t\treturn 0/m,
  },
  {
    name: 'area.rs',
    text: '«fn area(w: i32, h: i32) -> i32 {\n    w * h\n}»\n\nfn main() {}\n',
    instruction: 'Use f64 instead of i32',
    wanted: /w: f64, h: f64\) -> f64/,
  },
  {
    name: 'app.json',
    text: '«{\n  "name": "app",\n  "port": 80\n}»\n',
    instruction: 'Change the port to 8080',
    wanted: /"port": 8080/,
  },
  {
    name: 'README.md',
    text: '«# Tool\n\nInstal it with:\n\n```sh\nnpm i tool\n```\n\nThen run it.»\n',
    instruction: 'Fix the spelling of Instal',
    wanted: /^# Tool\n\nInstall it with:\n\n```sh\nnpm i tool\n```\n\nThen run it/,
  },
];
