import type { FillRequest, Snippet } from '../model/fill-prompts.ts';
import type { Model } from '../model/model.ts';
import type { Window } from './window.ts';

export interface KeylessContext {
  shown: Pick<FillRequest, 'prefix' | 'suffix' | 'snippets'>;
  /** Whether a suggestion holds a key's stand-in, which means nothing in the file. */
  copiesMark: (suggestion: string) => boolean;
}

/** What a model may see of a place. Undefined when the cursor is inside a key, whose halves would be sent apart. */
export async function withoutKeys(
  model: Model,
  window: Window,
  snippets: readonly Snippet[],
  signal: AbortSignal,
): Promise<KeylessContext | undefined> {
  const whole = window.prefix + window.suffix;
  const mask = await model.maskKeys([whole, ...snippets.map(({ text }) => text)], signal);
  const [prefix, suffix] = [mask.hide(window.prefix), mask.hide(window.suffix)];
  if (prefix + suffix !== mask.hide(whole)) return undefined;
  return {
    shown: { prefix, suffix, snippets: snippets.map(({ name, text }) => ({ name, text: mask.hide(text) })) },
    copiesMark: (suggestion) => mask.restore(suggestion) !== suggestion,
  };
}
