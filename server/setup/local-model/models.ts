import { closeSync, mkdirSync, openSync, readSync, rmSync, statfsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isMissing, messageOf, UserError } from '../../core/errors.ts';
import { formatBytes } from '../../core/limits.ts';
import type { ModelPurpose } from '../../core/local-endpoint.ts';
import { bytesToFetch } from '../../local/download.ts';
import type { ModelFile } from '../../local/local-setup.ts';
import type { SetupContext } from '../setup-ui.ts';
import { type CatalogModel, candidatesFor } from './catalog.ts';
import { downloadWithProgress } from './download-step.ts';
import { type HubFile, lookUpModel } from './hub.ts';
import { findProgram, installProgram, OLLAMA, planInstall } from './programs.ts';
import { convertToGguf } from './safetensors.ts';

export interface ModelsPlan {
  /** What needs the user's consent. */
  steps: string[];
  /** The size of the models that the steps download, and the programs that they install. */
  bytes: number;
  installs: string[];
  fetch(): Promise<ModelFiles>;
}

interface ModelFiles {
  chat: ModelFile;
  completion?: ModelFile;
}

interface Choice {
  model: CatalogModel;
  folder: string;
  targets: { file: HubFile; path: string }[];
}

const OWN_MODEL_CONTEXT_TOKENS = 8192;
/** A conversion holds the download, Ollama's copy of it, a 16-bit GGUF and the result. */
const CONVERSION_COPIES = 4;

/** Picks the best models that this machine can run and the hub will give. Downloads nothing yet. */
export async function planModels(context: SetupContext): Promise<ModelsPlan> {
  const chat = await firstAvailable('chat', context);
  if (!chat)
    throw new UserError(
      'No chat model could be fetched; get a GGUF file and run "llma setup --model FILE.gguf".',
    );
  const completion = await firstAvailable('completion', context);
  if (!completion)
    context.ui.say(`${chat.model.name} will write ghost text too, less well than a code model.`);
  const choices = completion ? [chat, completion] : [chat];
  requireDiskSpace(choices, context);
  const converted = choices.filter(({ model }) => model.weights === 'safetensors');
  const installs = converted.length > 0 && !(await findProgram(OLLAMA, context)) ? [OLLAMA] : [];
  return {
    steps: [
      downloadStep(chat, completion ? 'chat' : 'chat and ghost text'),
      ...(completion ? [downloadStep(completion, 'ghost text')] : []),
      ...installs.map((wanted) => planInstall(wanted, context)),
      ...converted.map(({ model }) => `convert ${model.name} to GGUF with ollama`),
    ],
    bytes: sizeOf(choices),
    installs: installs.map(({ name }) => name),
    fetch: async () => ({
      chat: await fetchModel(chat, context),
      completion: completion && (await fetchModel(completion, context)),
    }),
  };
}

/** A file that the user has already. It is used where it is. */
export function ownModel(path: string): ModelsPlan {
  const magic = Buffer.alloc(4);
  try {
    const descriptor = openSync(path, 'r');
    try {
      readSync(descriptor, magic);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    throw new UserError(
      isMissing(error) ? `${path} does not exist.` : `${path} cannot be read: ${messageOf(error)}.`,
    );
  }
  if (magic.toString() !== 'GGUF') throw new UserError(`${path} is not a GGUF model file.`);
  const name = basename(path).replace(/\.gguf$/i, '');
  const chat = { name, path, contextTokens: OWN_MODEL_CONTEXT_TOKENS, args: [] };
  return readyModels({ chat });
}

export function readyModels(files: ModelFiles): ModelsPlan {
  return { steps: [], bytes: 0, installs: [], fetch: () => Promise.resolve(files) };
}

async function firstAvailable(purpose: ModelPurpose, context: SetupContext): Promise<Choice | undefined> {
  const candidates = candidatesFor(purpose);
  for (const [index, model] of candidates.entries()) {
    const found = await lookUpModel(model, context);
    if ('files' in found) {
      const folder = join(context.environment.dataDir, 'models', model.name);
      return { model, folder, targets: found.files.map((file) => ({ file, path: join(folder, file.name) })) };
    }
    const next = candidates[index + 1];
    context.ui.say(
      `${model.name} is not available (${found.refusal})${next ? `; trying the smaller ${next.name}` : ''}.`,
    );
  }
  return undefined;
}

function downloadStep(choice: Choice, use: string): string {
  return `download ${choice.model.repository} (${formatBytes(sizeOf([choice]))}) for ${use}, into ${choice.folder}`;
}

function sizeOf(choices: Choice[]): number {
  return choices.flatMap(({ targets }) => targets).reduce((sum, { file }) => sum + file.bytes, 0);
}

function requireDiskSpace(choices: Choice[], { environment: { dataDir } }: SetupContext): void {
  const needed = choices
    .flatMap(({ model, targets }) => {
      const extraCopies = model.weights === 'safetensors' ? CONVERSION_COPIES - 1 : 0;
      return targets.map(({ file, path }) => bytesToFetch(file, path) + extraCopies * file.bytes);
    })
    .reduce((sum, bytes) => sum + bytes, 0);
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const { bavail, bsize } = statfsSync(dataDir);
  if (needed <= bavail * bsize) return;
  throw new UserError(
    `The models need ${formatBytes(needed)} in ${dataDir}, which has ${formatBytes(bavail * bsize)} free; make room, or set XDG_DATA_HOME to another disk.`,
  );
}

async function fetchModel({ model, folder, targets }: Choice, context: SetupContext): Promise<ModelFile> {
  const { name, contextTokens, args = [] } = model;
  await downloadWithProgress(name, targets, context);
  const gguf = targets.find(({ path }) => /\.gguf$/i.test(path));
  if (gguf) return { name, path: gguf.path, contextTokens, args };

  const ollama = (await findProgram(OLLAMA, context)) ?? (await installProgram(OLLAMA, context));
  const path = `${folder}-Q8_0.gguf`;
  context.ui.say(`Converting ${name} to GGUF…`);
  await convertToGguf(ollama, folder, path, context);
  rmSync(folder, { recursive: true });
  return { name, path, contextTokens, args };
}
