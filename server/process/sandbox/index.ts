import { runProgram } from '../run.ts';
import type { Program } from '../spawn-group.ts';
import { isExecutable, which } from '../which.ts';
import { inBubblewrap } from './bubblewrap.ts';
import { inSeatbelt, SANDBOX_EXEC } from './seatbelt.ts';
import type { SandboxSpec } from './spec.ts';

export type Sandbox = (program: Program, spec: SandboxSpec) => Program;

const PROBE_TIMEOUT_MS = 10_000;

/** The platform's sandbox, if it really starts: containers and some distributions forbid user namespaces. */
export async function findSandbox(variables: NodeJS.ProcessEnv): Promise<Sandbox | undefined> {
  const sandbox = candidate(variables);
  if (!sandbox) return undefined;
  const spec = {
    cwd: '/',
    writable: [],
    hiddenFolders: [],
    readable: [],
    frozen: [],
    pinned: [],
    secrets: [],
  };
  const probe = await runProgram(sandbox({ command: '/bin/sh', args: ['-c', ':'] }, spec), {
    env: variables,
    timeoutMs: PROBE_TIMEOUT_MS,
  });
  return probe.exitCode === 0 ? sandbox : undefined;
}

function candidate(variables: NodeJS.ProcessEnv): Sandbox | undefined {
  if (process.platform === 'darwin') return isExecutable(SANDBOX_EXEC) ? inSeatbelt : undefined;
  const bwrap = process.platform === 'linux' ? which('bwrap', variables) : undefined;
  return bwrap === undefined ? undefined : (program, spec) => inBubblewrap(bwrap, program, spec);
}
