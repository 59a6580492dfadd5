import { changeToText, type FileChange, type FileText } from '../core/change-set.ts';
import { UserError } from '../core/errors.ts';
import { lineEndingOf, withLineEnding } from '../core/text.ts';

export interface Replacement {
  search: string;
  replacement: string;
  all: boolean;
}

/** Errors are worded for the model, so that it can try again. */
export function replaceInText(
  file: FileText & { text: string },
  { search, replacement, all }: Replacement,
): FileChange {
  const ending = lineEndingOf(file.text);
  const parts = file.text.split(withLineEnding(search, ending));
  if (parts.length === 1)
    throw new UserError(`old_str was not found in ${file.name}. Read the file and copy the text exactly.`);
  if (parts.length > 2 && !all) {
    throw new UserError(
      `old_str fits ${parts.length - 1} places in ${file.name}. Include more lines around it, or set replace_all.`,
    );
  }
  return changeToText(file, parts.join(withLineEnding(replacement, ending)));
}
