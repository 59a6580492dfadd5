import type { Environment } from '../../../config/environment.ts';
import { type PredictionEndpoint, predictionUrl } from '../../../config/prediction-endpoint.ts';
import { updateJsonc } from '../../../config/update-jsonc.ts';
import { parseJsonc } from '../../../config/user-file.ts';
import { UserError } from '../../../core/errors.ts';
import { isRecord } from '../../../core/json.ts';
import { llmaCommand } from '../editor-client.ts';

type Tree = Record<string, unknown>;

const PROVIDER = 'open_ai_compatible_api';
const OWN_URL = /^http:\/\/127\.0\.0\.1:\d+\/[\w-]+\/v1\/completions$/;

export function withLlma(
  text: string,
  path: string,
  environment: Environment,
  endpoint: PredictionEndpoint | undefined,
): string {
  const tree = treeOf(text, path);
  const merge = (keys: string[], fields: Tree): void =>
    void Object.assign(branchAt(tree, keys, path), fields);
  const server = llmaCommand(environment, '--stdio');
  merge(['lsp', 'llma', 'binary'], { path: server.command, arguments: server.args });
  merge(['agent_servers', 'llma'], { type: 'custom', ...llmaCommand(environment, 'acp') });
  if (endpoint) {
    merge(['edit_predictions'], { provider: PROVIDER });
    merge(['edit_predictions', PROVIDER], {
      api_url: predictionUrl(endpoint),
      model: 'llma',
      prompt_format: 'qwen',
    });
  }
  return updateJsonc(text, tree);
}

/** The user's own settings for llma, under `lsp.llma`, stay. */
export function withoutLlma(text: string, path: string, endpoint: PredictionEndpoint | undefined): string {
  const tree = treeOf(text, path);
  const before = JSON.stringify(tree);
  if (llmaIn(text, path).url) {
    const predictions = branchAt(tree, ['edit_predictions'], path);
    for (const key of predictions.provider === PROVIDER ? ['provider', PROVIDER] : [PROVIDER]) {
      if (endpoint?.replaced?.[key] === undefined) prune(tree, ['edit_predictions', key]);
      else predictions[key] = endpoint.replaced[key];
    }
  }
  prune(tree, ['lsp', 'llma', 'binary']);
  prune(tree, ['agent_servers', 'llma']);
  return JSON.stringify(tree) === before ? text : updateJsonc(text, tree);
}

/** The parts of the commands that start llma, the URL of its predictions, and whether Zed asks there. */
export function llmaIn(text: string, path: string): { launches: string[]; url?: string; isChosen: boolean } {
  const tree = treeOf(text, path);
  const [server, agent] = [at(tree, ['lsp', 'llma', 'binary']), at(tree, ['agent_servers', 'llma'])];
  const { api_url: url, model } = at(tree, ['edit_predictions', PROVIDER]);
  return {
    launches: [server.path, server.arguments, agent.command, agent.args]
      .flat()
      .filter((part) => typeof part === 'string'),
    url: model === 'llma' && typeof url === 'string' && OWN_URL.test(url) ? url : undefined,
    isChosen: at(tree, ['edit_predictions']).provider === PROVIDER,
  };
}

export function predictionsIn(text: string, path: string): Tree {
  return at(treeOf(text, path), ['edit_predictions']);
}

function treeOf(text: string, path: string): Tree {
  const { value = {}, fault, repeats } = parseJsonc(text, path);
  const cause = fault ?? repeats[0];
  if (cause) throw new UserError(`${cause} Repair that first; nothing was changed.`);
  if (!isRecord(value)) throw new UserError(`${path} must hold a JSON object; nothing was changed.`);
  return value;
}

function at(tree: Tree, keys: readonly string[]): Tree {
  return keys.reduce<Tree>((node, key) => (isRecord(node[key]) ? node[key] : {}), tree);
}

function branchAt(tree: Tree, keys: readonly string[], path: string): Tree {
  return keys.reduce((node, key, depth) => {
    const child = (node[key] ??= {});
    if (isRecord(child)) return child;
    throw new UserError(
      `${path}: "${keys.slice(0, depth + 1).join('.')}" must be an object; nothing was changed.`,
    );
  }, tree);
}

/** Deletes a key, and the objects that this leaves empty. */
function prune(tree: Tree, [key = '', ...rest]: readonly string[]): boolean {
  const child = tree[key];
  const goes =
    rest.length === 0
      ? key in tree
      : isRecord(child) && prune(child, rest) && Object.keys(child).length === 0;
  if (goes) delete tree[key];
  return goes;
}
