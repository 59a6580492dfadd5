import assert from 'node:assert/strict';
import fc from 'fast-check';
import { withoutMacros } from '../../server/syntax/c-macros.ts';
import { outlineOf } from '../../server/syntax/outline.ts';
import { test } from '../support/test.ts';

test('decorated declarations keep their names and kinds, and plain ones are left alone', async () => {
  const header = [
    'API_EXPORT const char *(version) (void);',
    'API_EXPORT uint64_t now(void);',
    'void printflike(1, 2) warn(const char *, ...);',
    'SIZE_T count;',
    'SIZE_T const *first;',
    'void RESET_ALL(void);',
    'struct RAW_HEAD { int n; };',
    'int (*handler)(void);',
  ].join('\n');
  const outline = await outlineOf('a.h', header);
  assert.equal(
    outline!.map(({ kind, name }) => `${kind} ${name}`).join(', '),
    'function version, function now, function warn, variable count, variable first, function RESET_ALL, type RAW_HEAD, variable n, variable handler',
  );
  for (const plain of [
    'enum a {\n  A_ONE, /* first */\n  A_TWO\n};\nenum b {\n  B_ONLY\n};\n',
    'NT_STATUS open_file (int a);\nNT_STATUS\nclose_file(int a);\n',
    'struct MY_BASE final { int a; };\n',
    'return MAX_SIZE;\n',
    '#define MAX_SIZE 2\n',
  ])
    assert.equal(withoutMacros(plain), plain);
});

test('blanking macros moves no position and no line', () => {
  const piece = fc.constantFrom(
    ...'API_X|#define |class |int |f|(|)|;|{|}|\\|\n|\r\n| |/* é */|1, 2'.split('|'),
  );
  const shapeOf = (text: string) => text.replace(/[^\r\n]/g, '.');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      assert.equal(shapeOf(withoutMacros(pieces.join(''))), shapeOf(pieces.join('')));
    }),
    { seed: 1, numRuns: 500 },
  );
});
