// For each grammar, which nodes declare something, and where their names and bodies are.
import type { Node } from 'web-tree-sitter';
import type { Grammar } from './grammars.ts';
import type { Declaration } from './jobs.ts';

export interface Found {
  name: string | undefined;
  /** None for a node that only lends its name to its members, such as Rust's `impl`. */
  kind?: Declaration['kind'];
  /** Where the header ends. */
  body?: Node | null;
  members?: Node | null;
  /** For a method that is written outside its class. */
  parent?: string;
  /** For one of a group, which does not span the whole statement. */
  whole?: Node;
  /** The node that declares it, inside any wrappers. */
  node?: Node;
}

export type Reader = (node: Node) => Found | Found[] | undefined;

export interface Rules {
  /** Nodes whose children count as if they stood in its place, such as a namespace. */
  containers: string[];
  /** Nodes that belong to the declaration inside them, such as `export`. */
  wrappers: string[];
  declarations: Record<string, Reader>;
}

export const field = (node: Node | null | undefined, name: string): Node | undefined =>
  node?.childForFieldName(name) ?? undefined;
const nameOf = (node: Node): string | undefined => field(node, 'name')?.text;
const childrenOfType = (node: Node, type: string): Node[] =>
  node.namedChildren.filter((child) => child.type === type);

const aFunction = (node: Node): Found => ({
  name: nameOf(node),
  kind: 'function',
  body: field(node, 'body'),
});
const aType = (node: Node): Found => ({ name: nameOf(node), kind: 'type', body: field(node, 'body') });
const aVariable = (node: Node): Found => ({ name: nameOf(node), kind: 'variable' });
const aClass = (node: Node): Found => ({ ...aType(node), kind: 'class', members: field(node, 'body') });
const anInterface = (node: Node): Found => ({ ...aClass(node), kind: 'type' });

export function each(types: string, reader: Reader): Record<string, Reader> {
  return Object.fromEntries(types.split(' ').map((type) => [type, reader]));
}

/** The name of a type without its pointer, path and arguments. */
export function typeNameIn(node: Node | undefined): string | undefined {
  return node?.descendantsOfType('type_identifier')[0]?.text ?? node?.text;
}

const FUNCTION_VALUES = ['arrow_function', 'function_expression', 'generator_function'];

/** A JavaScript name is whatever its value is. */
function valued(name: string | undefined, value: Node | undefined): Found {
  const body = field(value, 'body');
  if (value?.type === 'class') return { name, kind: 'class', body, members: body };
  if (FUNCTION_VALUES.includes(value?.type ?? '')) return { name, kind: 'function', body };
  return { name, kind: 'variable' };
}

/** `exports.f = …`, `module.exports = function f…` and `A.prototype.f = …`. */
function assignedInScript(node: Node): Found | undefined {
  const [left, right] = [field(node, 'left'), field(node, 'right')];
  if (left?.type !== 'member_expression' || !right) return undefined;
  const name = (left.text === 'module.exports' && nameOf(right)) || field(left, 'property')?.text;
  const found = { ...valued(name, right), parent: /^(\w+)\.prototype\./.exec(left.text)?.[1] };
  return found.kind !== 'variable' || /^(module\.)?exports\./.test(left.text) ? found : undefined;
}

const SCRIPT: Rules = {
  containers: ['statement_block'],
  wrappers: [
    'export_statement',
    'ambient_declaration',
    'expression_statement',
    'lexical_declaration',
    'variable_declaration',
  ],
  declarations: {
    ...each('function_declaration generator_function_declaration function_signature', aFunction),
    ...each('method_definition method_signature abstract_method_signature', aFunction),
    ...each('class_declaration abstract_class_declaration', aClass),
    ...each('interface_declaration type_alias_declaration enum_declaration', aType),
    ...each('internal_module module', (node) => ({ name: undefined, members: field(node, 'body') })),
    ...each(`class ${FUNCTION_VALUES.join(' ')}`, (node) =>
      node.parent?.type === 'export_statement' ? valued(nameOf(node) ?? 'default', node) : undefined,
    ),
    ...each('variable_declarator public_field_definition field_definition', (node) => {
      const name = field(node, 'name') ?? field(node, 'property');
      return name?.type.endsWith('pattern') ? undefined : valued(name?.text, field(node, 'value'));
    }),
    assignment_expression: assignedInScript,
  },
};

const PYTHON: Rules = {
  containers: ['if_statement', 'elif_clause', 'else_clause', 'try_statement', 'except_clause', 'block'],
  wrappers: ['decorated_definition', 'expression_statement'],
  declarations: {
    function_definition: aFunction,
    class_definition: aClass,
    type_alias_statement: (node) => ({ name: field(node, 'left')?.text.split('[')[0], kind: 'type' }),
    assignment: (node) => {
      const [left, right] = [field(node, 'left'), field(node, 'right')];
      if (left?.type !== 'identifier') return undefined;
      return right?.type === 'lambda'
        ? { name: left.text, kind: 'function', body: field(right, 'body') }
        : { name: left.text, kind: 'variable' };
    },
  },
};

/** Go declares one thing after a keyword, or a group in brackets. */
function goSpecs(kind: Declaration['kind']): Reader {
  return (node) => {
    const list = childrenOfType(node, 'var_spec_list')[0] ?? node;
    const isGroup = list.children.some((child) => child.type === '(');
    return list.namedChildren.flatMap((spec) =>
      spec
        .childrenForFieldName('name')
        .filter((name) => name.isNamed)
        .map((name) => ({ name: name.text, kind, node: spec, whole: isGroup ? spec : undefined })),
    );
  };
}

