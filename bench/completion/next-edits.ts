import type { Driver } from './driver.ts';

const GAP = {
  py: '\n\nLIMIT = 10\nNAME = "shop"\nDEBUG = False\n\n\n',
  js: '\nconst LIMIT = 10;\nconst NAME = "shop";\nconst DEBUG = false;\n\n',
};

/** The user turns `[old→new]` into `new`. The last item must match the text after the prediction. */
const CASES: [kind: keyof typeof GAP, edited: string, use: string, wanted: RegExp][] = [
  [
    'py',
    'def [cost→price_of](item):\n    return item.price\n',
    'print(cost(apple))\n',
    /print\(price_of\(apple\)\)/,
  ],
  ['py', 'class [Cart→Basket]:\n    pass\n', 'def empty():\n    return Cart()\n', /return Basket\(\)/],
  ['py', '[retries→attempts] = 3\n', 'for n in range(retries):\n    ping(n)\n', /range\(attempts\)/],
  [
    'py',
    'def greet(name[→, title]):\n    print(title, name)\n',
    'def hello(name, title):\n    greet(name)\n',
    /greet\(name, title\)$/m,
  ],
  ['py', 'def send(body[, urgent→]):\n    post(body)\n', 'send("hi", True)\n', /send\("hi"\)/],
  [
    'js',
    'function [load→fetchUser](id) {\n  return db.get(id);\n}\n',
    'const user = await load(7);\n',
    /await fetchUser\(7\)/,
  ],
  ['js', 'const [max→maxItems] = 5;\n', 'if (items.length > max) {\n  items.pop();\n}\n', /> maxItems\)/],
  [
    'js',
    'import { [parse→parseJson] } from "./json.js";\n',
    'export const data = parse(text);\n',
    /= parseJson\(text\)/,
  ],
  [
    'js',
    'function area(width[→, height]) {\n  return width * height;\n}\n',
    'const { width, height } = box;\nshow(area(width));\n',
    /area\(width, height\)\)/,
  ],
  ['js', 'class [Queue→JobQueue] {}\n', 'const jobs = new Queue();\njobs.start();\n', /new JobQueue\(\)/],
];

/** Makes each first edit, and judges the prediction. */
export async function nextEdits(driver: Driver): Promise<{ right: number; wrong: number; none: number }> {
  const counts = { right: 0, wrong: 0, none: 0 };
  for (const [index, [kind, edited, use, wanted]] of CASES.entries()) {
    const [head = '', old = '', fresh = '', tail = ''] = edited.split(/[[→\]]/);
    const below = tail + GAP[kind] + use;
    await driver.open(`case${index}.${kind}`, kind === 'py' ? 'python' : 'javascript', head, old + below);
    await driver.type(fresh, old.length);
    const edit = await driver.nextEdit();
    const lines = (head + fresh + below).split(/(?<=\n)/);
    const [start, end] = [edit?.range.start, edit?.range.end].map(
      (at) => at && lines.slice(0, at.line).join('').length + at.character,
    );
    const after = lines.join('').slice(0, start) + edit?.newText + lines.join('').slice(end);
    counts[edit ? (wanted.test(after) ? 'right' : 'wrong') : 'none']++;
    console.error(`${edited.split('\n')[0]}: ${JSON.stringify(edit)}`);
  }
  return counts;
}
