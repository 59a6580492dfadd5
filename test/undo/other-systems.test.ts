// What differs on Windows and macOS, as far as it can be tested on any system.
import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { framesIn } from '../../server/guided/failure.ts';
import { acquireLock } from '../../server/process/lock.ts';
import { reachOf } from '../../server/undo/command-reach.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';

test("undo reads a command's files as cmd.exe does, and in any case where the disk does", () => {
  const windows = reachOf(["echo it's > Src\\a.txt 2>nul & echo b > b.txt"], '/p', 'win32');
  assert.deepEqual(
    [windows.kind, ['src/a.txt', 'b.txt', 'nul'].map(windows.names)],
    ['named', [true, true, false]],
  );
  assert.equal(reachOf(['echo a > %NAME%'], '/p', 'win32').kind, 'any');
  const names = (platform: NodeJS.Platform) =>
    reachOf(['rm Caf\u00e9.md'], '/p', platform).names('cafe\u0301.md');
  assert.deepEqual([names('darwin'), names('linux')], [true, false]);
});

test("a claim from before the last boot is dead, though another program has its process's number", async () => {
  const claim = `lock/${process.pid}-0-abcd`;
  const scratch = new Scratch({ [claim]: '' });
  assert.equal(await acquireLock(scratch.path('lock'), 0), undefined);
  utimesSync(scratch.path(claim), 1, 1);
  const lock = await acquireLock(scratch.path('lock'), 0);
  assert.ok(lock);
  lock.release();
});

test("a failure's files are found under each way of writing the root", () => {
  const output = 'at file:///C:/my%20app/a.js:3:1\nC:/my app/b.go:4: no\nC:\\my app\\c.py:5';
  assert.deepEqual(framesIn(output, ['a.js', 'b.go', 'c.py'], 'C:\\my app'), [
    { name: 'a.js', line: 3 },
    { name: 'b.go', line: 4 },
    { name: 'c.py', line: 5 },
  ]);
});
