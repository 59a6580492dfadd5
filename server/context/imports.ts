import { posix } from 'node:path';

/** One import of a file that may be in the project. */
export interface Import {
  /** Where it may be, relative to the workspace, likeliest first. */
  candidates: string[];
  /** Empty when the whole module is imported. */
  names: string[];
  /** Names of a whole module that the importer cannot use, besides those with a leading underscore. */
  hidden?: RegExp;
}

type Reader = (text: string, name: string) => Import[];

/** Imports stand at the top, so a long file is not read to its end. */
export const HEAD_CHARS = 12_000;

const READERS: [RegExp, Reader][] = [
  [/\.([cm]?[jt]sx?|vue|svelte)$/, scriptImports],
  [/\.pyi?$/, pythonImports],
  [/\.rs$/, rustImports],
  [/\.(c|cc|cpp|cxx|h|hpp|m|mm)$/, cIncludes],
  [/\.lua$/, luaImports],
  [/\.(java|kt|scala)$/, jvmImports],
  [/\.rb$/, rubyImports],
];

/** Reads imports by pattern: a parser for each language would cost more than all of completion. */
export function importsOf(name: string, text: string): Import[] {
  return READERS.find(([pattern]) => pattern.test(name))?.[1](text.slice(0, HEAD_CHARS), name) ?? [];
}

function scriptImports(text: string, name: string): Import[] {
  const statements = [
    ...text.matchAll(/^\s*(?:import|export)\s([^'";=()]{1,2000}?)\bfrom\s*['"]([^'"\n]+)['"]/gm),
    ...text.matchAll(/\b(?:const|let|var)\s([^=;]{1,500})=\s*require\(['"]([^'"\n]+)['"]\)/g),
  ];
  return statements.flatMap(([, clause = '', from = '']) => {
    const aliased = /^[@~]\/(.*)/.exec(from)?.[1];
    if (!aliased && !from.startsWith('.')) return [];
    const paths = aliased ? [`src/${aliased}`, aliased] : [beside(name, from)];
    const endings = [
      '.ts',
      '.tsx',
      '.js',
      '.jsx',
      '.mts',
      '.mjs',
      '.cjs',
      '/index.ts',
      '/index.tsx',
      '/index.js',
    ];
    const candidates = paths.flatMap((path) => [
      ...(/\.[cm]?[jt]sx?$/.test(path) ? [path] : []),
      ...endings.map((ending) => path.replace(/\.[cm]?jsx?$/, '') + ending),
    ]);
    return { candidates, names: namesIn(/\{([^}]*)\}/.exec(clause)?.[1] ?? '') };
  });
}

function pythonImports(text: string, name: string): Import[] {
  const filesOf = (module: string): string[] => {
    const dots = /^\.*/.exec(module)?.[0].length ?? 0;
    const path = module.slice(dots).replaceAll('.', '/');
    const paths = dots
      ? [beside(name, '../'.repeat(dots - 1) + path)]
      : [beside(name, path), path, `src/${path}`];
    return paths.flatMap((base) => [`${base}.py`, `${base}/__init__.py`]);
  };
  const plain = [...text.matchAll(/^[ \t]*import ([\w.]+)/gm)].map(([, module = '']) => ({
    candidates: filesOf(module),
    names: [],
  }));
  const named = [...text.matchAll(/^[ \t]*from ([\w.]+) import (\([^)]*\)|.*)/gm)].flatMap(
    ([, module = '', list = '']) => {
      const names = namesIn(list);
      const asModules = names.map((child) => filesOf(`${module.replace(/\w$/, '$&.')}${child}`));
      return [
        { candidates: filesOf(module), names },
        ...asModules.map((candidates) => ({ candidates, names: [] })),
      ];
    },
  );
  return [...named, ...plain];
}

function rustImports(text: string, name: string): Import[] {
  const crate = /^(.*\/)?src\//.exec(name)?.[0] ?? '';
  const own = name.replace(/(\/?\b(mod|lib|main))?\.rs$/, '');
  const roots: Record<string, string> = { crate, self: own, super: posix.dirname(own) };
  const filesOf = (path: string): string[] => [`${path}.rs`, `${path}/mod.rs`, `${path}/lib.rs`];
  const used = [
    ...text.matchAll(/^\s*(?:pub )?use (crate|self|super)((?:::\w+)*)::(\{[^}]*\}|\w+|\*)/gm),
  ].flatMap(([, root = '', path = '', list = '']) => {
    const module = posix.join(roots[root] ?? '', ...path.split('::'));
    const asModule = /^\w+$/.test(list) ? [{ candidates: filesOf(`${module}/${list}`), names: [] }] : [];
    return [{ candidates: filesOf(module), names: namesIn(list) }, ...asModule];
  });
  return [...used, ...whole(text, /^\s*(?:pub )?mod (\w+);/gm, (module) => filesOf(posix.join(own, module)))];
}

function cIncludes(text: string, name: string): Import[] {
  return whole(text, /^\s*#\s*include\s*"([^"\n]+)"/gm, (path) => [
    beside(name, path),
    path,
    `include/${path}`,
  ]);
}

function luaImports(text: string): Import[] {
  return whole(text, /\brequire\s*\(?['"]([\w./-]+)['"]/g, (module) => {
    const path = module.replaceAll('.', '/');
    return [`lua/${path}.lua`, `lua/${path}/init.lua`, `${path}.lua`];
  });
}

function jvmImports(text: string, name: string): Import[] {
  const depth = /^package ([\w.]+)/m.exec(text)?.[1]?.split('.').length ?? 0;
  return whole(text, /^import (?!javax?\.|kotlin\.)([\w.]+)/gm, (type) => [
    beside(name, '../'.repeat(depth) + type.replaceAll('.', '/') + posix.extname(name)),
  ]);
}

function rubyImports(text: string, name: string): Import[] {
  return whole(text, /^\s*require_relative ['"]([^'"\n]+)['"]/gm, (path) => [beside(name, `${path}.rb`)]);
}

function whole(text: string, pattern: RegExp, filesOf: (module: string) => string[]): Import[] {
  return [...text.matchAll(pattern)].map(([, module = '']) => ({ candidates: filesOf(module), names: [] }));
}

function namesIn(list: string): string[] {
  return list.split(',').flatMap((item) => /[\w$]+/.exec(item.replace(/^\s*type\s/, ''))?.[0] ?? []);
}

function beside(name: string, path: string): string {
  return posix.join(posix.dirname(name), path);
}
