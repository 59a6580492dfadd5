import { type FileChange, type FileText, textAfter } from '../core/change-set.ts';
import { UserError } from '../core/errors.ts';
import { fenced, headOf, type Span, tailOf } from '../core/text.ts';
import { familyOf } from '../syntax/grammars.ts';
import { withDocumentedCode } from './doc-comment.ts';
import { elisionIn } from './elision.ts';
import { fillSlot, type Slot, slotAt } from './fit-reply.ts';
import { importLinesOf, withImports } from './imports.ts';
import { changeFromLf, spanInLf, toLf } from './line-endings.ts';
import { parsePatch } from './parse-patch.ts';
import { patchText } from './patch.ts';
import { repeatedHeader } from './repeats.ts';
import { codeOfReply, takesOnlyCode } from './reply-code.ts';
import { type EditTask, languageOf, requireSelectionSize } from './task.ts';

export interface RewriteRequest {
  file: FileText & { text: string };
  span: Span;
  instruction: string;
  /** The instruction only adds documentation. */
  documents?: boolean;
  /** Definitions and attached files. */
  background?: string;
  importsFor?: (code: string) => string[];
  /** No line outside the span may change, not even an import. */
  staysInside?: boolean;
}

const SYSTEM_PROMPT =
  'You are a code editor. You follow the instruction exactly and change nothing else. You reply with one code block and no explanation.';
const IMPORTS_FIRST = ' If it needs a new import, put that on the first line.';
const CONTEXT_CHARS = { before: 1500, after: 500 };
const PROSE = /^(md|markdown|mdx|txt|rst|adoc|org|qmd|rmd|tex|)$/;
const ABOUT_INDENTATION = /\b((re-?|un|de|out)?(indent|dent)(s|ed|ation)?|tabs)\b/i;

/** Rewrites the span; if it is empty, inserts there. */
export function rewriteTask(request: RewriteRequest): EditTask {
  const { file, span, instruction, documents, background, importsFor, staysInside } = request;
  const slot = slotAt(toLf(file.text), spanInLf(file.text, span));
  requireSelectionSize(slot.selected);
  const language = languageOf(file.name);
  // A selection that holds imports has the place for them itself.
  const mayImport =
    familyOf(file.name) !== undefined && !documents && importLinesOf(slot.selected).length === 0;
  const changeFrom = (whole: string): FileChange => {
    const { code: reply, imports: apart } = mayImport
      ? withoutImportBlocks(whole)
      : { code: whole, imports: [] };
    const isProse = PROSE.test(language) && (language !== '' || slot.selected.includes('```'));
    const found = codeOfReply(reply, slot.selected, isProse, takesOnlyCode(language, slot.before));
    const isDiff = /^(diff|patch)$/.test(found.language) && !/^(diff|patch)$/.test(language);
    const written = isDiff ? patched(file, slot, found.code) : withoutPackageLine(found.code, slot);
    const documented = documents ? withDocumentedCode(written, slot.selected) : written;
    const { code, imports } =
      mayImport && slot.before.trim() ? withoutLeadingImports(written) : { code: documented, imports: [] };
    const marker = elisionIn(slot.selected, code);
    if (marker !== undefined)
      throw new UserError(`The model left code out ("${marker}"), so nothing was changed; select less code.`);
    const text = fillSlot(slot, code, ABOUT_INDENTATION.test(instruction) && slot.selected !== '');
    const repeated = familyOf(file.name) && repeatedHeader(toLf(file.text), text);
    if (repeated)
      throw new UserError(
        `The model wrote "${repeated}" a second time, so nothing was changed. To change that code, select it too.`,
      );
    if (!mayImport || staysInside || text === toLf(file.text)) return changeFromLf(file, text);
    const needed = [...apart, ...imports, ...(importsFor?.(code) ?? [])];
    return changeFromLf(file, withImports(file.name, toLf(file.text), text, needed.join('\n')));
  };
  const asksForImports = mayImport && !staysInside && slot.before.trim() !== '';
  const prompt = promptFor(file.name, slot, instruction) + (asksForImports ? IMPORTS_FIRST : '');
  return {
    messages: [
      { role: 'system', content: SYSTEM_PROMPT },
      { role: 'user', content: background ? `${background}\n\n${prompt}` : prompt },
    ],
    changeFrom,
  };
}

/** The instruction comes last, where a small model heeds it best. */
function promptFor(name: string, { before, selected, after }: Slot, instruction: string): string {
  const block = (title: string, code: string): string[] =>
    code.trim() ? [`${title}\n${fenced(code, languageOf(name))}`] : [];
  const above =
    before.length > CONTEXT_CHARS.before ? tailOf(before, CONTEXT_CHARS.before).replace(/^.*\n/, '') : before;
  const below =
    after.length > CONTEXT_CHARS.after ? headOf(after, CONTEXT_CHARS.after).replace(/\n.*$/, '') : after;
  const parts = selected
    ? [
        ...block('Above it, for reference only:', above.trimEnd()),
        ...block('Below it, for reference only:', below.replace(/^\s*\n/, '')),
        ...block('The code to rewrite:', selected),
        `Instruction: ${instruction}`,
        before === '' || before.endsWith('\n')
          ? 'Reply with the whole rewritten code, and none of the code above or below it.'
          : 'The code to rewrite starts in the middle of a line. Reply with only what takes its place.',
      ]
    : [
        ...block('Above the cursor:', above.trimEnd()),
        ...block('Below the cursor:', below.replace(/^\s*\n/, '')),
        `Instruction: ${instruction}`,
        'Reply with only the new code to insert at the cursor.',
      ];
  return [`File: ${name}`, ...parts].join('\n\n');
}

/** Asked to put imports first, a small model may begin with the file's own first line, or send nothing else. */
function withoutPackageLine(code: string, { before }: Slot): string {
  const [head = '', line = ''] = /^\s*(package [\w.]+;?)[ \t]*(?:\n+|$)/.exec(code) ?? [];
  if (!line || !before.split('\n').includes(line)) return code;
  if (head === code) throw new UserError(`The model sent only "${line}", so nothing was changed.`);
  return code.slice(head.length);
}

/** Code that is nothing but imports is meant for the cursor. */
function withoutLeadingImports(written: string): { code: string; imports: string[] } {
  const imports: string[] = [];
  let code = written;
  for (const line of importLinesOf(written)) {
    if (!code.trimStart().startsWith(line)) break;
    imports.push(line);
    code = code
      .trimStart()
      .slice(line.length)
      .replace(/^\s*\n/, '');
  }
  return code.trim() ? { code, imports } : { code: written, imports: [] };
}

/** Models also send the imports in a code block of their own. */
function withoutImportBlocks(reply: string): { code: string; imports: string[] } {
  const imports: string[] = [];
  const code = reply.replace(/^```\w*\n([^]*?)^```$/gm, (block, inside: string) => {
    const found = importLinesOf(inside);
    const isOnlyImports =
      found.length > 0 && found.reduce((rest, line) => rest.replace(line, ''), inside).trim() === '';
    if (isOnlyImports) imports.push(...found);
    return isOnlyImports ? '' : block;
  });
  return code.includes('```') ? { code, imports } : { code: reply, imports: [] };
}

function patched(file: FileText, { selected }: Slot, diff: string): string {
  const hunks = parsePatch(diff).flatMap((part) => part.hunks);
  return textAfter(patchText({ ...file, text: selected }, hunks));
}
