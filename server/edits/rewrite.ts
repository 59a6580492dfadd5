import { changeToText, type FileChange, type FileText } from '../core/change-set.ts';
import { UserError } from '../core/errors.ts';
import { fenced, lineEndingOf, type Span, withLineEnding } from '../core/text.ts';
import { chat } from '../model/chat.ts';
import type { Model } from '../model/model.ts';

export interface RewriteRequest {
  file: FileText & { text: string };
  span: Span;
  instruction: string;
}

const SYSTEM_PROMPT =
  'You rewrite code as instructed. Reply with the rewritten code only, in one code block.';

/** Asks the model for the rewritten selection. Changes nothing. */
export async function rewrite(
  model: Model,
  { file, span, instruction }: RewriteRequest,
  signal: AbortSignal,
): Promise<FileChange> {
  const selection = withLineEnding(file.text.slice(span.start, span.end), '\n');
  const content = `From ${file.name}:\n${fenced(selection)}\n\nInstruction: ${instruction}`;
  const reply = await chat(
    model,
    {
      messages: [
        { role: 'system', content: SYSTEM_PROMPT },
        { role: 'user', content },
      ],
    },
    { signal },
  );
  if (reply.finish !== 'stop')
    throw new UserError('The reply was cut off before its end, so nothing was changed; select less code.');
  const code = /^(`{3,}).*\n([\s\S]*)\n\1\s*$/m.exec(reply.text)?.[2] ?? reply.text.trimEnd();
  if (!code) throw new UserError('The model sent an empty reply, so nothing was changed.');
  const replacement = withLineEnding(selection.endsWith('\n') ? `${code}\n` : code, lineEndingOf(file.text));
  return changeToText(file, file.text.slice(0, span.start) + replacement + file.text.slice(span.end));
}
