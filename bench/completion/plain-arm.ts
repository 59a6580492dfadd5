import type { Task } from './tasks.ts';

/** One way of asking a real model. */
export interface Arm {
  name: string;
  open(task: Task): Promise<void>;
  /** Types `keys`, then asks. */
  complete(keys: string, trigger?: 'invoked' | 'automatic'): Promise<{ text: string; ms: number }>;
  close?(): void;
}

/** About the mean of llma's window for a local model. */
const WINDOW_CHARS = { before: 2400, after: 600 };

const above = (text: string): string => text.slice(-WINDOW_CHARS.before);
const below = (text: string): string => text.slice(0, WINDOW_CHARS.after);

/** llama.vim's `n_prefix` and `n_suffix`. */
const LLAMA_VIM_LINES = { before: 256, after: 64 };

/** The path and the fields of each request, given all the text before and after the cursor. */
const REQUESTS: Record<string, (before: string, after: string) => [string, object]> = {
  // Trailing white space would derail a model that cannot fill in.
  plain: (before) => ['v1/completions', { prompt: above(before).trimEnd() }],
  'plain-suffix': (before, after) => [
    'v1/completions',
    { prompt: above(before), suffix: below(after) || '\n' },
  ],
  'plain-infill': (before, after) => ['infill', { input_prefix: above(before), input_suffix: below(after) }],
  // As llama.vim asks before it has seen another file, when its ring of chunks is empty.
  'llama.vim': (before, after) => {
    const lines = before.split('\n').slice(-LLAMA_VIM_LINES.before - 1);
    const fields = {
      input_prefix: `${lines.slice(0, -1).join('\n')}\n`,
      prompt: lines.at(-1)?.trim() ? lines.at(-1) : '',
      input_suffix: `${after.split('\n', LLAMA_VIM_LINES.after + 1).join('\n')}\n`,
    };
    return ['infill', fields];
  },
};

/** A window that slides with the cursor, and the first line of the reply. */
export function plainArm(
  name: string,
  {
    server,
    model,
    slot,
    maxTokens = 64,
  }: { server: string; model: string; slot: number; maxTokens?: number },
): Arm {
  const requestFor = REQUESTS[name];
  if (!requestFor) throw new Error(`There is no arm "${name}"; try ${Object.keys(REQUESTS).join(', ')}.`);
  let [prefix, suffix] = ['', ''];
  return {
    name,
    async open(task) {
      ({ prefix, suffix } = task);
    },
    async complete(keys) {
      prefix += keys;
      const started = performance.now();
      const atLineStart = /\n\s*$/.test(prefix);
      const [path, fields] = requestFor(prefix, suffix);
      const body = { ...fields, model, max_tokens: maxTokens, temperature: 0, stream: true, id_slot: slot };
      const response = await fetch(`${server}/${path}`, { method: 'POST', body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${name}: ${await response.text()}`);
      let [text, pending] = ['', ''];
      for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        const events = (pending + piece).split('\n\n');
        pending = events.pop() ?? '';
        for (const event of events.filter((line) => line.startsWith('data: {'))) {
          const chunk = JSON.parse(event.slice(6));
          text += chunk.content ?? chunk.choices[0]?.text ?? '';
        }
        if (atLineStart) text = text.trimStart();
        if (text.includes('\n')) break;
      }
      return { text, ms: performance.now() - started };
    },
  };
}
