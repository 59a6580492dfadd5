// What a name means at the top level of one file: its own declaration, an import, or a name of its package.
import { posix } from 'node:path';
import { lazy } from '../core/async.ts';
import { familyOf } from '../syntax/grammars.ts';
import type { Import } from '../syntax/jobs.ts';
import { hashOfName } from '../syntax/packed-facts.ts';
import { hasHash } from '../syntax/words.ts';
import { type Module, moduleOf, submoduleOf } from './modules.ts';
import { distanceBetween } from './source-files.ts';
import {
  type CodeSymbol,
  type IndexedFile,
  isType,
  type Outline,
  outlineIn,
  type SymbolTable,
} from './symbol-table.ts';

/** How many re-exports or includes are followed. */
const HOPS = 4;
const MOST_INCLUDED = 200;
/** In these, any file may use any other's names without an import. */
const GLOBAL = /^(ruby|cpp|swift|exs?)$/;

const scopes = new WeakMap<SymbolTable, Map<string, FileScope>>();

export function scopeOf(table: SymbolTable, name: string): FileScope {
  const known = scopes.get(table) ?? new Map<string, FileScope>();
  const file = table.files.get(name);
  const scope =
    known.get(name) ?? new FileScope(table, name, file ? outlineIn(file) : { declarations: [], imports: [] });
  scopes.set(table, known.set(name, scope));
  return scope;
}

export class FileScope {
  readonly family: string;
  readonly #modules = new Map<string, Module | undefined>();
  readonly #meanings = new Map<string, CodeSymbol[]>();

