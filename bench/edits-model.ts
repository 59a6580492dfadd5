// Makes each edit of edit-cases.ts with a real model, through the server's own services.
// Usage: npm run bench:edits:model -- BASE_URL [MODEL]. VERBOSE=1 prints each diff; CASES=11-20 makes only those.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, extname, join } from 'node:path';
import { transformSync } from 'esbuild';
import { App } from '../server/app/app.ts';
import { environmentOf } from '../server/config/environment.ts';
import { messageOf } from '../server/core/errors.ts';
import { cliHost } from '../server/frontends/cli/host.ts';
import { Terminal } from '../server/frontends/cli/terminal.ts';
import { marked } from '../test/support/cursor.ts';
import { LAUNCHER } from '../test/support/scratch.ts';
import { EDIT_CASES, type EditCase } from './edit-cases.ts';

const [baseUrl, model] = process.argv.slice(2);
if (!baseUrl) throw new Error('Give the base URL of a model server.');
const home = realpathSync(mkdtempSync(join(tmpdir(), 'llma-bench-')));
const environment = environmentOf({ PATH: process.env.PATH, HOME: home }, LAUNCHER);
const provider = { baseUrl, models: model ? [model] : [], extraBody: { temperature: 0, max_tokens: 500 } };
mkdirSync(dirname(environment.configFile), { recursive: true });
writeFileSync(
  environment.configFile,
  JSON.stringify({ providers: { bench: provider }, retry: { requestTimeout: 600 } }),
);

const [first = 1, last = EDIT_CASES.length] = process.env.CASES?.split('-').map(Number) ?? [];
const cases = EDIT_CASES.slice(first - 1, last);
const counts = { done: 0, clean: 0, broken: 0, refused: 0 };
for (const [index, each] of cases.entries()) {
  const { verdict, detail } = await attempt(each, join(home, String(index)));
  counts[verdict]++;
  console.log(`${verdict.padEnd(8)}${each.name}: ${each.instruction ?? each.action}`);
  if (process.env.VERBOSE || verdict === 'refused') console.log(detail);
}
rmSync(home, { recursive: true });
console.log(
  `Of ${cases.length}: ${counts.done + counts.clean} applied cleanly, of which ${counts.done} did what was asked; ${counts.broken} broke the file; ${counts.refused} were refused.`,
);

async function attempt(
  each: EditCase,
  root: string,
): Promise<{ verdict: keyof typeof counts; detail: string }> {
  const { text, ...span } = marked(each.text);
  const path = join(root, each.name);
  mkdirSync(root);
  writeFileSync(path, text);
  const edits = await new App(environment, cliHost(new Terminal({}), {}), [root]).edits();
  const buffer = { path, openedAs: path, text, version: 0, languageId: '' };
  const problems = each.problem ? [{ offset: span.start, message: each.problem }] : [];
  try {
    const { proposalId, change, preview } = await edits.propose(
      { ...each, buffer, span, problems },
      { signal: AbortSignal.timeout(600_000) },
    );
    await edits.resolve(proposalId, true);
    const after = readFileSync(change.base.path, 'utf8');
    const verdict =
      isWellFormed(each.name, after) && !doublesLines(change.base.text ?? '', after)
        ? each.wanted.test(after)
          ? 'done'
          : 'clean'
        : 'broken';
    return { verdict, detail: preview.diff };
  } catch (error) {
    return { verdict: 'refused', detail: messageOf(error) };
  }
}

/** A model that repeats the surroundings can leave code that parses and is still ruined. */
function doublesLines(before: string, after: string): boolean {
  const lines = before.split('\n').map((line) => line.trim());
  return lines.some((line) => line.length >= 10 && after.split(line).length > before.split(line).length);
}

/** Python, JavaScript, TypeScript and JSON must parse; the rest must have paired braces and fences. */
function isWellFormed(name: string, text: string): boolean {
  const loader = extname(name).slice(1);
  const count = (part: string): number => text.split(part).length - 1;
  if (loader === 'py')
    return (
      spawnSync('python3', ['-c', 'import ast,sys; ast.parse(sys.stdin.read())'], { input: text }).status ===
      0
    );
  if (loader === 'md') return count('```') % 2 === 0;
  if (loader !== 'js' && loader !== 'ts' && loader !== 'json')
    return count('{') === count('}') && count('```') === 0;
  try {
    return Boolean(transformSync(text, { loader }));
  } catch {
    return false;
  }
}
