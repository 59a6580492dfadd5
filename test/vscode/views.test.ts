// The client's logic that needs no editor. The rest is tested in real VS Code, in test/editors/vscode.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import * as assert from 'uvu/assert';
import manifest from '../../clients/vscode/package.json' with { type: 'json' };
import { mergedText } from '../../clients/vscode/src/edits/merged-text.ts';
import {
  added,
  moved,
  positionsOf,
  removed,
  withCondition,
} from '../../clients/vscode/webview/canvas/graph-edits.ts';
import { diffFiles } from '../../clients/vscode/webview/components/diff-lines.ts';
import { SessionFeed } from '../../clients/vscode/webview/transcript/session-feed.ts';
import { Transcript } from '../../clients/vscode/webview/transcript/transcript.ts';
import { lineEdits } from '../../server/core/line-diff.ts';
import { SETTINGS_BY_KEY } from '../../server/core/settings/index.ts';
import { applyEdits } from '../../server/core/text.ts';
import { unifiedHunks } from '../../server/core/unified-diff.ts';
import { PositionedText } from '../../server/frontends/lsp/positions.ts';
import { BUILT_IN_WORKFLOWS } from '../../server/workflow/built-in.ts';
import { checkWorkflow } from '../../server/workflow/validate.ts';
import { test, until } from '../support/test.ts';

const SEEDED = { seed: 8, numRuns: 300 };
const lines = fc.array(fc.constantFrom('a', 'b', '', 'ж🙂', '-- a/x', '++ b/x', '@@ -1 +1 @@', '\\ c'), {
  maxLength: 25,
});
const text = fc.tuple(lines, fc.boolean()).map(([all, ended]) => all.join('\n') + (ended ? '\n' : ''));
const numbered = (bodies: object[], from = 1): any[] =>
  bodies.map((body, index) => ({ turnId: 't', time: 0, seq: from + index, ...body }));
const turnOf = (index: number) => [
  { type: 'user', text: `Q${index}`, mode: 'ask' },
  { type: 'text', text: `A${index}` },
  { type: 'turn-end', status: 'done' },
];

test('with every hunk decided, the inline diff shows what the server will write', () => {
  const ended = (value: string) => (value.endsWith('\n') ? value : `${value}\n`);
  fc.assert(
    fc.property(text, text, fc.infiniteStream(fc.boolean()), (before, after, choices) => {
      const edits = lineEdits(before, after);
      const hunks = edits.map((edit, index) => ({
        index,
        ...new PositionedText(before, 'utf-16').lspEdit(edit),
      }));
      const decisions = new Map(hunks.map(({ index }) => [index, choices.next().value as boolean]));
      const written = applyEdits(
        before,
        edits.filter((_, index) => decisions.get(index)),
      );
      assert.equal(mergedText({ before, hunks }, decisions), { text: ended(written), shown: [] });
      assert.is(mergedText({ before, hunks }, new Map()).shown.length, hunks.length);
    }),
    SEEDED,
  );
});

test("an approval's diff shows every changed line, even one that looks like a header", () => {
  fc.assert(
    fc.property(text, text, (before, after) => {
      const { body, added: plus, removed: minus } = unifiedHunks(before, lineEdits(before, after));
      const files = diffFiles(
        ['one.sql', 'two.sql'].map((name) => `--- a/${name}\n+++ b/${name}\n${body}`).join(''),
      );
      const count = (found: { kind: string }[], wanted: string) =>
        found.filter(({ kind }) => kind === wanted).length;
      assert.equal(
        files.map((file) => [file.name, count(file.lines, 'added'), count(file.lines, 'removed')]),
        [
          ['one.sql', plus, minus],
          ['two.sql', plus, minus],
        ],
      );
    }),
    SEEDED,
  );
});

test("a patch's binary files, modes and deletions are not hidden", () => {
  const patch = [
    'diff --git a/logo.png b/logo.png',
    'Binary files a/logo.png and b/logo.png differ',
    'diff --git a/run.sh b/run.sh',
    'new mode 100755',
    'diff --git a/old.txt b/old.txt',
    '--- a/old.txt',
    '+++ /dev/null',
    '@@ -1 +0,0 @@',
    '-gone',
  ];
  assert.equal(
    diffFiles(patch.join('\n')).map((file) => [file.name, file.lines[0].text]),
    [
      ['logo.png', patch[1]],
      ['run.sh', patch[3]],
      ['old.txt', 'gone'],
    ],
  );
});

test('a recorded session keeps each worker with its own steps', () => {
  const [, ...records] = readFileSync(
    new URL('../fixtures/sessions/v1-workers.jsonl', import.meta.url),
    'utf8',
  )
    .trim()
    .split('\n');
  const events = records.map((line) => JSON.parse(line)).filter(({ type }) => type);
  const workers = new Transcript(events).turns.flatMap((turn) => [...turn.workers.values()]);
  assert.ok(workers.length > 1);
  for (const { id, items } of workers) {
    const shown = items.flatMap((item) =>
      item.kind === 'steps' ? item.steps.map(({ start }) => start) : [],
    );
    assert.equal(
      shown,
      events.filter(({ type, workerId }) => type === 'tool-start' && workerId === id),
    );
  }
});

function feedOn(log: any[]) {
  const load = async ({ before = Number.POSITIVE_INFINITY, limit = 0 }) => ({
    events: log.filter(({ seq }) => seq < before).slice(-limit),
  });
  const feed = new SessionFeed('id', load, () => undefined);
  const texts = () =>
    feed.transcript.turns.flatMap(({ user, items }) => [user?.text, ...items.map((item: any) => item.text)]);
  return { feed, texts };
}

