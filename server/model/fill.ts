import type { Model } from './model.ts';

export interface FillRequest {
  prefix: string;
  suffix: string;
  maxTokens: number;
}

interface FillChunk {
  content?: string;
  choices?: { text?: string }[];
}

/** Streams the text between `prefix` and `suffix`. Leaving the loop early closes the connection. */
export async function* fill(
  model: Model,
  api: 'infill' | 'suffix',
  request: FillRequest,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { prefix, suffix, maxTokens } = request;
  const common = { model: model.target.entry.name, stream: true, temperature: 0 };
  const chunks =
    api === 'infill'
      ? model.stream(
          '../infill',
          { ...common, input_prefix: prefix, input_suffix: suffix, n_predict: maxTokens },
          signal,
        )
      : // Ollama takes an empty suffix for a chat request.
        model.stream(
          'completions',
          { ...common, prompt: prefix, suffix: suffix || '\n', max_tokens: maxTokens },
          signal,
        );
  for await (const chunk of chunks as AsyncIterable<FillChunk>)
    yield chunk.content ?? chunk.choices?.[0]?.text ?? '';
}
