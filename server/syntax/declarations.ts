// Walks a syntax tree for its declarations, by the rules of its grammar.
import type { Node } from 'web-tree-sitter';
import { oneLine } from '../core/text.ts';
import { type Found, RULES, type Rules } from './declaration-rules.ts';
import { fieldsIn } from './field-rules.ts';
import type { Grammar } from './grammars.ts';
import type { Declaration } from './jobs.ts';
import { lastLineOf } from './parse.ts';

const SIGNATURE_CHARS = 300;
const HEADER_CHARS = 20 * SIGNATURE_CHARS;
/** How a comment or a decorator starts in any of the grammars. */
const MAY_BE_ASIDE = /\/[/*]|[#@]|(^|[\s(,<])\[\s*[A-Za-z]/;
/** Decorators by their names in each grammar: either siblings before a declaration, or its first children. */
const DECORATORS = new Set([
  'decorator',
  'attribute_item',
  'attribute_list',
  'annotation',
  'marker_annotation',
]);

interface Reading extends Rules {
  fieldsOf(found: Found): Found[];
}

export function declarationsIn(root: Node, grammar: Grammar, { withFields = false } = {}): Declaration[] {
  const fieldsOf = (found: Found): Found[] => (withFields ? fieldsIn(found, grammar) : []);
  return membersOf(root, { ...RULES[grammar], fieldsOf }, undefined);
}

function membersOf(container: Node, rules: Reading, parent: string | undefined): Declaration[] {
  let firstDecorator: Node | undefined;
  return container.namedChildren.flatMap((node) => {
    // Each reading of `type` is a call into WebAssembly.
    const { type } = node;
    if (DECORATORS.has(type)) firstDecorator ??= node;
    if (isAside(type)) return [];
    const first = firstDecorator ?? node;
    firstDecorator = undefined;
    if (type === 'ERROR' || rules.containers.includes(type)) return membersOf(node, rules, parent);
    return foundIn(node, rules).flatMap((found) => {
      const members = found.members ? membersOf(found.members, rules, found.name ?? parent) : [];
      const owner = found.kind === 'function' ? (found.parent ?? parent) : found.name;
      const fields = rules
        .fieldsOf(found)
        .flatMap((inner) => declarationOf(inner, inner.node ?? node, owner));
      return [...declarationOf(found, node, parent, first), ...members, ...fields];
    });
  });
}

function declarationOf(found: Found, node: Node, parent: string | undefined, first = node): Declaration[] {
  if (!found.kind || !found.name) return [];
  const owner = found.parent ?? parent;
  const whole = found.whole ?? node;
  const declaration: Declaration = {
    name: found.name,
    kind: found.kind,
    startLine: (found.whole ?? first).startPosition.row + 1,
    endLine: lastLineOf(whole),
    signature: signatureOf(whole, found.body),
    ...(owner && { parent: owner }),
  };
  return [declaration];
}

function foundIn(node: Node, rules: Rules): Found[] {
  const { type } = node;
  if (rules.wrappers.includes(type)) return node.namedChildren.flatMap((child) => foundIn(child, rules));
  return [rules.declarations[type]?.(node) ?? []].flat().map((found) => ({ node, ...found }));
}

/** The text before the body, or else the first line, without decorators and comments. */
function signatureOf(node: Node, body: Node | null | undefined): string {
  const end = body?.startIndex ?? node.endIndex;
  const written = node.text.slice(0, Math.min(end - node.startIndex, HEADER_CHARS));
  // Walking the nodes is slow, and most headers have nothing to leave out.
  const isPlain = !MAY_BE_ASIDE.test(body ? written : (written.split('\n', 1)[0] ?? ''));
  const header = (isPlain ? written : textBefore(node, end)).trim();
  const line = oneLine(body ? header : (header.split('\n', 1)[0] ?? ''), SIGNATURE_CHARS);
  return line
    .replace(/\( /g, '(')
    .replace(/,? \)/g, ')')
    .replace(/\s*[:;{]$/, '');
}

function textBefore(node: Node, end: number): string {
  let text = '';
  let copied = node.startIndex;
  const whole = node.text;
  const upTo = (index: number): string => whole.slice(copied - node.startIndex, index - node.startIndex);
  const stop = Math.min(end, node.startIndex + HEADER_CHARS);
  const visit = (inner: Node): void => {
    for (const child of inner.namedChildren) {
      if (child.startIndex >= stop) return;
      if (isAside(child.type)) {
        text += upTo(child.startIndex);
        copied = child.endIndex;
      } else visit(child);
    }
  };
  visit(node);
  return text + upTo(stop);
}

function isAside(type: string): boolean {
  return DECORATORS.has(type) || type.endsWith('comment');
}
