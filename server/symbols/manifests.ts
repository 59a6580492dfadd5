// Reads what a project's manifests say about imports: the names of its packages, and TypeScript's path aliases.
import { join, posix } from 'node:path';
import { parse } from 'jsonc-parser';
import { fileStamp } from '../config/user-file.ts';
import { inParallel, inSlices } from '../core/async.ts';
import { isRecord } from '../core/json.ts';
import { readDiskFile } from '../workspace/disk-file.ts';

export const MANIFEST = /(^|\/)(package\.json|go\.mod|Cargo\.toml|[jt]sconfig[\w.-]*\.json)$/;

export interface Package {
  name: string;
  folder: string;
  /** The file that a JavaScript package names as its source or its entry. */
  entry?: string;
}

interface Aliases {
  /** From the workspace's root. */
  baseUrl?: string;
  paths?: Record<string, unknown>;
  /** The settings that it extends or refers to. */
  others: string[];
}

interface Manifest {
  stamp: string;
  package?: Package;
  aliases?: Aliases;
}

const UNREAD: Manifest = { stamp: '' };
const READERS = 16;
const MOST_MANIFESTS = 2000;
const MOST_LINKED_SETTINGS = 8;

export class Manifests {
  #known = new Map<string, Manifest>();
  #packages = new Map<string, Package[]>();

  constructor(private readonly root: string) {}

  /** True when any of them has changed. */
  async follow(names: readonly string[]): Promise<boolean> {
    const known = new Map(
      names.slice(0, MOST_MANIFESTS).map((name) => [name, this.#known.get(name) ?? UNREAD]),
    );
    let hasChanged = known.size !== this.#known.size;
    const pause = inSlices();
    await inParallel([...known], READERS, async ([name, manifest]) => {
      const path = join(this.root, name);
      const stamp = fileStamp(path);
      if (manifest.stamp === stamp) return pause();
      const file = await readDiskFile(path, name).catch(() => undefined);
      known.set(name, { stamp, ...manifestOf(name, file?.text ?? '') });
      hasChanged = true;
    });
    [this.#known, this.#packages] = [known, new Map()];
    for (const [name, manifest] of known) {
      const kind = posix.basename(name);
      if (manifest.package && !this.#packages.get(kind)?.push(manifest.package))
        this.#packages.set(kind, [manifest.package]);
    }
    return hasChanged;
  }

  /** Those declared by the manifests with this file name. */
  packages(kind: string): readonly Package[] {
    return this.#packages.get(kind) ?? [];
  }

  /** Where the settings that govern the file `from` place `module`, without an extension. */
  aliased(from: string, module: string): string[] {
    const linked = new Set([this.#settingsOver(posix.dirname(from))]);
    const found: string[] = [];
    let baseUrl: string | undefined;
    for (const name of linked) {
      const aliases = this.#known.get(name)?.aliases;
      baseUrl ??= aliases?.baseUrl;
      for (const [pattern, targets] of Object.entries(aliases?.paths ?? {})) {
        const [head = '', tail] = pattern.split('*');
        if (tail === undefined ? module !== head : !module.startsWith(head) || !module.endsWith(tail))
          continue;
        const rest = module.slice(head.length, module.length - (tail ?? '').length);
        for (const target of stringsIn(targets))
          found.push(
            posix.join(
              baseUrl ?? posix.dirname(name),
              target.replace('*', () => rest),
            ),
          );
      }
      if (linked.size < MOST_LINKED_SETTINGS) for (const other of aliases?.others ?? []) linked.add(other);
    }
    return baseUrl ? [...found, posix.join(baseUrl, module)] : found;
  }

  #settingsOver(folder: string): string {
    const own = ['tsconfig.json', 'jsconfig.json'].map((name) => posix.join(folder, name));
    const above = posix.dirname(folder);
    return own.find((name) => this.#known.has(name)) ?? (above === folder ? '' : this.#settingsOver(above));
  }
}

function manifestOf(name: string, text: string): Omit<Manifest, 'stamp'> {
  const folder = posix.dirname(name);
  if (!name.endsWith('.json')) {
    const [, module, crate] =
      /^module\s+"?([^\s"]+)|^\[package\](?:(?!^\[)[^])*?^name\s*=\s*["']([\w-]+)/m.exec(text) ?? [];
    const found = module ?? crate?.replaceAll('-', '_');
    return found ? { package: { name: found, folder } } : {};
  }
  const json: unknown = parse(text);
  if (!isRecord(json)) return {};
  if (name.endsWith('package.json')) {
    const [entry] = stringsIn([json.source, json.exports, json.module, json.main]);
    return typeof json.name === 'string' ? { package: { name: json.name, folder, entry } } : {};
  }
  const { baseUrl, paths } = isRecord(json.compilerOptions) ? json.compilerOptions : {};
  const referred = [json.references].flat().map((reference) => isRecord(reference) && reference.path);
  return {
    aliases: {
      baseUrl: typeof baseUrl === 'string' ? posix.join(folder, baseUrl) : undefined,
      paths: isRecord(paths) ? paths : undefined,
      others: stringsIn([json.extends, referred].flat()).map((path) =>
        posix.join(folder, path.replace(/(\.json)?$/, '.json')),
      ),
    },
  };
}

function stringsIn(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === 'string');
}
