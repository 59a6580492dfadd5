import { indentOf } from '../core/text.ts';
import { commonIndent } from './indentation.ts';

const COMMENT_LINE = /^\s*($|\/\/|\/?\*|#( |$)|--|;)/;
const DOCSTRING = /^\s*("""|''')(?:(?!\1)[^])*\1\s*$/;

/** Asked to document code, a model may send the comment alone, which must not take the code's place. */
export function withDocumentedCode(reply: string, selected: string): string {
  const isComment = (text: string): boolean => text.split('\n').every((line) => COMMENT_LINE.test(line));
  const lines = selected.trimEnd().split('\n');
  const inserted = (at: number): string => {
    const added = reply.trimEnd().split('\n');
    const margin = commonIndent(added).length;
    const indent = indentOf(lines.slice(at).find((line) => line.trim()) ?? '');
    return lines
      .toSpliced(at, 0, ...added.map((line) => line.trim() && indent + line.slice(margin)))
      .join('\n');
  };
  if (isComment(reply) && !isComment(selected)) return inserted(0);
  if (!DOCSTRING.test(reply) || DOCSTRING.test(selected)) return reply;
  const opensBody = /^\s*(@|(async )?def |class )/.test(selected);
  return inserted(opensBody ? lines.findIndex((line) => /:\s*(#.*)?$/.test(line)) + 1 : 0);
}
