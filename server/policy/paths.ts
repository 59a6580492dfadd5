import { join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { Environment } from '../config/environment.ts';
import { fileStamp } from '../config/user-file.ts';
import { UserError } from '../core/errors.ts';
import { readIgnoreFile } from './ignore-file.ts';
import { isInside, realPathOf } from './real-path.ts';

/** In `.gitignore` syntax. A project adds to these in `.llmaignore`, and cannot take any away. */
const SECRET_PATTERNS = [
  '.env*',
  '*.env',
  '*.pem',
  '*.key',
  '*.p12',
  '*.pfx',
  '*.jks',
  '*.keystore',
  '*.ppk',
  '*.kdbx',
  '*.tfstate',
  'id_rsa*',
  'id_dsa*',
  'id_ecdsa*',
  'id_ed25519*',
  '.ssh',
  '.gnupg',
  '.aws',
  '.kube',
  '.netrc',
  '.npmrc',
  '.pypirc',
  '.pgpass',
  '.git-credentials',
];

/** Files that can make git, an editor or llma run a program or relax a rule. */
const PROTECTED_NAMES = [
  '.git',
  '.llma',
  '.llma/config.json',
  '.llmaignore',
  '.vscode/llm-assistant.json',
  '.vscode/settings.json',
  '.zed/settings.json',
  '.helix/languages.toml',
];
/** A link in the place of one of these folders would bring settings of its own. */
const SETTINGS_FOLDER = /(^|\/)\.(vscode|zed|helix)$/i;

const secrets = ignore().add(SECRET_PATTERNS);
const protectedFiles = ignore().add(PROTECTED_NAMES.map((name) => `**/${name}`));

/** Which files of a workspace may be read, shown to a model, or written. Tools, context and completion share it. */
export class PathPolicy {
  readonly #ownFolders: string[];
  #ignored: { stamp: string; rules: Ignore } | undefined;

  /** `root` is a real path. */
  constructor(
    readonly root: string,
    { configDir, dataDir }: Environment,
  ) {
    // A scratch workspace or a worktree lies inside the data folder, and is not llma's own for that.
    this.#ownFolders = [configDir, dataDir]
      .map(realPathOf)
      .filter((folder) => !isInside(folder, root) || folder === root);
  }

  /** The real path of a file that a model may see. `path` is absolute, or relative to the root. */
  resolve(path: string): string {
    const given = resolve(this.root, path);
    const real = realPathOf(given);
    if (!isInside(this.root, real)) throw new UserError(`${path} is outside the workspace.`);
    if (this.isSecret(real) || this.isSecret(given)) {
      throw new UserError(
        `${path} is a secret or ignored file, which llma never shows to a model or changes.`,
      );
    }
    return real;
  }

  allows(path: string): boolean {
    try {
      return Boolean(this.resolve(path));
    } catch {
      return false;
    }
  }

  /** Takes the path as it is, without following links. */
  isSecret(path: string): boolean {
    return this.secretTest()(path);
  }

  /** Rules such as `private/` match a folder, but not a file of that name. */
  isSecretFolder(path: string): boolean {
    return this.#ignoreRules().ignores(`${this.nameOf(path).normalize()}/`);
  }

  /** `isSecret` for many paths: `.llmaignore` is looked at once. */
  secretTest(): (path: string) => boolean {
    const ignored = this.#ignoreRules();
    return (path) => {
      if (this.#ownFolders.some((folder) => isInside(folder, path))) return true;
      const name = isInside(this.root, path) ? this.nameOf(path) : '';
      return name !== '' && (secrets.ignores(name) || ignored.ignores(name.normalize()));
    };
  }

  /** Writing here always needs the user in person. */
  isProtected(path: string, linked = this.linkedSettings()): boolean {
    const name = isInside(this.root, path) ? this.nameOf(path) : '';
    if (name === '') return false;
    return (
      protectedFiles.ignores(name) ||
      SETTINGS_FOLDER.test(name) ||
      linked.some((target) => isInside(target, path))
    );
  }

  /** Where the root's protected files really are, if they are reached through a link. */
  linkedSettings(): string[] {
    return PROTECTED_NAMES.flatMap((name) => {
      try {
        const given = join(this.root, name);
        const real = realPathOf(given);
        return real !== given && isInside(this.root, real) ? real : [];
      } catch {
        // A loop of links leads to no file.
        return [];
      }
    });
  }

  /** Relative to the root, with forward slashes. */
  nameOf(path: string): string {
    return relative(this.root, path).replaceAll(sep, '/');
  }

  #ignoreRules(): Ignore {
    const file = join(this.root, '.llmaignore');
    const stamp = fileStamp(file);
    if (this.#ignored?.stamp !== stamp) this.#ignored = { stamp, rules: ignore().add(readIgnoreFile(file)) };
    return this.#ignored.rules;
  }
}
