import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { dirname, isAbsolute } from 'node:path';
import type { Environment } from '../../../config/environment.ts';
import {
  type PredictionEndpoint,
  predictionEndpointFile,
  predictionUrl,
} from '../../../config/prediction-endpoint.ts';
import { messageOf } from '../../../core/errors.ts';
import { which } from '../../../process/which.ts';
import type { SetupContext } from '../../setup-ui.ts';
import { changeConfigFile, readConfigFile } from '../config-file.ts';
import type { ClientState, EditorClient } from '../editor-client.ts';
import { hasExtension, installExtension, removeExtension } from './extension.ts';
import { zedFolders } from './folders.ts';
import { llmaIn, predictionsIn, withLlma, withoutLlma } from './settings-file.ts';

const FIX = 'Run "llma setup zed".';
/** Below the ports that systems hand out for outgoing connections. */
const PORTS = [20_000, 30_000] as const;

export const zed: EditorClient = {
  name: 'zed',
  title: 'Zed',

  async inspect({ environment }) {
    const path = zedFolders(environment).settings;
    // ZFS has a daemon of the same name.
    const isEditor = (name: string): boolean =>
      !(which(name, environment.variables) ?? '/sbin/').includes('/sbin/');
    if (!existsSync(dirname(path)) && !['zed', 'zeditor', 'zedit'].some(isEditor))
      return { kind: 'no-editor' };
    try {
      return stateOf((await readConfigFile(path)) ?? '', path, environment);
    } catch (error) {
      return { kind: 'broken', cause: messageOf(error), fix: FIX };
    }
  },

  async install(context) {
    const { environment, ui } = context;
    const path = zedFolders(environment).settings;
    const endpoint = await chooseEndpoint(context, (await readConfigFile(path)) ?? '', path);
    const settings = await changeConfigFile(ui, {
      path,
      summary:
        "llma goes beside each language's own server, and into the agent panel; your own settings stay.",
      rewrite: (text = '') => withLlma(text, path, environment, endpoint),
    });
    if (settings === 'declined') return settings;
    const file = predictionEndpointFile(environment);
    // Where the user has only switched to another source, they can switch back.
    if (endpoint) await file.write(endpoint);
    else if (!llmaIn((await readConfigFile(path)) ?? '', path).url) await rm(file.path, { force: true });
    const extension = await installExtension(context);
    if (settings === 'unchanged' && extension !== 'changed') return extension;
    ui.say('Restart Zed. llma is among the code actions, and under + in the agent panel.');
    return 'changed';
  },

  async remove({ environment, ui }) {
    const path = zedFolders(environment).settings;
    const file = predictionEndpointFile(environment);
    const endpoint = file.read();
    const outcome = await changeConfigFile(ui, {
      path,
      rewrite: (text) => text && withoutLlma(text, path, endpoint),
    });
    if (outcome === 'declined') return outcome;
    await rm(file.path, { force: true });
    return (await removeExtension(environment)) || endpoint ? 'changed' : outcome;
  },
};

function stateOf(text: string, path: string, environment: Environment): ClientState {
  const { launches, url } = llmaIn(text, path);
  if (launches.length === 0) return { kind: 'not-installed' };
  const broken = (cause: string): ClientState => ({ kind: 'broken', cause, fix: FIX });
  const gone = launches.find((part) => isAbsolute(part) && !existsSync(part));
  if (gone) return broken(`Zed starts llma from ${gone}, which is gone.`);
  if (!hasExtension(environment))
    return broken("llma's extension is missing or old, so only the agent panel is sure to work.");
  const endpoint = predictionEndpointFile(environment).read();
  if (url && url !== (endpoint && predictionUrl(endpoint)))
    return broken('Zed asks for edit predictions at an address that llma does not serve.');
  return { kind: 'installed' };
}

/** Undefined when the user wants no edit predictions from llma. */
async function chooseEndpoint(
  { environment, ui }: SetupContext,
  text: string,
  path: string,
): Promise<PredictionEndpoint | undefined> {
  const known = predictionEndpointFile(environment).read();
  const { url, isChosen } = llmaIn(text, path);
  const isInUse = url !== undefined && isChosen;
  const question =
    "Make llma Zed's source of edit predictions (ghost text)? It then listens on a loopback port.";
  if (!isInUse && !(await ui.confirm(question))) return undefined;
  const replaced = predictionsIn(withoutLlma(text, path, known), path);
  if (known) return { ...known, replaced };
  let port = randomInt(...PORTS);
  for (let tries = 0; tries < 100 && !(await isFree(port)); tries++) port = randomInt(...PORTS);
  return { port, secret: randomBytes(24).toString('base64url'), replaced };
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer();
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
    await once(server.close(), 'close');
    return true;
  } catch {
    return false;
  }
}
