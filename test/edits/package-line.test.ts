import assert from 'node:assert/strict';
import { textAfter } from '../../server/core/change-set.ts';
import { rewriteTask } from '../../server/edits/rewrite.ts';
import { marked } from '../support/cursor.ts';
import { test } from '../support/test.ts';

test("a reply's repetition of the package line never takes the selection's place", () => {
  const { text, ...span } = marked('package p\n\nvar a = 1\n\n«func f() {}»\n');
  const task = rewriteTask({
    file: { path: 'a.go', name: 'a.go', text },
    span,
    instruction: 'rename',
  });
  assert.throws(() => task.changeFrom('package p'), /sent only "package p"/);
  assert.equal(textAfter(task.changeFrom('package p\n\nfunc g() {}')), text.replace('f()', 'g()'));
});
