import type { ToolCallContent, ToolCallLocation } from '@agentclientprotocol/sdk';
import { parsePatch, type StructuredPatch } from 'diff';
import { fenced } from '../../core/text.ts';

export interface CardParts {
  content: ToolCallContent[];
  locations: ToolCallLocation[];
}

export function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}

/** The log keeps unified diffs and the protocol wants both texts, so each hunk becomes a pair of excerpts. */
export function diffCard(diff: string, pathOf: (name: string) => string): CardParts {
  const files = parsed(diff);
  // Modes, renames and binary files have no such form, and the user must see all that they approve.
  if (
    files.length === 0 ||
    files.some(({ hunks }) => hunks.length === 0) ||
    /^(old mode|rename from|Binary files|GIT binary|new file mode 1(00755|20000))/m.test(diff)
  )
    return { content: [textContent(fenced(diff, 'diff'))], locations: [] };
  const parts: CardParts = { content: [], locations: [] };
  for (const { oldFileName, newFileName, hunks } of files) {
    const isDeleted = newFileName === '/dev/null';
    const name = ((isDeleted ? oldFileName : newFileName) ?? '').replace(/^[ab]\//, '');
    const path = pathOf(name);
    // Zed draws a card's diffs one under another, with no names.
    if (files.length > 1) parts.content.push(textContent(fenced(`${name}${isDeleted ? ' (deleted)' : ''}`)));
    for (const { lines, newStart } of hunks) {
      const oldText = oldFileName === '/dev/null' ? null : sideOf(lines, '-');
      parts.content.push({ type: 'diff', path, oldText, newText: sideOf(lines, '+') });
      parts.locations.push({ path, line: newStart + lines.findIndex((line) => !line.startsWith(' ')) });
    }
  }
  return parts;
}

function parsed(diff: string): StructuredPatch[] {
  try {
    return parsePatch(diff);
  } catch {
    return [];
  }
}

function sideOf(lines: readonly string[], sign: '-' | '+'): string {
  return lines
    .map((line, index) => {
      if (!line.startsWith(sign) && !line.startsWith(' ')) return '';
      return lines[index + 1]?.startsWith('\\') ? line.slice(1) : `${line.slice(1)}\n`;
    })
    .join('');
}
