import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import { llamaProps } from '../../local/llama-server.ts';
import type { ExternalSetup } from '../../local/local-setup.ts';
import { probeJson } from '../../local/loopback-server.ts';

interface Found {
  product: string;
  setup: ExternalSetup;
}

const modelList = z.object({ data: z.array(z.object({ id: z.string(), owned_by: z.string().nullish() })) });
type ListedModel = z.infer<typeof modelList>['data'][number];

const PRODUCTS_BY_OWNER = new Map([
  ['llamacpp', 'llama.cpp'],
  ['library', 'Ollama'],
  ['organization_owner', 'LM Studio'],
]);
const OLLAMA_PORT = '11434';
const WRITES_NO_TEXT = /embed|rerank|minilm|\bbge-|whisper/i;
/** Ollama lists its hosted models beside the local ones; code must not reach them unasked. */
const HOSTED = /[:-]cloud$/i;
const CODE_MODEL = /coder|codestral|codegemma|codellama/i;
const BASE_MODEL = /\bbase\b|starcoder/i;

/** The first model server that answers at a usual address and has a model to offer. */
export async function findRunningServer(variables: NodeJS.ProcessEnv): Promise<Found | undefined> {
  return (await Promise.all(addressesToProbe(variables).map(inspect))).find(Boolean);
}

export async function servesStill({ baseUrl, chat, completion }: ExternalSetup): Promise<boolean> {
  const names = (await modelsAt(baseUrl)).map(({ id }) => id);
  return names.includes(chat) && names.includes(completion);
}

export function addressesToProbe({ LLMA_LOCAL_SERVERS, OLLAMA_HOST }: NodeJS.ProcessEnv): string[] {
  if (LLMA_LOCAL_SERVERS !== undefined) {
    const listed = LLMA_LOCAL_SERVERS.split(/[\s,]+/).filter(Boolean);
    return listed.map((address) => normalised(address, 'LLMA_LOCAL_SERVERS'));
  }
  const loopback = (port: number): string => `http://127.0.0.1:${port}`;
  const ollama = normalised(OLLAMA_HOST?.trim() || '127.0.0.1', 'OLLAMA_HOST', OLLAMA_PORT);
  // Port 8012 comes last: llama.cpp's presets there run base models, which cannot chat.
  return [loopback(8080), loopback(9931), ollama, loopback(1234), loopback(8012)];
}

function normalised(address: string, variable: string, defaultPort = ''): string {
  const hasScheme = /^https?:\/\//.test(address);
  const text = hasScheme ? address : `http://${address.replace(/^:/, '127.0.0.1:')}`;
  if (!URL.canParse(text)) throw new UserError(`${variable} holds "${address}", which is not an address.`);
  const url = new URL(text);
  if (!hasScheme && !/:\d+/.test(address.replace(/^\[.*\]/, ''))) url.port = defaultPort;
  if (url.hostname === '0.0.0.0' || url.hostname === '[::]') url.hostname = '127.0.0.1';
  return url.href.replace(/(\/v1)?\/*$/, '');
}

async function inspect(address: string): Promise<Found | undefined> {
  const baseUrl = `${address}/v1`;
  const models = (await modelsAt(baseUrl)).filter(({ id }) => !WRITES_NO_TEXT.test(id) && !HOSTED.test(id));
  const chat = models.find(({ id }) => !BASE_MODEL.test(id)) ?? models[0];
  if (!chat) return undefined;
  const coders = models.filter(({ id }) => CODE_MODEL.test(id));
  const completion = coders.find(({ id }) => BASE_MODEL.test(id)) ?? coders[0] ?? chat;
  const product = PRODUCTS_BY_OWNER.get(chat.owned_by ?? '') ?? 'A model server';
  const setup: ExternalSetup = { kind: 'external', baseUrl, chat: chat.id, completion: completion.id };
  if (product !== 'llama.cpp') return { product, setup };
  // llama-server lists its models to anyone, even when it wants a key for everything else.
  const props = await probeJson(`${address}/props`, z.unknown());
  const contextTokens = llamaProps.safeParse(props).data?.default_generation_settings.n_ctx;
  return props ? { product, setup: { ...setup, contextTokens } } : undefined;
}

async function modelsAt(baseUrl: string): Promise<ListedModel[]> {
  return (await probeJson(`${baseUrl}/models`, modelList))?.data ?? [];
}
