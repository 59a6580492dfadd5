// Times diffing, previewing, rebasing and writing a change, for files of growing size.
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { environmentOf } from '../server/config/environment.ts';
import { changeByEdits, previewOf } from '../server/core/change-set.ts';
import { NO_EDITOR } from '../server/core/host.ts';
import { rebaseEdits } from '../server/core/rebase.ts';
import { overwriteText } from '../server/edits/overwrite.ts';
import { PathPolicy } from '../server/policy/paths.ts';
import { Workspace } from '../server/workspace/workspace.ts';
import { applyChangeSet } from '../server/workspace/write.ts';

const SIZES = [12_500, 25_000, 50_000, 100_000];
const RUNS = 5;
const TYPED = '// typed meanwhile\r\n';

const code = (index: number): string =>
  index % 5 === 4 ? '}' : `  const value${index} = compute(${index}, "text");`;
const repeating = (index: number): string => `row(${index % 7});`;
const CHANGES: [name: string, line: typeof code, isChanged: (index: number) => boolean][] = [
  ['One line', code, (index) => index === 5000],
  ['Every tenth line', code, (index) => index % 10 === 5],
  ['Every line', code, (index) => index > 0],
  ['Every 100th line, no line unique', repeating, (index) => index % 100 === 50],
];

const root = realpathSync(mkdtempSync(join(tmpdir(), 'llma-bench-')));
const workspace = new Workspace(
  new PathPolicy(root, environmentOf({ HOME: join(root, 'home') }, '')),
  NO_EDITOR,
);

console.log(
  `${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.versions.node}; median of ${RUNS}\n`,
);
console.log(`| Change | ${SIZES.map((size) => `${size.toLocaleString('en')} lines`).join(' | ')} |`);
console.log(`|---|${'--:|'.repeat(SIZES.length)}`);
for (const [name, line, isChanged] of CHANGES) {
  const cells: string[] = [];
  for (const size of SIZES) {
    const before = Array.from({ length: size }, (_, index) => `${line(index)}\r\n`).join('');
    const after = Array.from(
      { length: size },
      (_, index) => `${line(index)}${isChanged(index) ? ' // new' : ''}\r\n`,
    ).join('');
    const times: number[] = [];
    for (let run = 0; run < RUNS; run++) times.push(await timeChange(before, after));
    const median = times.sort((a, b) => a - b)[RUNS >> 1] ?? 0;
    if (size === 50_000 && median >= 1000) process.exitCode = 1;
    cells.push(`${Math.round(median)} ms`);
  }
  console.log(`| ${name} | ${cells.join(' | ')} |`);
}
rmSync(root, { recursive: true });

async function timeChange(before: string, after: string): Promise<number> {
  const path = join(root, 'big.js');
  writeFileSync(path, TYPED + before);
  const start = performance.now();
  const change = overwriteText({ path, name: 'big.js', text: before }, after);
  previewOf({ label: '', files: [change] });
  const now = await workspace.readExisting(path);
  const edits = rebaseEdits(before, now.text, change.edits).filter((edit) => edit !== undefined);
  await applyChangeSet(workspace, { label: '', files: [changeByEdits(now, edits)] });
  const time = performance.now() - start;
  if (readFileSync(path, 'utf8') !== TYPED + after) throw new Error('The result is wrong.');
  return time;
}
