// Keeps keys and tokens: in the system's keychain, or else in a file that only the user can read.
import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Environment } from '../config/environment.ts';
import { onceReleased } from '../core/held-open.ts';
import { runProgram } from './run.ts';
import { shellProgram } from './spawn-group.ts';
import { which } from './which.ts';

/** The user may have to unlock it. */
const TIMEOUT_MS = 60_000;

interface Keychain {
  program: string;
  /** The key goes through standard input, never into arguments, which other users can see. */
  store(provider: string, key: string): { args: string[]; input: string };
  lookUp(provider: string): string[];
  forget(provider: string): string[];
}

const KEYCHAINS: Partial<Record<NodeJS.Platform, Keychain>> = {
  linux: {
    program: 'secret-tool',
    store: (provider, key) => ({
      args: ['store', `--label=llma ${provider}`, 'service', 'llma', 'provider', provider],
      input: key,
    }),
    lookUp: (provider) => ['lookup', 'service', 'llma', 'provider', provider],
    forget: (provider) => ['clear', 'service', 'llma', 'provider', provider],
  },
  darwin: {
    program: 'security',
    store: (provider, key) => ({
      args: ['-i'],
      input: `add-generic-password -U -s llma -a ${provider} -X ${Buffer.from(key).toString('hex')}\n`,
    }),
    lookUp: (provider) => ['find-generic-password', '-s', 'llma', '-a', provider, '-w'],
    forget: (provider) => ['delete-generic-password', '-s', 'llma', '-a', provider],
  },
};

/** Puts a key in the system's keychain, or else in a file that only the user can read. Gives its `apiKeyCommand`. */
export async function storeKey(
  environment: Environment,
  provider: string,
  key: string,
): Promise<{ command: string; where: string }> {
  const options = { env: environment.variables, timeoutMs: TIMEOUT_MS };
  const { keychain, program } = keychainOf(environment) ?? {};
  if (keychain && program) {
    const { args, input } = keychain.store(provider, key);
    const command = [quoted(program), ...keychain.lookUp(provider)].join(' ');
    await runProgram({ command: program, args }, { ...options, input });
    if ((await runProgram(shellProgram(command), options)).stdout.trim() === key) {
      await rm(keyFile(environment, provider), { force: true });
      return { command, where: "the system's keychain" };
    }
  }
  const path = keyFile(environment, provider);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await onceReleased(() => writeFileAtomic(path, `${key}\n`, { mode: 0o600 }));
  return {
    command: `${process.platform === 'win32' ? 'type' : 'cat'} ${quoted(path)}`,
    where: `${path}, which only you can read`,
  };
}

export async function readKey(environment: Environment, account: string): Promise<string | undefined> {
  const inFile = await readFile(keyFile(environment, account), 'utf8').catch(() => undefined);
  const { keychain, program } = keychainOf(environment) ?? {};
  if (inFile ?? !(keychain && program)) return inFile?.trim();
  const lookUp = { command: program ?? '', args: keychain?.lookUp(account) ?? [] };
  return (
    (await runProgram(lookUp, { env: environment.variables, timeoutMs: TIMEOUT_MS })).stdout.trim() ||
    undefined
  );
}

export async function forgetKey(environment: Environment, provider: string): Promise<void> {
  const { keychain, program } = keychainOf(environment) ?? {};
  if (keychain && program)
    await runProgram(
      { command: program, args: keychain.forget(provider) },
      { env: environment.variables, timeoutMs: TIMEOUT_MS },
    );
  await rm(keyFile(environment, provider), { force: true });
}

function keychainOf({ variables }: Environment): { keychain: Keychain; program?: string } | undefined {
  const keychain = KEYCHAINS[process.platform];
  return keychain && { keychain, program: which(keychain.program, variables) };
}

function keyFile({ dataDir }: Environment, provider: string): string {
  return join(dataDir, 'keys', encodeURIComponent(provider));
}

function quoted(path: string): string {
  return process.platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}
