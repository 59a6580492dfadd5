// Plans for a new member: the switches that must handle a new enum value, and the places that must fill a new field.
import { indentOf, type Span, splitLines } from '../../core/text.ts';
import { listAt, openerBefore } from '../../symbols/expressions.ts';
import { scopeOf } from '../../symbols/file-scope.ts';
import { Kin } from '../../symbols/kin.ts';
import { openerAfter } from '../../symbols/parameters.ts';
import { type CodeSymbol, qualifiedName } from '../../symbols/symbol-table.ts';
import { usesOf } from '../../symbols/uses.ts';
import { familyOf } from '../../syntax/grammars.ts';
import { offsetsOf } from '../../syntax/words.ts';
import type { Side } from './changes.ts';
import type { Search } from './plan.ts';

export interface Enum {
  name: string;
  file: string;
  /** The values that it had before. */
  values: string[];
  added: string[];
}

const SWITCH = /(?<![\w.])(switch|match)\b(?!\s*[=.])|\bwhen *[({]|^\s*(\w+ = |return )?case [^:]*$/;
const LABEL = /^(case|when) |=>|->/;
const CATCHES_ALL = /^(default\b|else\b|(case )?_ *(=>|:))/;
const FILLED_BY = 3;

export async function followAddition(search: Search, added: Side, text: string): Promise<void> {
  const { declarations } = scopeOf(search.table, added.file).outline;
  const owner = declarations.find(({ name, kind }) => name === added.parent && kind !== 'function');
  const siblings = declarations.filter(
    (one) => one.parent === added.parent && one.kind === added.kind && one.name !== added.name,
  );
  if (added.kind === 'variant' || (added.kind === 'variable' && /Enum\b/.test(owner?.signature ?? ''))) {
    const values = siblings.map(({ name }) => name);
    return followEnum(search, { name: added.parent ?? '', file: added.file, values, added: [added.name] });
  }
  if (added.kind !== 'variable') return;
  if (owner) return followField(search, added, owner, siblings);
  // Go's enum is a group of constants.
  const lines = text.split('\n');
  const from = lines.slice(0, added.startLine).findLastIndex((line) => /^\S/.test(line));
  const to = lines.findIndex((line, index) => index > from && /^\S/.test(line));
  const values = siblings
    .filter(({ startLine }) => startLine > from && startLine <= to)
    .map(({ name }) => name);
  if (lines[from]?.startsWith('const ('))
    await followEnum(search, { name: '', file: added.file, values, added: [added.name] });
}

export async function followEnum(
  { workspace, table, plan, signal }: Search,
  { name, file, values, added }: Enum,
): Promise<void> {
  const files = new Set(
    values.slice(0, 50).flatMap((value) => table.filesUsing(value.split('-')[0] ?? value)),
  );
  for (const other of [...files].filter((one) => familyOf(one.name) === familyOf(file))) {
    signal.throwIfAborted();
    const read = await workspace.readExisting(other.name).catch(() => undefined);
    for (const { labels, ...span } of read ? switchesIn(read.text) : []) {
      const has = (word: string): boolean => labels.some((label) => offsetsOf(word, label).length > 0);
      const [handled, missing] = [values.filter(has), added.filter((value) => !has(value))];
      const qualifiers = labels.flatMap((label) =>
        handled.flatMap(
          (value) =>
            new RegExp(`\\b([A-Z]\\w*)(?:\\.|::)${value.replace(/\W/g, '.')}\\b`).exec(label)?.[1] ?? [],
        ),
      );
      const isAnothers =
        name && qualifiers.length > 0 && !qualifiers.includes(name) && !qualifiers.includes('Self');
      const own = read && handled.length > 0 && missing.length > 0 && !isAnothers && plan.of(read);
      if (!own) continue;
      const isCertain = qualifiers.includes(name) || handled.length === values.length;
      if (labels.some((label) => CATCHES_ALL.test(label)) && handled.length < values.length)
        own.doubt(span.start, `Its default branch now also takes ${missing.join(', ')}.`);
      else if (!isCertain || other.generated)
        own.doubt(span.start, `It may need a case for ${missing.join(', ')}.`);
      else
        own.rewrite(
          span,
          `${name || 'The enum'} has a new value: ${missing.join(', ')}. Add a case for it, like the others.`,
          (code) =>
            [...missing, ...handled].every((value) => code.includes(value))
              ? undefined
              : 'The model left out a case.',
        );
    }
  }
}

async function followField(
  { workspace, table, plan, signal }: Search,
  added: Side,
  owner: CodeSymbol,
  siblings: CodeSymbol[],
): Promise<void> {
  if (/^[^=:]*\?:|=/.test(added.signature) || /\bstatic\b/.test(added.signature)) return;
  const instruction = `${owner.name} has a new field: \`${added.signature}\`. Give it a fitting value here.`;
  const faultIn = (code: string): string | undefined =>
    code.includes(added.name) ? undefined : `The model left out ${added.name}.`;
  const required = siblings.filter(({ signature }) => !/\?:|=/.test(signature));
  for (const sibling of (required.length > 0 ? required : siblings).slice(0, FILLED_BY)) {
    for (const { file, uses } of await usesOf(workspace, new Kin(table, sibling), signal)) {
      for (const { start, doubt } of uses.filter(({ role }) => role === 'key' || role === 'shorthand')) {
        const opener = openerBefore(file.text, start) ?? start;
        const list = listAt(file.text, opener);
        const items = list?.items.map((item) => file.text.slice(item.start, item.end)) ?? [];
        const isPattern = /^\s*(=|:|\|)/.test(file.text.slice((list?.end ?? 0) + 1, (list?.end ?? 0) + 10));
        if (
          !list ||
          isPattern ||
          items.some((item) => item.startsWith('..') || offsetsOf(added.name, item)[0] === 0)
        )
          continue;
        const hasAll = required.every(({ name }) => items.some((item) => offsetsOf(name, item)[0] === 0));
        // Go lets a literal leave fields out, so only one that names them all is sure to want the new one.
        if (!doubt && (hasAll || familyOf(file.name) !== 'go'))
          plan.of(file)?.rewrite({ start: opener, end: list.end }, instruction, faultIn);
        else if (!doubt || hasAll) plan.of(file)?.doubt(opener, `It may need ${qualifiedName(added)}.`);
      }
    }
  }
  const isBuiltByCall =
    /\brecord\b/.test(owner.signature) ||
    (familyOf(owner.file) === 'python' && added.signature.includes(':'));
  for (const { file, uses } of isBuiltByCall ? await usesOf(workspace, new Kin(table, owner), signal) : []) {
    for (const use of uses.filter(({ role, doubt }) => role === 'use' && !doubt)) {
      const list = listAt(file.text, openerAfter(file.text, use.end) ?? file.text.length);
      if (list && list.items.length <= siblings.length && faultIn(file.text.slice(use.end, list.end)))
        plan.of(file)?.rewrite({ start: use.start, end: list.end }, instruction);
    }
  }
}

/** By indentation, with the lines that begin its branches. */
function switchesIn(text: string): (Span & { labels: string[] })[] {
  const lines = splitLines(text);
  let offset = 0;
  return lines.flatMap((header, index) => {
    const start = offset;
    offset += header.length;
    if (header.length > 300 || !SWITCH.test(header.trimEnd()) || /^\s*(\/\/|#|\*)/.test(header)) return [];
    const body: string[] = [];
    for (const line of lines.slice(index + 1, index + 200)) {
      const isLevel = line.trim() !== '' && indentOf(line).length <= indentOf(header).length;
      if (isLevel && !/^\s*(case |when |default\b|else\s*$|[{}]|end\b)/.test(line)) break;
      body.push(line);
      if (isLevel && /^\s*(\}|end\b)/.test(line)) break;
    }
    const branches = body.filter((line) => LABEL.test(line.trim()) || CATCHES_ALL.test(line.trim()));
    const labels = branches
      .filter((line) => indentOf(line) === indentOf(branches[0] ?? ''))
      .map((line) => line.trim().replace(/(?<=(=>|->|(?<!:):(?!:)) ).*/, ''));
    return { start, end: start + (header + body.join('')).trimEnd().length, labels };
  });
}