test('events that arrive during a load are neither lost nor doubled', async () => {
  for (let live = 0; live < 6; live++) {
    const events = numbered([...turnOf(1), ...turnOf(2)]);
    const log = events.slice(0, live);
    const { feed, texts } = feedOn(log);
    const loading = feed.refresh();
    for (const event of events.slice(live)) {
      log.push(event);
      feed.receive(event);
      await Promise.resolve();
    }
    await loading;
    assert.equal(texts(), ['Q1', 'A1', 'Q2', 'A2']);
  }
});

test("a running command's output is shown under its step, bounded, until its result comes", async () => {
  const step = { callId: 'c', name: 'run_terminal' };
  const log = numbered([turnOf(1)[0], { type: 'tool-start', title: 'Run', ...step }]);
  const { feed } = feedOn(log);
  const print = (text: string) => feed.receive({ ...log[1], type: 'tool-output', text });
  const output = () => (feed.transcript.turns[0].items[0] as any).steps[0].output;
  const loading = feed.refresh();
  print('one\n');
  await loading;
  print('two\n');
  assert.is(output(), 'one\ntwo\n');
  print('more\n'.repeat(1000));
  assert.is(output(), 'more\n'.repeat(200));
  feed.receive(numbered([{ type: 'tool-result', status: 'done', text: 'all', ...step }], 3)[0]);
  assert.is(output(), undefined);
});

test('pages hold whole turns, and together the whole session', async () => {
  const longTurn = [turnOf(0)[0], ...Array(1000).fill({ type: 'text', text: 'x' })];
  const events = numbered([
    ...longTurn,
    ...Array.from({ length: 300 }, (_, index) => turnOf(index + 1)).flat(),
  ]);
  const { feed } = feedOn(events);
  await feed.refresh();
  assert.ok(feed.hasEarlier);
  while (feed.hasEarlier) {
    assert.ok(feed.transcript.turns[0].user);
    await feed.loadEarlier();
  }
  assert.equal(feed.transcript.turns, new Transcript(events).turns);

  events.push(...numbered([turnOf(301)[0]], events.length + 1));
  feed.receive(events.at(-1));
  assert.ok(feed.transcript.turns.length < 150, 'A new message lets go of the earliest turns.');
  while (feed.hasEarlier) await feed.loadEarlier();
  assert.equal(feed.transcript.turns, new Transcript(events).turns);
});

test("another editor's turn is fetched, and a retry withdraws what followed", async () => {
  const log = numbered(turnOf(1));
  const { feed, texts } = feedOn(log);
  await feed.refresh();
  log.push(...numbered([...turnOf(2), turnOf(3)[0]], 4));
  feed.receive(log.at(-1));
  await until('the missed turn', () => texts().join() === 'Q1,A1,Q2,A2,Q3');
  for (const event of numbered([{ type: 'rewind', from: 4 }, ...turnOf(4)], 8)) feed.receive(event);
  assert.equal(texts(), ['Q1', 'A1', 'Q4', 'A4']);
});

test('a node added on the canvas leaves a workflow that runs, and removing it restores the graph', () => {
  const edges = ({ nodes }: any) =>
    nodes.flatMap(({ id, needs = [] }: any) => needs.map((need: string) => `${need}>${id}`)).sort();
  for (const workflow of BUILT_IN_WORKFLOWS.values()) {
    for (const kind of ['agent', 'command', 'reviewer'] as const) {
      const grown = added(moved(workflow, 'plan', { x: 0, y: 0 }), kind);
      const { problems } = checkWorkflow(JSON.parse(JSON.stringify(grown.workflow)));
      assert.equal(
        problems.map(({ message }) => message),
        kind === 'command' ? ['Node "command" has no command.'] : [],
      );
      assert.equal(edges(removed(grown.workflow, grown.id)), edges(workflow));
    }
  }
});

test('a condition holds no empty part, and outlives the node that it named', () => {
  const stored = (value: unknown) => value && JSON.parse(JSON.stringify(value));
  const both = { node: 'a', says: 'x', changed: ['*'] };
  for (const [before, part, after] of [
    [{}, { node: 'a' }, { node: 'a', is: 'passed' }],
    [both, { node: 'b' }, { ...both, node: 'b' }],
    [both, { says: '', changed: [] }, { node: 'a' }],
    [{ node: 'a', is: 'failed' }, { node: '' }, undefined],
  ] as any[])
    assert.equal(stored(withCondition(before, part)), after);
  const nodes = [
    { id: 'a', kind: 'agent' },
    { id: 'b', kind: 'agent', when: both },
  ] as any;
  assert.equal(removed({ nodes }, 'a').nodes[0].when, { changed: ['*'] });
});

test('a graph with a cycle and a missing node can still be drawn', () => {
  const nodes = [
    { id: 'constructor', kind: 'agent', needs: ['b', 'missing', 'constructor'] },
    { id: 'b', kind: 'agent', needs: ['constructor'] },
  ] as any;
  assert.equal(
    [...positionsOf({ nodes }).values()].map(({ x, y }) => Number.isFinite(x + y)),
    [true, true],
  );
});

test('every setting is in the Settings UI, and only harmless ones count in an untrusted workspace', () => {
  const keys = manifest.contributes.configuration.flatMap(({ properties }) => Object.keys(properties));
  const expected = new Set(
    [...SETTINGS_BY_KEY.keys()].map((key) => `llmAssistant.${key.replace(/\.NAME\..*/, '')}`),
  );
  assert.equal(keys.toSorted(), [...expected].sort());
  const { restrictedConfigurations } = manifest.capabilities.untrustedWorkspaces;
  for (const key of ['providers', 'mcp.servers', 'agent.requireConfirmation', 'workflow.cliPaths'])
    assert.ok(restrictedConfigurations.includes(`llmAssistant.${key}`), key);
});
