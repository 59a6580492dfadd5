import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { formatBytes } from '../../core/limits.ts';
import type { Settings } from '../../core/settings/index.ts';
import { type LocalSetup, localSetupFile, type ManagedSetup, serverFor } from '../../local/local-setup.ts';
import { ServerLease, StartFailure } from '../../local/server-lease.ts';
import { chooseModel, LOCAL_PROVIDER } from '../../model/target.ts';
import { acquireLock } from '../../process/lock.ts';
import type { SetupContext } from '../setup-ui.ts';
import { type ModelsPlan, ownModel, planModels, readyModels } from './models.ts';
import { findProgram, installProgram, LLAMA_SERVER, planInstall } from './programs.ts';
import { findRunningServer, servesStill } from './running-server.ts';

/**
 * Leaves a working local model, or returns false if the user declines. One that works already is kept,
 * unless `modelFile` names a GGUF file to use. Nothing is recorded until the model has loaded.
 */
export async function setUpLocalModel(context: SetupContext, modelFile?: string): Promise<boolean> {
  const { environment, ui } = context;
  const file = localSetupFile(environment);
  const lock = await acquireLock(join(environment.dataDir, 'run', 'setup.lock'));
  if (!lock) throw new UserError('Another "llma setup" is running; wait for it to finish.');
  try {
    const current = file.read();
    if (current && modelFile === undefined) {
      const fault = await faultOf(current, context);
      ui.say(fault ? `The local model needs repair: ${fault}.` : `Already set up: ${describe(current)}.`);
      if (!fault) return true;
    }
    const known = modelFile === undefined ? modelsWithoutProgram(current) : ownModel(modelFile);
    const running = known ? undefined : await offerRunningServer(context);
    const setup = running ?? (await installManaged(known ?? (await planModels(context)), context));
    if (!setup) return false;
    await file.write(setup);
    ui.say(`Ready: ${describe(setup)}.`);
    return true;
  } finally {
    lock.release();
  }
}

/** Whether any request would go to the local model under these settings. */
export function usesLocalModel(settings: Settings): boolean {
  if (Object.hasOwn(settings.providers, LOCAL_PROVIDER)) return false;
  const { defaultModel, autocomplete, agent, chat } = settings;
  const names = [
    defaultModel,
    autocomplete.model,
    autocomplete.nextEditModel,
    agent.model,
    chat.summaryModel,
  ];
  return names.some((name) => chooseModel(settings, name || undefined).provider === LOCAL_PROVIDER);
}

/** When only llama-server has gone, the models that the user chose are kept. */
function modelsWithoutProgram(setup: LocalSetup | undefined): ModelsPlan | undefined {
  if (setup?.kind !== 'managed' || existsSync(setup.program)) return undefined;
  const { chat, completion } = setup;
  if (![chat, completion ?? chat].every(({ path }) => existsSync(path))) return undefined;
  return readyModels({ chat, completion });
}

async function offerRunningServer({ environment, ui }: SetupContext): Promise<LocalSetup | undefined> {
  const found = await findRunningServer(environment.variables);
  if (!found) return undefined;
  ui.say(`${found.product} is running, with ${describe(found.setup)}.`);
  return (await ui.confirm('Use the server that is running?')) ? found.setup : undefined;
}

async function installManaged(models: ModelsPlan, context: SetupContext): Promise<ManagedSetup | undefined> {
  const { ui } = context;
  const found = await findProgram(LLAMA_SERVER, context);
  const steps = [...(found ? [] : [planInstall(LLAMA_SERVER, context)]), ...models.steps];
  if (steps.length > 0) {
    ui.say(['To run a model on this machine, llma will:', ...steps].join('\n  - '));
    const installs = [...(found ? [] : [LLAMA_SERVER.name]), ...models.installs];
    if (!(await ui.confirm(questionAbout(models.bytes, installs)))) return undefined;
  }
  const program = found ?? (await installProgram(LLAMA_SERVER, context));
  const id = randomBytes(16).toString('hex');
  const setup: ManagedSetup = { kind: 'managed', id, program, ...(await models.fetch()) };
  ui.say('Checking that the model loads…');
  const fault = await faultOf(setup, context);
  if (!fault) return setup;
  throw new UserError(
    `The model did not load: ${fault}. Update ${program}, or choose another model with "llma setup --model FILE.gguf".`,
  );
}

/** It must be enough to answer by: an editor may show nothing else. */
function questionAbout(bytes: number, installs: string[]): string {
  const programs = installs.join(' and ');
  if (bytes === 0) return `Install ${programs}?`;
  return `Download ${formatBytes(bytes)}${programs && `, and install ${programs}`}?`;
}

async function faultOf(
  setup: LocalSetup,
  { environment, signal }: SetupContext,
): Promise<string | undefined> {
  if (setup.kind === 'external') {
    return (await servesStill(setup)) ? undefined : `${setup.baseUrl} no longer serves ${setup.chat}`;
  }
  const purposes = setup.completion ? (['completion', 'chat'] as const) : (['chat'] as const);
  const leases = purposes.map((purpose) => new ServerLease(serverFor(setup, purpose), environment));
  try {
    await Promise.all(leases.map((lease) => lease.server(signal)));
    return undefined;
  } catch (error) {
    if (error instanceof StartFailure) return error.reason;
    throw error;
  } finally {
    for (const lease of leases) lease.release();
  }
}

function describe(setup: LocalSetup): string {
  const [chat, completion, where] =
    setup.kind === 'external'
      ? [setup.chat, setup.completion, ` at ${setup.baseUrl}`]
      : [setup.chat.name, (setup.completion ?? setup.chat).name, ''];
  return chat === completion
    ? `${chat} for chat and ghost text${where}`
    : `${chat} for chat and ${completion} for ghost text${where}`;
}
