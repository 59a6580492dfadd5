import { type ParseError, parse } from 'jsonc-parser';
import type { Finding } from '../../core/finding.ts';
import { isRecord } from '../../core/json.ts';

export interface ParsedReply {
  summary?: string;
  findings: Finding[];
  /** False if any of the reply may be a finding that is not in `findings`. */
  complete: boolean;
}

const CATEGORY_WORDS: [RegExp, Finding['category']][] = [
  [/secur|vulnerab|inject/i, 'security'],
  [/optimi|perform|effici/i, 'optimisation'],
  [/style|readab|naming|maintain|format|doc/i, 'style'],
];

/** Reads the JSON that was asked for, and the shapes that models send instead. */
export function parseReviewReply(reply: string): ParsedReply {
  const values = jsonValuesIn(reply);
  const lists = values.flatMap(({ value }) => itemsOf(value) ?? []);
  if (lists.length === 0) return { findings: [], complete: false };
  const items = lists.flatMap((list) => list.items);
  const findings = items.flatMap((item) => findingOf(item) ?? []);
  const summary =
    values.map(({ value }) => isRecord(value) && textOf(value.summary)).find(Boolean) || undefined;
  // An empty list is a clean bill only if nothing beside it may be a finding.
  const prose = values.reduce((rest, { source }) => rest.replace(source, ''), reply);
  const isBare = prose.length < 120 && !values.some(({ value }) => saysMore(value));
  const complete =
    findings.length === items.length &&
    values.every(({ isValid }) => isValid) &&
    (items.length > 0 || (isBare && !/\blines? \d/i.test(prose)));
  return { summary, findings, complete };
}

/** The bracketed values that start a line, or the first one if none does. */
function jsonValuesIn(reply: string): { value: unknown; source: string; isValid: boolean }[] {
  const values = [];
  const opening = /^[ \t]*(\[\s*[{\]]|\{\s*")|\{\s*"(?:summary|findings)"/gm;
  for (let found = opening.exec(reply); found; found = opening.exec(reply)) {
    const end = endOfValue(reply, found.index);
    const errors: ParseError[] = [];
    const value: unknown = parse(reply.slice(found.index, end), errors, { allowTrailingComma: true });
    values.push({ value, source: reply.slice(found.index, end), isValid: errors.length === 0 });
    opening.lastIndex = end;
  }
  return values;
}

/** Whether any text stands outside the summary. */
function saysMore(value: unknown): boolean {
  if (typeof value === 'string') return value.trim() !== '';
  return (
    isRecord(value) && Object.entries(value).some(([key, child]) => key !== 'summary' && saysMore(child))
  );
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (const token of text.slice(start).matchAll(/"(?:[^"\\\n]|\\.)*"|[[\]{}]/g)) {
    if ('[{'.includes(token[0])) depth++;
    else if (']}'.includes(token[0]) && --depth === 0) return start + token.index + 1;
  }
  return text.length;
}

/** A list, one finding, or lists under `findings` or under each category. Undefined for any other value. */
function itemsOf(value: unknown, category?: string): { items: unknown[] } | undefined {
  if (Array.isArray(value))
    return { items: value.map((item: unknown) => (isRecord(item) ? { category, ...item } : item)) };
  if (!isRecord(value)) return undefined;
  if ('line' in value) return { items: [{ category, ...value }] };
  const lists = Object.entries(value).flatMap(([key, child]) => itemsOf(child, key) ?? []);
  return lists.length > 0 ? { items: lists.flatMap(({ items }) => items) } : undefined;
}

function findingOf(item: unknown): Finding | undefined {
  if (!isRecord(item)) return undefined;
  const first = (...keys: string[]): string => keys.map((key) => textOf(item[key])).find(Boolean) ?? '';
  const line = Number(/\d+/.exec(first('line', 'lines', 'line_number', 'lineNumber', 'startLine'))?.[0]);
  const message = first('message', 'problem', 'description', 'issue', 'comment', 'title');
  if (!message || !Number.isSafeInteger(line)) return undefined;
  const severity = first('severity', 'level');
  const category = first('type', 'kind') + first('category');
  const suggestion = first('suggestion', 'fix', 'recommendation');
  return {
    line,
    category: CATEGORY_WORDS.find(([words]) => words.test(category))?.[1] ?? 'correctness',
    severity: /error|critical|high|major|blocker/i.test(severity)
      ? 'error'
      : /info|low|minor|hint|nit|note/i.test(severity)
        ? 'info'
        : 'warning',
    message,
    ...(suggestion && { suggestion }),
  };
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(' ').trim();
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}
