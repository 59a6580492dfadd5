import type { App } from '../../app/app.ts';
import type { OpenBuffer } from '../../core/host.ts';
import { lineEndingOf, withLineEnding } from '../../core/text.ts';

const [PREFIX, SUFFIX, MIDDLE] = ['<|fim_prefix|>', '<|fim_suffix|>', '<|fim_middle|>'];
/** A shorter excerpt could be found in any file, so it must be a whole document. */
const DISTINCT_CHARS = 24;
const MOST_SPLITS = 20;

export function isFillPrompt(prompt: string): boolean {
  return prompt.startsWith(PREFIX) && prompt.includes(SUFFIX) && prompt.endsWith(MIDDLE);
}

/** The prompt only finds the place. What the model sees comes from the document, under the policy for its path. */
export async function predict(app: App, prompt: string, signal: AbortSignal): Promise<string> {
  const completions = await app.completions();
  const site = siteOf(app, prompt);
  if (!site) return '';
  const edit = await completions.whileTyping({ ...site, trigger: 'automatic' }, signal);
  if (edit) return withLineEnding(edit.text, '\n');
  // The text before a deletion can hold the excerpt too; the late `didChange` then ended this try.
  const now = signal.aborted ? undefined : siteOf(app, prompt);
  return now && now.buffer !== site.buffer && now.buffer.path === site.buffer.path
    ? predict(app, prompt, signal)
    : '';
}

/** The prompt names no file, so its text is sought in the open ones, the last touched first. */
export function siteOf(app: App, prompt: string): { buffer: OpenBuffer; offset: number } | undefined {
  for (const buffer of app.host.editor.buffers()) {
    const offset = cursorIn(buffer.text, prompt);
    if (offset !== undefined) return { buffer, offset };
  }
  return undefined;
}

export function cursorIn(text: string, prompt: string): number | undefined {
  const body = prompt.slice(PREFIX.length, -MIDDLE.length);
  for (const form of new Set([body, withLineEnding(body, lineEndingOf(text))])) {
    // The code itself may hold the marker.
    for (
      let at = form.indexOf(SUFFIX), splits = 0;
      at >= 0 && splits < MOST_SPLITS;
      at = form.indexOf(SUFFIX, at + 1), splits++
    ) {
      const excerpt = form.slice(0, at) + form.slice(at + SUFFIX.length);
      const start = text.indexOf(excerpt);
      if (start >= 0 && (excerpt.length >= DISTINCT_CHARS || excerpt.trim() === text.trim()))
        return start + at;
    }
  }
  return undefined;
}
