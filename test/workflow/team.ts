import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, type ModelRequest, ModelServer, type Script } from '../support/model-server.ts';
import { type Files, Scratch } from '../support/scratch.ts';

/** What each of `planner`, `reviewer` and the agents, by id, says, in order. After that, each reports that it is done. */
export type Cast = Record<string, Script[]>;

export const write = (path: string, content: string) => call('write_file', { path, content });
export const shell = (command: string) => call('run_terminal', { command });

export function speakerOf({ body }: ModelRequest) {
  const [system, task] = body.messages.map(({ content }: any) => content?.[0]?.text ?? content);
  return /You are the agent "([^"]+)"/.exec(task)?.[1] ?? /^You are the (\w+)/.exec(system)?.[1] ?? 'main';
}

export function play(model: ModelServer, cast: Cast) {
  model.fallback = (request) => {
    const speaker = speakerOf(request);
    const next =
      cast[speaker]?.shift() ?? (speaker === 'reviewer' ? 'Fine.\nVERDICT: APPROVE' : `${speaker} is done.`);
    return typeof next === 'function' ? next(request) : next;
  };
}

/** A project, in git unless told otherwise, whose model plays `cast`. */
export async function project({
  files = {} as Files,
  cast = {} as Cast,
  settings = {},
  inGit = true,
  nodes = undefined as object[] | undefined,
} = {}) {
  const scratch = new Scratch({
    'a.txt': 'one\n',
    ...files,
    ...(nodes && { '.llma/workflows/own.json': { version: 1, nodes } }),
  });
  const model = await ModelServer.start();
  play(model, cast);
  scratch.configure({ ...model.settings(), retry: { enabled: false }, ...settings });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], {
      cwd: scratch.root,
      env: scratch.env,
      stdio: 'pipe',
    }).toString();
  if (inGit)
    for (const args of [
      ['init', '-b', 'main'],
      ['add', '-A'],
      ['commit', '-m', 'First'],
    ])
      git(...args);
  const run = (input: string, ...flags: string[]) =>
    scratch.llma(['run', '--task', 'Do the task', ...(nodes ? ['--workflow', 'own'] : []), ...flags], input);
  const asked = (speaker: string) =>
    model.requests
      .filter((request) => speakerOf(request) === speaker)
      .map(({ body }) => JSON.stringify(body.messages));
  const kept = async () => JSON.parse((await scratch.llma(['runs', '--json'])).stdout).runs;
  const trust = () => scratch.llma(['trust'], 'y\n');
  return { scratch, model, git, run, asked, kept, trust };
}

/** The usual ends around `middle`. A node with no `needs` follows the plan gate; the reviewer follows them all. */
export function around(middle: Record<string, unknown>[], reviewer = {}) {
  return [
    { id: 'plan', kind: 'planner' },
    { id: 'ok', kind: 'plan-gate', needs: ['plan'] },
    ...middle.map((node) => ({ kind: 'command' in node ? 'command' : 'agent', needs: ['ok'], ...node })),
    { id: 'review', kind: 'reviewer', needs: middle.map(({ id }) => id), ...reviewer },
    { id: 'apply', kind: 'patch-gate', needs: ['review'] },
  ];
}

/** Every file under `folder`, with its mode and content. */
export function treeOf(folder: string, prefix = ''): Record<string, string> {
  const entries = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) return Object.entries(treeOf(path, `${prefix}${name}/`));
    const content = stats.isSymbolicLink()
      ? readlinkSync(path)
      : createHash('sha1').update(readFileSync(path)).digest('hex');
    return [[prefix + name, `${stats.mode.toString(8)} ${content}`]];
  });
  return Object.fromEntries(entries);
}
