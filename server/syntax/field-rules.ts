// For each grammar, the members that an outline leaves out and the symbol index needs: fields, enum members and bases.
import type { Node } from 'web-tree-sitter';
import { declared, each, type Found, field, type Reader, typeNameIn } from './declaration-rules.ts';
import type { Grammar } from './grammars.ts';

interface FieldRules {
  /** The nodes between a type and its members. */
  through: string[];
  members: Record<string, Reader>;
  /** The fields that a constructor declares. */
  inConstructor?: (node: Node, name: string | undefined) => Found[];
}

const named =
  (kind: Found['kind']): Reader =>
  (node) => ({ name: (field(node, 'name') ?? field(node, 'key') ?? node).text.replace('$', ''), kind });
const aBase = (node: Node): Found => ({ name: typeNameIn(node)?.split(/::|\\/).at(-1), kind: 'base' });
const aMethod: Reader = (node) => ({
  name: field(node, 'name')?.text,
  kind: 'function',
  body: field(node, 'body'),
});

/** The first assignment to each `self.name` or `this.name`. */
function assignedFields(node: Node, type: string): Found[] {
  const found = new Map<string, Found>();
  for (const assignment of node.descendantsOfType(type)) {
    const name = /^(?:self|this)\.(#?\w+)$/.exec(field(assignment, 'left')?.text ?? '')?.[1];
    if (name && !found.has(name)) found.set(name, { name, kind: 'variable', node: assignment });
  }
  return [...found.values()];
}

function promotedParameters(node: Node, isPromoted: (parameter: Node) => boolean): Found[] {
  return (field(node, 'parameters')?.namedChildren ?? []).filter(isPromoted).map((parameter) => ({
    name: (field(parameter, 'pattern') ?? field(parameter, 'name'))?.text.replace('$', ''),
    kind: 'variable',
    node: parameter,
  }));
}

/** The fields of a struct that has no name belong to the field that holds it, or else to the outer type. */
function cFields(node: Node): Found[] {
  const own = node.childrenForFieldName('declarator').map((one) => ({ ...declared(one), node }));
  return [...own, ...namelessFields(node, own[0]?.name)];
}

function namelessFields(node: Node, holder: string | undefined): Found[] {
  const type = field(node, 'type');
  const inner = field(type, 'name') ? [] : (field(type, 'body')?.namedChildren ?? []);
  return inner
    .flatMap((child) => (child.type === 'field_declaration' ? cFields(child) : []))
    .map((found) => ({ ...found, parent: found.parent ?? holder }));
}

const SCRIPT: FieldRules = {
  through:
    'interface_body object_type intersection_type union_type parenthesized_type enum_body object as_expression satisfies_expression'.split(
      ' ',
    ),
  members: {
    ...each('property_signature pair shorthand_property_identifier', named('variable')),
    ...each('method_signature method_definition', aMethod),
    ...each('property_identifier enum_assignment', (node) =>
      node.parent?.type === 'enum_body' ? named('variant')(node) : undefined,
    ),
  },
  inConstructor: (node, name) =>
    name === 'constructor'
      ? promotedParameters(node, ({ text }) => /^(public|private|protected|readonly)\s/.test(text))
      : [],
};

const RULES: Record<Grammar, FieldRules> = {
  typescript: SCRIPT,
  tsx: SCRIPT,
  javascript: {
    ...SCRIPT,
    inConstructor: (node, name) =>
      name === 'constructor' ? assignedFields(node, 'assignment_expression') : [],
  },
  python: {
    through: [],
    members: {},
    inConstructor: (node, name) =>
      /^__(post_)?init__$/.test(name ?? '') ? assignedFields(node, 'assignment') : [],
  },
  go: {
    through: ['struct_type', 'field_declaration_list', 'interface_type'],
    members: {
      field_declaration: (node) => {
        const names = node.childrenForFieldName('name').filter(({ isNamed }) => isNamed);
        return names.length > 0 ? names.map(({ text }) => ({ name: text, kind: 'variable' })) : aBase(node);
      },
      method_elem: aMethod,
      type_elem: aBase,
    },
  },
  rust: {
    through: ['field_declaration_list', 'enum_variant_list'],
    members: {
      field_declaration: named('variable'),
      enum_variant: named('variant'),
      ...each('type_identifier generic_type scoped_type_identifier', (node) =>
        field(node.parent, 'trait')?.equals(node) ? aBase(node) : undefined,
      ),
    },
  },
  java: {
    through: ['enum_body', 'formal_parameters', 'annotation_type_body'],
    members: {
      annotation_type_element_declaration: aMethod,
      enum_constant: named('variant'),
      formal_parameter: named('variable'),
    },
  },
  'c-sharp': {
    through: ['enum_member_declaration_list', 'parameter_list'],
    members: {
      enum_member_declaration: named('variant'),
      parameter: (node) =>
        node.parent?.parent?.type === 'record_declaration' ? named('variable')(node) : undefined,
    },
  },
  cpp: {
    through:
      'enumerator_list struct_specifier union_specifier enum_specifier field_declaration_list preproc_if preproc_ifdef'.split(
        ' ',
      ),
    members: {
      enumerator: named('variant'),
      field_declaration: cFields,
    },
  },
  ruby: {
    through: ['body_statement', 'if', 'unless', 'then', 'else'],
    members: {
      call: (node) => {
        const method = field(node, 'method')?.text ?? '';
        const given = field(node, 'arguments')?.namedChildren ?? [];
        if (/^(include|extend|prepend)$/.test(method)) return given.map(aBase);
        return method.startsWith('attr_')
          ? given.map((symbol) => ({
              name: symbol.text.slice(1),
              kind: 'variable',
              node: symbol,
            }))
          : undefined;
      },
    },
  },
  php: {
    through: ['enum_declaration_list', 'declaration_list'],
    members: { enum_case: named('variant'), use_declaration: (node) => node.namedChildren.map(aBase) },
    inConstructor: (node, name) =>
      name === '__construct'
        ? promotedParameters(node, ({ type }) => type === 'property_promotion_parameter')
        : [],
  },
};

export function fieldsIn({ node, kind, name, members }: Found, grammar: Grammar): Found[] {
  const rules = RULES[grammar];
  if (!node) return [];
  if (kind === 'function') return rules.inConstructor?.(node, name) ?? [];
  // The outline has the fields of a C struct already, unless it stands in a typedef.
  if (grammar === 'cpp' && members) return [];
  if (grammar === 'cpp' && kind === 'variable') return namelessFields(node, name);
  const walk = (outer: Node): Found[] =>
    outer.namedChildren.flatMap((child) =>
      rules.through.includes(child.type)
        ? walk(child)
        : [rules.members[child.type]?.(child) ?? []].flat().map((found) => ({ node: child, ...found })),
    );
  return walk(node).filter((found) => /^[\p{L}_$#][\p{L}\p{N}_$]*[?!]?$/u.test(found.name ?? ''));
}
