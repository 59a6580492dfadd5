import { indentOf } from '../core/text.ts';

export interface Declaration {
  name: string;
  /** The signature; for a type, with its members. */
  text: string;
}

const MODIFIERS =
  /^(?:(?:export|default|declare|abstract|async|pub(?:\([\w ]+\))?|public|final|static|data|sealed|open|local|unsafe|extern|typedef)\s+)*/;
const CALLABLE = /^(?:function\*?|def|fn|fun|func(?: \([^)]*\))?)\s+(?:\w+[.:])?([\w$]+)/;
const CONTAINER =
  /^(?:class|interface|type|enum|struct|union|trait|record|object|module|const|let|var|val|#define|impl(?:<[^>]*>)?(?: \S+ for)?)\s+([\w$]+)/;
const ASSIGNED = /^(?:(?:module\.)?exports\.|M\.)?([A-Za-z_]\w*)\s*(?::[^=]+)?=[^=]/;
const C_FUNCTION = /^[A-Za-z_][\w:<>,*& ]*[ *&](\w+)\(/;
const NOT_A_MEMBER = /^\s*(private\b|#|((async )?def )?_(?!_init__)|\/[/*]|\*|--|@|"""|'''|[)\]}]|end\b)/;
const MAX_LINES = 20_000;
const MAX_LINE_CHARS = 160;
const MAX_MEMBERS = 24;

/** The top-level declarations of a source file without their bodies, read from keywords and indentation. */
export function declarationsIn(source: string): Declaration[] {
  const lines = source.split(/\r?\n/, MAX_LINES).map((line) => line.slice(0, MAX_LINE_CHARS).toWellFormed());
  return lines.flatMap((line, index) => {
    if (!/^[\w#]/.test(line)) return [];
    const bare = line.replace(MODIFIERS, '');
    const container = CONTAINER.exec(bare)?.[1];
    const name = container ?? (CALLABLE.exec(bare) ?? ASSIGNED.exec(bare) ?? C_FUNCTION.exec(bare))?.[1];
    if (!name) return [];
    const isFunction =
      CALLABLE.test(bare) || /=>|\bfunction\b/.test(line) || (!container && !ASSIGNED.test(bare));
    return { name, text: isFunction ? signatureAt(lines, index) : withMembers(lines, index) };
  });
}

/** One line, even when the parameters take several. */
function signatureAt(lines: string[], index: number): string {
  let signature = lines[index] ?? '';
  const isOpen = (): boolean => signature.split('(').length > signature.split(')').length;
  if (!/[(,]$/.test(signature)) return signature.replace(/\s*\{$/, '');
  for (const line of lines.slice(index + 1, index + 12)) {
    if (!isOpen()) break;
    signature += `${signature.endsWith('(') ? '' : ' '}${line.trim()}`;
  }
  return signature.replace(/,? \)/, ')').replace(/\s*\{$/, '');
}

/** Of a table's entry, the key is what a suggestion needs. */
function withoutLongValue(member: string): string {
  return member.replace(/^(\s*[\w'"-]+: )[[{'"`].{30,},$/, '$1…,');
}

function withMembers(lines: string[], index: number): string {
  const outline = [lines[index] ?? ''];
  let memberIndent: string | undefined;
  for (let at = index + 1; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (!line.trim() || /^(\{|public:|private:|protected:)$/.test(line)) continue;
    const indent = indentOf(line);
    if (!indent) {
      if (/^([)\]}]|end\b)/.test(line)) outline.push(line);
      break;
    }
    memberIndent ??= indent;
    if (outline.length > MAX_MEMBERS) continue;
    if (indent === memberIndent && !NOT_A_MEMBER.test(line))
      outline.push(withoutLongValue(signatureAt(lines, at)));
    // Python declares a class's fields in its constructor.
    else if (/^\s+self\.[a-z]\w* = /.test(line) && outline.some((kept) => kept.includes('__init__')))
      outline.push(line);
  }
  return outline.join('\n');
}