  /** The modules whose names need no qualifier here: the file's package, and what it imports whole. */
  readonly openModules = lazy((): Module[] => {
    const whole = this.outline.imports.flatMap(({ module, all }) => (all && this.moduleNamed(module)) || []);
    return [
      { files: this.#package() },
      ...(/^(cpp|ruby)$/.test(this.family) ? this.#withIncluded(whole) : whole),
    ];
  });

  /** C#'s extension methods that are in reach, each with the name of the type that it extends. */
  readonly extensionMethods = lazy((): { method: CodeSymbol; extended: string }[] =>
    (this.family === 'c-sharp' ? this.openModules() : [])
      .flatMap(({ files }) => files.filter(({ details }) => details.includes('(this ')))
      .flatMap((file) => outlineIn(file).declarations)
      .flatMap((method) => {
        const extended = /\(this (?:[\w.]+\.)?(\w+)/.exec(method.signature)?.[1];
        return extended ? { method, extended } : [];
      }),
  );

  constructor(
    readonly table: SymbolTable,
    readonly name: string,
    readonly outline: Outline,
  ) {
    this.family = familyOf(name) ?? '';
  }

  /** The scope in which `symbol` was declared. */
  around({ file }: Pick<CodeSymbol, 'file'>): FileScope {
    return file === this.name ? this : scopeOf(this.table, file);
  }

  /** Empty for a name that the project does not declare, or that is out of reach. */
  resolve(word: string): CodeSymbol[] {
    let found = this.#meanings.get(word);
    if (!found) {
      const own = this.outline.declarations.filter(
        (symbol) => symbol.name === word && this.needsNoOwner(symbol),
      );
      found = own.length > 0 ? own : this.#fromElsewhere(word, HOPS);
      this.#meanings.set(word, found);
    }
    return found;
  }

  importOf(local: string): (Import & { name?: string }) | undefined {
    for (const found of this.outline.imports) {
      const name = found.names.find((binding) => binding.local === local)?.name;
      if (name || found.local === local) return { ...found, name };
    }
    return undefined;
  }

  /** The project's module that this file calls `local`. */
  moduleCalled(local: string): Module | undefined {
    const found = this.importOf(local);
    if (found?.name) return submoduleOf(this.table, this.name, found.module, found.name);
    return found || this.family === 'rust' ? this.moduleNamed(found?.module ?? local) : undefined;
  }

  moduleNamed(module: string): Module | undefined {
    if (!this.#modules.has(module)) {
      // In C#, a name may start in any of the namespaces around the file's own.
      const paths = [...this.#enclosingNamespaces().map((outer) => `${outer}.${module}`), module];
      const found = paths.map((path) => moduleOf(this.table, this.name, path));
      this.#modules.set(module, found.find((one) => one && !one.owner) ?? found.findLast((one) => one));
    }
    return this.#modules.get(module);
  }

  /** What `module` offers under this name, also by re-export. */
  exportOf({ files, owner }: Module, name: string, hops = HOPS): CodeSymbol[] {
    const hash = hashOfName(name);
    const declared = files
      .filter((file) => file.name !== this.name && hasHash(file.declared, hash))
      .flatMap((file) => outlineIn(file).declarations)
      .filter(
        (symbol) => symbol.name === name && (owner ? symbol.parent === owner : this.isTopLevel(symbol)),
      );
    const [only] = files;
    if (declared.length > 0 || !only || hops === 0 || !/^(javascript|python|rust)$/.test(this.family))
      return declared;
    return scopeOf(this.table, only.name).#fromElsewhere(name, hops - 1);
  }

  /** Whether other files write this name with no type before it. */
  isTopLevel(symbol: CodeSymbol): boolean {
    const { parent, kind } = symbol;
    if (kind === 'base') return false;
    if (this.family === 'ruby') return !parent || /^[A-Z]/.test(symbol.name);
    return !parent || (this.family === 'cpp' && (kind === 'variant' || isType(symbol)));
  }

  /** Whether its own file may write this name alone. */
  needsNoOwner(symbol: CodeSymbol): boolean {
    return this.isTopLevel(symbol) || isType(symbol);
  }

  #fromElsewhere(word: string, hops: number): CodeSymbol[] {
    const imported = this.importOf(word);
    if (imported) {
      const module = this.moduleNamed(imported.module);
      if (!module) return [];
      if (imported.name && imported.name !== 'default') return this.exportOf(module, imported.name, hops);
      return this.family === 'javascript' ? this.#defaultOf(module, word, hops) : [];
    }
    for (const module of this.openModules()) {
      const found = this.exportOf(module, word, hops);
      if (found.length > 0) return found;
    }
    // Without a namespace, a PHP name is global too.
    const isGlobal = ({ file }: CodeSymbol): boolean =>
      GLOBAL.test(this.family) || (this.family === 'php' && !this.table.files.get(file)?.namespace);
    return (GLOBAL.test(this.family) || this.family === 'php' ? this.table.definitionsOf(word) : [])
      .filter(
        (symbol) => familyOf(symbol.file) === this.family && symbol.file !== this.name && isGlobal(symbol),
      )
      .filter((symbol) => this.isTopLevel(symbol) && !/^static\b/.test(symbol.signature))
      .sort((a, b) => distanceBetween(this.name, a.file) - distanceBetween(this.name, b.file));
  }

  #defaultOf(module: Module, local: string, hops: number): CodeSymbol[] {
    const marked = module.files
      .flatMap((file) => outlineIn(file).declarations)
      .filter(({ signature, parent }) => !parent && /^(export default|module\.exports =)/.test(signature));
    return marked.length > 0 ? marked : this.exportOf(module, local, hops);
  }

  #package(): IndexedFile[] {
    const { table, family, outline } = this;
    // C# also sees the namespaces around its own, and a project's global usings.
    const namespaces = this.#enclosingNamespaces();
    const files =
      family === 'go' || (/^(java|c-sharp)$/.test(family) && !outline.namespace)
        ? table
            .filesBy('folder', posix.dirname(this.name))
            .filter(({ namespace }) => namespace === outline.namespace)
        : [...new Set([outline.namespace ?? [], namespaces, this.#globalUsings()].flat())].flatMap((name) =>
            table.filesBy('namespace', name),
          );
    const isTest = (name: string): boolean => name.endsWith('_test.go');
    return files.filter(
      ({ name }) => name !== this.name && familyOf(name) === family && (isTest(this.name) || !isTest(name)),
    );
  }

  #enclosingNamespaces(): string[] {
    const parts = (this.family === 'c-sharp' && this.outline.namespace?.split('.')) || [];
    return parts.map((_, cut) => parts.slice(0, parts.length - cut).join('.'));
  }

  #globalUsings(): string[] {
    return (this.family === 'c-sharp' ? ['GlobalUsings.cs', 'Usings.cs'] : [])
      .flatMap((name) => this.table.filesBy('baseName', name))
      .filter(({ name }) => this.name.startsWith(name.replace(/(Properties\/)?[^/]*$/, '')))
      .flatMap((file) => outlineIn(file).imports.map(({ module }) => module));
  }

  #withIncluded(direct: Module[]): Module[] {
    const files = new Set(direct.flatMap((module) => module.files));
    for (const file of files) {
      if (files.size > MOST_INCLUDED) break;
      for (const { module } of outlineIn(file).imports)
        for (const included of moduleOf(this.table, file.name, module)?.files ?? []) files.add(included);
    }
    return [{ files: [...files] }];
  }
}
