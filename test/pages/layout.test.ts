import assert from 'node:assert/strict';
import fc from 'fast-check';
import { applyEdits } from '../../server/core/text.ts';
import { headEdits } from '../../server/frontends/lsp/pages/layout.ts';
import { test } from '../support/test.ts';

const ownLine = fc.constantFrom('', 'a', 'ab', '🙂', '🙃', 'x🙂', '\u{1f242}', '```');
const typedLine = fc.constantFrom('mine 1', 'mine 2', 'a mine');
const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const isOwn = (line: string) => !line.includes('mine');

test("any page becomes the wanted one, with the user's lines still in their order", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(ownLine, typedLine)), fc.array(ownLine), (current, wanted) => {
      const edits = headEdits(textOf(current), textOf(wanted), isOwn);
      const lines = applyEdits(textOf(current), edits).split('\n').slice(0, -1);
      assert.deepEqual(lines.filter(isOwn), wanted);
      assert.deepEqual(
        lines.filter((line) => !isOwn(line)),
        current.filter((line) => !isOwn(line)),
      );
      assert.ok(edits.every(({ text }) => text.isWellFormed()));
    }),
    { seed: 9, numRuns: 2000 },
  );
});
