// Finds the project's files that an import names, by the customs of each language.
import { posix } from 'node:path';
import { familyOf } from '../syntax/grammars.ts';
import { distanceBetween } from './source-files.ts';
import type { IndexedFile, SymbolTable } from './symbol-table.ts';

export interface Module {
  files: readonly IndexedFile[];
  /** Set when the import leads into a type, as `import static a.B.c` and `use a::B::*` do. */
  owner?: string;
}

type Finder = (table: SymbolTable, from: string, module: string) => readonly IndexedFile[];

const SCRIPT_ENDINGS = ['.ts', '.tsx', '.js', '.jsx', '.mts', '.mjs', '.cjs', '.d.ts', '.vue', '.svelte'];

const FINDERS: Record<string, Finder> = {
  javascript: scriptFiles,
  python: pythonFiles,
  go(table, _from, module) {
    const folders = table.project.manifests
      .packages('go.mod')
      .filter(({ name }) => `${module}/`.startsWith(`${name}/`))
      .map(({ name, folder }) => posix.join(folder, module.slice(name.length)));
    return folders
      .flatMap((folder) => table.filesBy('folder', folder))
      .filter(({ name }) => /(?<!_test)\.go$/.test(name));
  },
  rust: rustFiles,
  java: inNamespace,
  'c-sharp': inNamespace,
  php: inNamespace,
  cpp: (table, from, module) => firstOf(table, [beside(from, module)]) ?? endingIn(table, from, [module]),
  ruby(table, from, module) {
    const path = module.replace(/(\.rb)?$/, '.rb');
    return module.startsWith('.')
      ? (firstOf(table, [beside(from, path)]) ?? [])
      : endingIn(table, from, [`lib/${path}`]);
  },
  lua(table, from, module) {
    const path = module.replaceAll('.', '/');
    return endingIn(table, from, [`${path}.lua`, `${path}/init.lua`]);
  },
};

/** Undefined for a module from outside the project. */
export function moduleOf(table: SymbolTable, from: string, module: string): Module | undefined {
  const family = familyOf(from) ?? '';
  const files = FINDERS[family]?.(table, from, module) ?? [];
  if (files.length > 0) return { files };
  const [, above, owner] = /^(.+?)(?:\.|::)([A-Z]\w*)$/.exec(module) ?? [];
  const outer = above && /^(java|c-sharp|rust)$/.test(family) ? moduleOf(table, from, above) : undefined;
  return outer && { files: outer.files, owner };
}

/** The module that `name` is inside `module`, where a language imports modules as it does names. */
export function submoduleOf(
  table: SymbolTable,
  from: string,
  module: string,
  name: string,
): Module | undefined {
  const family = familyOf(from);
  if (family === 'python') return moduleOf(table, from, module.replace(/\w$/, '$&.') + name);
  return family === 'rust' && /^[a-z]/.test(name)
    ? moduleOf(table, from, module ? `${module}::${name}` : name)
    : undefined;
}

function scriptFiles(table: SymbolTable, from: string, module: string): readonly IndexedFile[] {
  const { manifests } = table.project;
  const inPackages = (): string[] =>
    manifests
      .packages('package.json')
      .filter(({ name }) => `${module}/`.startsWith(`${name}/`))
      .flatMap(({ name, folder, entry }) =>
        [
          `src${module.slice(name.length)}`,
          module.slice(name.length) || entry || '',
          module.slice(name.length),
        ].map((path) => posix.join(folder, path)),
      );
  const usual = /^[@~]\/(.*)/.exec(module)?.[1];
  const paths = module.startsWith('.')
    ? [beside(from, module)]
    : [...manifests.aliased(from, module), ...inPackages(), ...(usual ? [`src/${usual}`, usual] : [])];
  const candidates = paths.flatMap((path) => {
    const stem = path.replace(/\.[cm]?jsx?$|\/$/, '');
    return [
      path,
      ...[stem, posix.join(stem, 'index')].flatMap((base) => SCRIPT_ENDINGS.map((ending) => base + ending)),
    ];
  });
  return firstOf(table, candidates) ?? [];
}

function pythonFiles(table: SymbolTable, from: string, module: string): readonly IndexedFile[] {
  const dots = /^\.*/.exec(module)?.[0].length ?? 0;
  const path = module.slice(dots).replaceAll('.', '/');
  const forms = (base: string): string[] => [`${base}.py`, posix.join(base, '__init__.py'), `${base}.pyi`];
  if (dots > 0) return firstOf(table, forms(beside(from, '../'.repeat(dots - 1) + path))) ?? [];
  // An absolute import starts in a folder that is no package; otherwise `import json` would find the project's `app/json.py`.
  const startsOutsidePackages = ({ name }: IndexedFile): boolean =>
    !table.files.has(`${name.slice(0, name.lastIndexOf(path))}__init__.py`);
  return firstOf(table, forms(path)) ?? endingIn(table, from, forms(path), startsOutsidePackages);
}

function rustFiles(table: SymbolTable, from: string, module: string): readonly IndexedFile[] {
  const [first = '', ...rest] = module.split('::');
  const own = from.replace(/(\/?\b(mod|lib|main))?\.rs$/, '') || '.';
  let crate = posix.dirname(from);
  while (crate !== posix.dirname(crate) && !firstOf(table, [`${crate}/lib.rs`, `${crate}/main.rs`]))
    crate = posix.dirname(crate);
  const named = table.project.manifests.packages('Cargo.toml').find(({ name }) => name === first);
  const starts = new Map([
    ['crate', [crate, /^(.*\/)?src(?=\/)/.exec(from)?.[0] ?? crate]],
    ['self', [own]],
    ['super', [posix.dirname(own)]],
  ]).get(first) ?? [
    posix.join(own, first),
    ...(named ? [posix.join(named.folder, 'src')] : []),
    posix.join(crate, first),
  ];
  const paths = starts.map((start) =>
    posix.join(start, ...rest.map((part) => (part === 'super' ? '..' : part))),
  );
  const forms = (path: string): string[] => [
    `${path}.rs`,
    ...['mod', 'lib', 'main'].map((stem) => posix.join(path, `${stem}.rs`)),
  ];
  return firstOf(table, paths.flatMap(forms)) ?? [];
}

function inNamespace(table: SymbolTable, from: string, module: string): readonly IndexedFile[] {
  const declaring = table.filesBy('namespace', module);
  const inFolder = (): IndexedFile[] =>
    table
      .filesBy('family', familyOf(from))
      .filter(
        ({ name, namespace }) =>
          !namespace && `/${posix.dirname(name)}`.endsWith(`/${module.replaceAll('.', '/')}`),
      );
  return declaring.length > 0 || table.filesBy('namespace', undefined).length > 500 ? declaring : inFolder();
}

function firstOf(table: SymbolTable, names: readonly string[]): IndexedFile[] | undefined {
  for (const name of names) {
    const file = table.files.get(name);
    if (file) return [file];
  }
  return undefined;
}

/** The nearest file whose path has one of these endings. */
function endingIn(
  table: SymbolTable,
  from: string,
  endings: readonly string[],
  accepts: (file: IndexedFile) => boolean = () => true,
): IndexedFile[] {
  return endings
    .flatMap((ending) =>
      table
        .filesBy('baseName', posix.basename(ending))
        .filter(({ name }) => `/${name}`.endsWith(`/${ending}`)),
    )
    .filter(accepts)
    .sort((a, b) => distanceBetween(from, a.name) - distanceBetween(from, b.name))
    .slice(0, 1);
}

function beside(name: string, path: string): string {
  return posix.join(posix.dirname(name), path);
}