const GO: Rules = {
  containers: [],
  wrappers: [],
  declarations: {
    function_declaration: aFunction,
    method_declaration: (node) => ({ ...aFunction(node), parent: typeNameIn(field(node, 'receiver')) }),
    type_declaration: goSpecs('type'),
    ...each('var_declaration const_declaration', goSpecs('variable')),
  },
};

const RUST: Rules = {
  containers: ['mod_item', 'foreign_mod_item', 'declaration_list'],
  wrappers: [],
  declarations: {
    ...each('function_item function_signature_item macro_definition', aFunction),
    ...each('struct_item enum_item union_item type_item', aType),
    ...each('const_item static_item', aVariable),
    trait_item: anInterface,
    impl_item: (node) => ({ name: typeNameIn(field(node, 'type')), members: field(node, 'body') }),
  },
};

const JAVA: Rules = {
  containers: ['enum_body_declarations'],
  wrappers: ['field_declaration', 'constant_declaration'],
  declarations: {
    ...each('method_declaration constructor_declaration compact_constructor_declaration', aFunction),
    ...each('class_declaration record_declaration', aClass),
    ...each('interface_declaration enum_declaration annotation_type_declaration', anInterface),
    variable_declarator: aVariable,
  },
};

const C_SHARP: Rules = {
  containers: ['namespace_declaration', 'declaration_list', 'preproc_if', 'preproc_elif', 'preproc_else'],
  wrappers: ['global_statement', 'field_declaration', 'event_field_declaration', 'variable_declaration'],
  declarations: {
    ...each('method_declaration constructor_declaration local_function_statement', aFunction),
    ...each('class_declaration struct_declaration record_declaration', aClass),
    ...each('enum_declaration delegate_declaration', aType),
    interface_declaration: anInterface,
    operator_declaration: (node) => ({
      ...aFunction(node),
      name: `operator ${field(node, 'operator')?.text}`,
    }),
    ...each('variable_declarator property_declaration', aVariable),
  },
};

/** C wraps a name in its pointers, parameters and initial value. */
export function declared(declarator: Node): Found {
  let node = declarator;
  let isFunction = false;
  while (node.type.endsWith('declarator')) {
    // The innermost wrapper decides: `*f()` is a function, and `(*f)()` a pointer to one.
    if (node.type !== 'parenthesized_declarator') isFunction = node.type === 'function_declarator';
    const inner = field(node, 'declarator') ?? node.lastNamedChild;
    if (!inner) break;
    node = inner;
  }
  let parent: string | undefined;
  for (
    let inner = field(node, 'name');
    node.type === 'qualified_identifier' && inner;
    inner = field(node, 'name')
  ) {
    parent = typeNameIn(field(node, 'scope'));
    node = inner;
  }
  return { name: node.text, kind: isFunction ? 'function' : 'variable', parent };
}

/** Without a body, `struct s` only mentions the type. */
function cType(node: Node | undefined): Found[] {
  if (!node || !field(node, 'body')) return [];
  if (node.type === 'enum_specifier') return [aType(node)];
  return [node.type === 'class_specifier' ? aClass(node) : anInterface(node)];
}

const CPP: Rules = {
  containers: [
    'namespace_definition',
    'linkage_specification',
    'declaration_list',
    'preproc_if',
    'preproc_ifdef',
    'preproc_elif',
    'preproc_else',
  ],
  wrappers: ['template_declaration'],
  declarations: {
    function_definition: (node) =>
      node
        .childrenForFieldName('declarator')
        .map((declarator) => ({ ...declared(declarator), kind: 'function', body: field(node, 'body') })),
    ...each('declaration field_declaration', (node) => [
      ...cType(field(node, 'type')),
      ...node.childrenForFieldName('declarator').map(declared),
    ]),
    ...each('class_specifier struct_specifier union_specifier enum_specifier', cType),
    type_definition: (node) =>
      node
        .childrenForFieldName('declarator')
        .map((declarator) => ({ ...declared(declarator), kind: 'type' })),
    alias_declaration: aType,
    preproc_function_def: (node) => ({ ...aFunction(node), body: field(node, 'value') }),
    preproc_def: (node) => field(node, 'value') && aVariable(node),
  },
};

const RUBY: Rules = {
  containers: ['singleton_class', 'body_statement', 'if', 'unless', 'then', 'else'],
  // `private def name` is a call.
  wrappers: ['call', 'argument_list'],
  declarations: {
    ...each('method singleton_method alias', aFunction),
    ...each('class module', aClass),
    assignment: (node) => {
      const left = field(node, 'left');
      return left?.type === 'constant' ? { name: left.text, kind: 'variable' } : undefined;
    },
  },
};

const PHP: Rules = {
  containers: ['namespace_definition', 'compound_statement', 'if_statement'],
  wrappers: ['property_declaration', 'const_declaration'],
  declarations: {
    ...each('function_definition method_declaration', aFunction),
    ...each('class_declaration trait_declaration', aClass),
    ...each('interface_declaration enum_declaration', anInterface),
    ...each('property_element const_element', (node) => ({
      name: node.firstNamedChild?.text.replace('$', ''),
      kind: 'variable',
    })),
  },
};

export const RULES: Record<Grammar, Rules> = {
  typescript: SCRIPT,
  tsx: SCRIPT,
  javascript: SCRIPT,
  python: PYTHON,
  go: GO,
  rust: RUST,
  java: JAVA,
  'c-sharp': C_SHARP,
  cpp: CPP,
  ruby: RUBY,
  php: PHP,
};
