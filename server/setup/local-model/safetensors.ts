import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, UserError } from '../../core/errors.ts';
import { causeIn, freePort, probeJson, startLoopbackServer } from '../../local/loopback-server.ts';
import { runProgram } from '../../process/run.ts';
import type { SetupContext } from '../setup-ui.ts';

const START_TIMEOUT_MS = 2 * 60_000;
const CONVERT_TIMEOUT_MS = 30 * 60_000;
/** Fully qualified, so that the path of its manifest is known. Nothing is sent to a registry. */
const MODEL_NAME = ['localhost', 'llma', 'import'];

const manifest = z.object({ layers: z.array(z.object({ mediaType: z.string(), digest: z.string() })) });

/**
 * Converts the safetensors in `folder` to an 8-bit GGUF file. llama.cpp's own converter needs Python and
 * PyTorch, so a private Ollama does it, with its own port, home and store; the user's Ollama is not touched.
 */
export async function convertToGguf(
  ollama: string,
  folder: string,
  target: string,
  { environment, signal }: SetupContext,
): Promise<void> {
  const home = `${target}.work`;
  const store = join(home, 'models');
  rmSync(home, { recursive: true, force: true });
  mkdirSync(store, { recursive: true });
  writeFileSync(join(folder, 'Modelfile'), 'FROM .\n');
  const host = `127.0.0.1:${await freePort()}`;
  const own = {
    HOME: home,
    USERPROFILE: home,
    OLLAMA_HOST: host,
    OLLAMA_MODELS: store,
    OLLAMA_NO_CLOUD: '1',
  };
  const env = { ...environment.variables, ...own };
  const done = new AbortController();
  let exited: Promise<void> | undefined;
  try {
    ({ exited } = await startLoopbackServer(
      { command: ollama, args: ['serve'] },
      {
        env,
        probe: () => probeJson(`http://${host}/api/version`, z.object({ version: z.string() })),
        timeoutMs: START_TIMEOUT_MS,
        signal: AbortSignal.any([signal, done.signal]),
      },
    ));
    const { exitCode, output } = await runProgram(
      { command: ollama, args: ['create', MODEL_NAME.join('/'), '-q', 'q8_0', '-f', 'Modelfile'] },
      { cwd: folder, env, timeoutMs: CONVERT_TIMEOUT_MS, signal },
    );
    if (exitCode !== 0) throw new Error(`failed${causeIn(output)}`);
    renameSync(modelBlobIn(store), target);
  } catch (error) {
    signal.throwIfAborted();
    throw new UserError(
      `The model could not be converted: ollama ${messageOf(error)}. Update ${ollama}, or run "llma setup --model FILE.gguf".`,
    );
  } finally {
    done.abort();
    await exited;
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
}

function modelBlobIn(store: string): string {
  const text = readFileSync(join(store, 'manifests', ...MODEL_NAME, 'latest'), 'utf8');
  const layer = manifest.parse(JSON.parse(text)).layers.find(({ mediaType }) => mediaType.endsWith('.model'));
  if (!layer) throw new Error('wrote no model');
  return join(store, 'blobs', layer.digest.replace(':', '-'));
}
