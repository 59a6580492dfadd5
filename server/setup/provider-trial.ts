import { messageOf, UserError } from '../core/errors.ts';
import { type Settings, settingsSchema } from '../core/settings/index.ts';
import { chat } from '../model/chat.ts';
import type { Models } from '../model/models.ts';
import { firstForChat } from '../model/target.ts';
import type { CandidateProvider, ProviderPreset } from '../protocol/setup.ts';

const TRIAL_TOKENS = 16;

export const PROVIDER_PRESETS: ProviderPreset[] = (
  [
    ['openai', 'OpenAI', 'https://api.openai.com/v1'],
    ['anthropic', 'Anthropic', 'https://api.anthropic.com/v1'],
    ['gemini', 'Google Gemini', 'https://generativelanguage.googleapis.com/v1beta/openai'],
    ['deepseek', 'DeepSeek', 'https://api.deepseek.com'],
    ['openrouter', 'OpenRouter', 'https://openrouter.ai/api/v1'],
    ['mistral', 'Mistral', 'https://api.mistral.ai/v1'],
    ['groq', 'Groq', 'https://api.groq.com/openai/v1'],
    ['siliconflow', 'SiliconFlow', 'https://api.siliconflow.cn/v1'],
    ['ollama', 'Ollama', 'http://127.0.0.1:11434/v1'],
    ['lmstudio', 'LM Studio', 'http://127.0.0.1:1234/v1'],
  ] as const
).map(([name, title, baseUrl]) => ({ name, title, baseUrl, needsKey: baseUrl.startsWith('https:') }));

/** The models that can chat, at a provider that is not in the settings yet. */
export async function modelsOfCandidate(
  models: Models,
  candidate: CandidateProvider,
  signal: AbortSignal,
): Promise<string[]> {
  const listed = await withoutKeys(models, models.listAt(settingsWith(candidate), candidate.name, signal));
  return listed.filter((entry) => firstForChat([entry])).map(({ name }) => name);
}

/** Some providers list their models to anyone, so only an answer proves the key. */
export async function testCandidate(
  models: Models,
  { model: name, ...candidate }: CandidateProvider & { model: string },
  signal: AbortSignal,
): Promise<void> {
  const settings = settingsWith(candidate, [name]);
  const model = await models.resolve({ settings, name, purpose: 'chat', signal });
  const request = { maxTokens: TRIAL_TOKENS, disableThinking: true };
  await withoutKeys(
    models,
    chat(model, { ...request, messages: [{ role: 'user', content: 'Say OK.' }] }, { signal }),
  );
}

function settingsWith({ name, baseUrl, apiKey }: CandidateProvider, models: string[] = []): Settings {
  if (!baseUrl.trim()) throw new UserError('The address is empty.');
  return settingsSchema.parse({
    providers: { [name]: { baseUrl, apiKey, models } },
    retry: { enabled: false },
  });
}

function withoutKeys<T>(models: Models, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) =>
    Promise.reject(new UserError(models.redact(messageOf(error)), { cause: error })),
  );
}
