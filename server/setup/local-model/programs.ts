import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../core/errors.ts';
import { causeIn } from '../../local/loopback-server.ts';
import { runProgram } from '../../process/run.ts';
import { isExecutable, which } from '../../process/which.ts';
import type { SetupContext } from '../setup-ui.ts';
import { installLlamaRelease, releaseSuffix } from './llama-release.ts';
import { PACKAGE_MANAGERS, type Package } from './package-managers.ts';

export const LLAMA_SERVER: Package = {
  program: 'llama-server',
  name: 'llama.cpp',
  wingetId: 'ggml.llamacpp',
  checkArgument: '--version',
  wantsGpu: true,
};

export const OLLAMA: Package = {
  program: 'ollama',
  name: 'ollama',
  wingetId: 'Ollama.Ollama',
  // `--version` would also call the user's own Ollama server.
  checkArgument: '--help',
  wantsGpu: false,
};

interface Installer {
  name: string;
  run: () => Promise<void>;
}

const INSTALL_TIMEOUT_MS = 45 * 60_000;
const CHECK_TIMEOUT_MS = 60_000;

/** A copy that runs: from `PATH`, or from an earlier install. */
export async function findProgram(wanted: Package, context: SetupContext): Promise<string | undefined> {
  const { variables } = context.environment;
  const prefix = prefixOf(wanted, context);
  const folders = [
    prefix,
    ...PACKAGE_MANAGERS.flatMap((manager) => manager.folders(wanted, prefix, variables)),
  ];
  const file = wanted.program + (process.platform === 'win32' ? '.exe' : '');
  const installed = folders.map((folder) => join(folder, file)).filter(isExecutable);
  for (const command of new Set([which(wanted.program, variables), ...installed])) {
    if (!command) continue;
    const options = { env: variables, timeoutMs: CHECK_TIMEOUT_MS, signal: context.signal };
    const result = await runProgram({ command, args: [wanted.checkArgument] }, options).catch(
      () => undefined,
    );
    context.signal.throwIfAborted();
    if (result?.exitCode === 0) return command;
  }
  return undefined;
}

/** Says how `installProgram` would go about it. Throws when it has no way. */
export function planInstall(wanted: Package, context: SetupContext): string {
  const ways = installersFor(wanted, context).map(({ name }) => name);
  if (ways.length === 0) throw notInstalled(wanted, 'no package manager that has it was found');
  return `install ${wanted.name} from ${ways.join(', or else ')}`;
}

export async function installProgram(wanted: Package, context: SetupContext): Promise<string> {
  const { ui, signal } = context;
  for (const { name, run } of installersFor(wanted, context)) {
    ui.say(`Installing ${wanted.name} from ${name}; this can take a few minutes…`);
    try {
      // What an interrupted install left behind would make the next one fail.
      rmSync(prefixOf(wanted, context), { recursive: true, force: true });
      await run();
      const program = await findProgram(wanted, context);
      if (program) return program;
      ui.say(`That left no ${wanted.program} that runs here.`);
    } catch (error) {
      signal.throwIfAborted();
      ui.say(`That did not work: ${messageOf(error)}`);
    }
  }
  throw notInstalled(wanted, 'it could not be installed');
}

function installersFor(wanted: Package, context: SetupContext): Installer[] {
  const { environment, signal } = context;
  const env = environment.variables;
  const prefix = prefixOf(wanted, context);
  const installers = PACKAGE_MANAGERS.flatMap(({ name, installArgs }): Installer[] => {
    const command = which(name, env);
    if (!command) return [];
    const run = async (): Promise<void> => {
      const program = { command, args: installArgs(wanted, prefix, env) };
      const result = await runProgram(program, { env, timeoutMs: INSTALL_TIMEOUT_MS, signal });
      if (result.timedOut) throw new Error(`${name} took too long.`);
      if (result.exitCode !== 0) throw new Error(`${name} failed${causeIn(result.output)}.`);
    };
    return [{ name, run }];
  });
  if (wanted === LLAMA_SERVER && releaseSuffix()) {
    installers.push({ name: 'its official release', run: () => installLlamaRelease(prefix, context) });
  }
  return installers;
}

function prefixOf({ name }: Package, { environment }: SetupContext): string {
  return join(environment.dataDir, 'programs', name);
}

function notInstalled({ name, program }: Package, cause: string): UserError {
  return new UserError(`${name} is needed, but ${cause}; put ${program} on PATH and run "llma setup" again.`);
}
