import assert from 'node:assert/strict';
import { setImmediate as nextTick } from 'node:timers/promises';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { updateJsonc } from '../../server/config/update-jsonc.ts';
import { BUILT_IN_WORKFLOWS } from '../../server/workflow/built-in.ts';
import { schedule } from '../../server/workflow/scheduler.ts';
import { checkWorkflow } from '../../server/workflow/validate.ts';
import { FakeEditor } from '../support/fake-editor.ts';
import { test } from '../support/test.ts';
import { around, play, project, write } from './team.ts';

/** Valid graphs: each agent needs the gate or some earlier agents, and the nodes stand in any order. */
const graphs = fc
  .array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 1, maxLength: 6 })
  .map((picks) =>
    around(
      picks.map((own, index) => ({
        id: `n${index}`,
        needs: index > 0 && own.length > 0 ? own.map((pick) => `n${pick % index}`) : ['ok'],
      })),
    ),
  )
  .chain((nodes) => fc.shuffledSubarray(nodes, { minLength: nodes.length })) as fc.Arbitrary<
  { id: string; kind: string; needs?: string[] }[]
>;

test('the scheduler keeps order and the limit, wastes no slot, and starts nothing after a failure', async () => {
  await fc.assert(
    fc.asyncProperty(
      graphs,
      fc.integer({ min: 1, max: 4 }),
      fc.infiniteStream(fc.nat()),
      fc.option(fc.nat(9)),
      async (nodes, limit, picks, failAt) => {
        assert.deepEqual(checkWorkflow({ nodes }).problems, []);
        const running = new Map<string, { resolve(): void; reject(error: Error): void }>();
        const finished: string[] = [];
        let failed = false;
        const faults: string[] = [];
        const outcome = schedule(nodes, limit, ({ id, needs = [] }) => {
          if (failed || running.size >= limit || !needs.every((need) => finished.includes(need)))
            faults.push(id);
          return new Promise((resolve, reject) => running.set(id, { resolve, reject }));
        }).catch(() => 'failed');
        while (running.size > 0) {
          const ready = nodes.filter(
            ({ id, needs = [] }) => !finished.includes(id) && needs.every((need) => finished.includes(need)),
          );
          if (!failed) assert.equal(running.size, Math.min(limit, ready.length));
          const [id, task] = [...running][picks.next().value % running.size];
          running.delete(id);
          if (finished.length === failAt && !failed) {
            failed = true;
            task.reject(new Error(id));
          } else {
            finished.push(id);
            task.resolve();
          }
          await nextTick();
        }
        assert.deepEqual(
          [faults, await outcome, finished.length === nodes.length],
          [[], failed ? 'failed' : undefined, !failed],
        );
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});

test(
  'whole runs of random graphs respect order, the parallel limit and both gates',
  async () => {
    const { scratch, model } = await project({ inGit: false });
    const editor = await FakeEditor.start(scratch);
    const answers = fc.constantFrom(['once', 'once'], ['once', 'once'], ['once', 'deny'], ['deny']);
    let round = 0;
    await fc.assert(
      fc.asyncProperty(graphs, fc.integer({ min: 1, max: 3 }), answers, async (nodes, limit, decisions) => {
        const agents = nodes.filter(({ kind }) => kind === 'agent').map(({ id }) => id);
        const folder = `round-${++round}`;
        scratch.configure({ ...model.settings(), workflow: { maxParallelAgents: limit } });
        scratch.write('.llma/workflows/own.json', { nodes });
        play(model, Object.fromEntries(agents.map((id) => [id, [write(`${folder}/${id}`, id)]])));
        const pending = [...decisions];
        let touchedEarly = false;
        editor.handlers['llma/approve'] = () => (
          (touchedEarly ||= scratch.exists(folder)), { decision: pending.shift() }
        );
        const seen = editor.events.length;
        const { status, error } = await editor.send('Do it', { mode: 'agent', workflow: 'own' });
        const [running, done] = [new Set(), new Set()];
        for (const event of editor.events.slice(seen).filter(({ type }) => type === 'worker')) {
          if (event.status === 'running') running.add(event.node);
          else running.delete(event.node);
          if (event.status === 'done') done.add(event.node);
          const { needs = [] } = nodes.find(({ id }) => id === event.node)!;
          assert.ok(
            running.size <= limit && (event.status !== 'running' || needs.every((need) => done.has(need))),
          );
        }
        const applied = !decisions.includes('deny');
        assert.deepEqual([status, pending, touchedEarly], [applied ? 'done' : 'cancelled', [], false], error);
        for (const id of agents)
          assert.deepEqual(
            [done.has(id), scratch.exists(`${folder}/${id}`)],
            [decisions[0] === 'once', applied],
          );
      }),
      { seed: 11, numRuns: 10, endOnFailure: true },
    );
  },
  { timeoutMs: 360_000 },
);

test('a bad graph is refused, naming the node', () => {
  const changed = (id: string, change: object | null, ...more: object[]) => [
    ...around([{ id: 'a' }, { id: 'b', needs: ['a'] }]).flatMap((node: any) =>
      node.id !== id ? node : change ? { ...node, ...change } : [],
    ),
    ...more,
  ];
  const cases: [object[], string | undefined, RegExp][] = [
    [changed('a', { needs: ['ok', 'b'] }), 'a', /in a cycle, through "b"/],
    [changed('a', { needs: ['a'] }), 'a', /cycle/],
    [changed('b', { needs: ['ghost'] }), 'b', /unknown node "ghost"/],
    [changed('plan', { kind: 'agent' }), undefined, /no planner/],
    [changed('ok', { kind: 'agent' }), undefined, /no plan-gate/],
    [changed('apply', null), undefined, /no patch-gate/],
    [changed('ok', { needs: [] }), 'ok', /does not follow the planner/],
    [changed('a', { needs: ['plan'] }), 'a', /does not follow the plan gate/],
    [changed('review', { needs: ['a'] }), 'b', /does not reach the reviewer/],
    [changed('apply', { needs: ['b'] }), 'apply', /does not follow the reviewer/],
    [
      changed('', null, { id: 'late', kind: 'agent', needs: ['apply'] }),
      'late',
      /does not reach the reviewer/,
    ],
    [
      changed('', null, { id: 't', kind: 'command', command: 'x', needs: ['a'] }),
      't',
      /does not reach the patch gate/,
    ],
    [changed('', null, { id: 'A', kind: 'agent' }), 'A', /twice/],
    [changed('', null, { id: 'two', kind: 'patch-gate' }), 'two', /second patch-gate/],
    [changed('b', { kind: 'command' }), 'b', /has no command/],
    [changed('b', { need: ['a'] }), 'b', /unknown key "need"; did you mean "needs"/],
    [changed('b', { runner: 'gpt' }), 'b', /runner: expected one of "builtin"/],
    [changed('b', { id: '../b' }), '../b', /letters, digits/],
    [changed('ok', { when: { changed: ['*'] } }), 'ok', /takes no "when"/],
    [changed('a', { when: { node: 'b', is: 'passed' } }), 'a', /condition on "b"/],
    [changed('b', { when: { node: 'a' } }), 'b', /no outcome \("is"\) or text \("says"\)/],
    [changed('b', { when: { node: 'a', says: '' } }), 'b', /no outcome/],
    [changed('b', { when: { is: 'passed' } }), 'b', /names no "node"/],
    [changed('b', { when: { changed: [] } }), 'b', /no glob/],
    [changed('b', { when: {} }), 'b', /empty condition/],
    [changed('review', { onFailure: { backTo: 'plan' } }), 'review', /not an agent/],
    [around(Array.from({ length: 200 }, (_, index) => ({ id: `n${index}` }))), undefined, /100/],
  ];
  for (const [nodes, node, message] of cases) {
    const [problem] = checkWorkflow({ version: 1, nodes }).problems;
    assert.match(problem?.message ?? '', message);
    assert.equal(problem.node, node, problem.message);
  }
  assert.match(checkWorkflow({ version: 2, steps: [] }).problems[0].message, /newer llma/);
  for (const workflow of BUILT_IN_WORKFLOWS.values()) assert.deepEqual(checkWorkflow(workflow).problems, []);
});

test('a bad graph, a broken file or a wrong name runs nothing', async () => {
  const { scratch, model, run, kept } = await project({
    nodes: around([{ id: 'loop', needs: ['ok', 'loop'] }]),
  });
  scratch.write('.llma/workflows/torn.json', '{\n"nodes": [\n{ "id" "x" }]}');
  scratch.write('.llma/workflows/role.json', { nodes: around([{ id: 'a', role: 'poet' }]) });
  const expected = {
    own: /own\.json:\d+ cannot run\. Node "loop" is in a cycle/,
    torn: /torn\.json:3: not valid JSON/,
    role: /no \.llma\/agents\/poet\.md/,
    'quick-fox': /did you mean "quick-fix"/,
  };
  for (const [name, message] of Object.entries(expected)) {
    const { code, stderr } = await run('', '--yes', '--workflow', name);
    assert.match(stderr, message);
    assert.equal(code, 1);
  }
  for (const args of [[], ['--task', ' '], ['--task', 'x', '--workspace', 'nowhere']])
    assert.equal((await scratch.llma(['run', ...args])).code, 2);
  assert.deepEqual([model.requests, await kept()], [[], []]);
});

test('workflows are listed, cloned, saved with their comments, made the default and deleted', async () => {
  const { scratch, model, run, asked } = await project();
  const editor = await FakeEditor.start(scratch);
  const request = (name: string, params = {}) => editor.request(`llma/workflow/${name}`, params);
  const { workflow, name } = await request('clone', { name: 'multi-branch' });
  assert.deepEqual(
    [name, (await request('clone', { name: 'multi-branch' })).name],
    ['multi-branch-copy', 'multi-branch-copy-2'],
  );
  const file = `.llma/workflows/${name}.json`;
  scratch.write(file, scratch.read(file).replace('"id": "tests",', '"id": "tests", // Keep this.'));
  workflow.nodes.splice(2, 1);
  assert.equal((await request('save', { name, workflow })).problems[0].node, 'review');
  workflow.nodes[3].needs = ['tests'];
  assert.deepEqual(
    [await request('validate', { workflow }), (await request('save', { name, workflow })).problems],
    [{ problems: [] }, []],
  );
  assert.match(scratch.read(file), /Keep this/);

  await request('setDefault', { name });
  await run('', '--yes');
  assert.deepEqual([asked('tests').length, asked('code').length], [1, 0]);
  scratch.configure({ ...model.settings(), workflow: { default: 'three-clis' } });
  assert.equal((await request('list')).default, 'three-clis');
  await request('delete', { name });
  assert.deepEqual(
    (await request('list')).workflows.map((entry: any) => entry.name),
    [...BUILT_IN_WORKFLOWS.keys(), 'multi-branch-copy-2'],
  );
  assert.match(await editor.failure('llma/workflow/delete', { name: 'quick-fix' }), /built in/);
  assert.match(
    await editor.failure('llma/workflow/save', { name: '../config', workflow }),
    /cannot name a workflow/,
  );
  scratch.write(file, '{ "nodes": [ half written');
  assert.match(await editor.failure('llma/workflow/save', { name, workflow }), /left as it is/);
});

test('updated JSONC always holds the wanted value', () => {
  fc.assert(
    fc.property(graphs, graphs, fc.constantFrom(0, 2), (before, after, indent) => {
      const text = updateJsonc(`// Mine.\n${JSON.stringify({ nodes: before }, null, indent)}`, {
        version: 1,
        nodes: after,
      });
      assert.equal(
        JSON.stringify(checkWorkflow(parse(text)).workflow),
        JSON.stringify(checkWorkflow({ version: 1, nodes: after }).workflow),
      );
      if (indent) assert.match(text, /Mine/);
    }),
    { seed: 3, numRuns: 100 },
  );
});
