// Reads from a command line which files it would change. It only decides what undo leaves alone, and grants no right.
import { dirname, relative, resolve, sep } from 'node:path';
import { orNothing } from '../core/errors.ts';
import { checkKindOf } from '../policy/check-commands.ts';
import { onlyReads } from '../policy/reading-commands.ts';
import { realPathOf } from '../policy/real-path.ts';

const MOST_CHARS = 20_000;
const TOKEN = /\d?>&\d|&?\d?>[>|]?|<+|[;&|\n()]|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s;&|()<>'"\\])+/gs;
const KEYWORD = /^(if|then|elif|else|fi|while|until|do|done|!|\{|\})$/;
const WRITES_NOTHING = /^(:|\[\[?|exit|sleep|wait|date)?$/;
const WRITES_WHAT_IT_NAMES = /^(tee|touch|mkdir|rmdir|rm|mv|cp|ln|chmod|truncate|sed)$/;
/** With these, a linter or a test runner is meant to rewrite files. */
const REWRITES = /^(--(fix|write|apply|update|snapshot-update|bless)|-u$|-w$|-update)|:fix$/;
const MOVES_HEAD =
  /^(switch|checkout|pull|merge|rebase|reset|stash|commit|cherry-pick|revert|am|bisect|clone|init)$/;

export interface Reach {
  /** `named` changes only what it names. `check` runs tests or a build, which leaves the project's own files alone. */
  kind: 'named' | 'check' | 'any';
  usesGit: boolean;
  movesHead: boolean;
  /** Whether the line would write this file, or a folder around it, or a file in this folder. */
  names: (name: string) => boolean;
}

/** Its words are as they were written, with their quotes. */
interface Command {
  words: string[];
  redirections: string[];
}

/** Without a line, as for Python or an MCP tool, it may change anything. */
export function reachOf(
  lines: readonly (string | undefined)[],
  root: string,
  platform = process.platform,
): Reach {
  // The disks of macOS and Windows usually find a file under any case, and macOS's under any Unicode form.
  const plain = (name: string): string => (platform === 'linux' ? name : name.normalize().toLowerCase());
  const kinds = new Set<Reach['kind']>();
  const named = new Set<string>();
  const git: string[] = [];
  for (const given of lines) {
    const line = given && platform === 'win32' ? inShellSyntax(given) : given;
    if (line === undefined || line.length > MOST_CHARS || /\$\(|`/.test(line.replace(/'[^']*'/g, '')))
      kinds.add('any');
    let folder = root;
    for (const command of commandsIn(line?.slice(0, MOST_CHARS) ?? '')) {
      const words = command.words.map(unquoted);
      if (words[0] === 'git' || words[0] === 'gh') git.push(...words);
      if (words[0] === 'cd') folder = resolve(folder, words[1] ?? '/');
      const { kind, written } = writesOf(command);
      // A pattern or a variable stands for names that the line does not show, and a `cd` may not have run.
      const isOpen = written.some(
        (word) =>
          (folder !== root && word !== '/dev/null') ||
          /[*?$[{~]/.test(word.replace(/'[^']*'/g, '').replace(/"[^"$]*"/g, '')),
      );
      kinds.add(isOpen ? 'any' : kind);
      for (const word of written) {
        const path = resolve(folder, unquoted(word).replace(/^-[\w-]*=/, ''));
        // A link stands for its target too.
        for (const each of [path, orNothing(() => realPathOf(path)) ?? path]) {
          const name = relative(root, each).replaceAll(sep, '/');
          if (name !== '' || kind === 'named') named.add(plain(name));
        }
      }
    }
  }
  const parents = new Set([...named].flatMap(ancestors));
  return {
    kind: kinds.has('any') ? 'any' : kinds.has('check') ? 'check' : 'named',
    usesGit: git.length > 0,
    movesHead: git.some((word) => MOVES_HEAD.test(word)),
    // `sed -i.bak` leaves a copy beside its file.
    names(given) {
      const name = plain(given);
      const forms = ['', name, name.replace(/(\.\w+|~)$/, ''), ...ancestors(name)];
      return parents.has(name) || forms.some((each) => named.has(each));
    },
  };
}

/** In cmd.exe a backslash separates folders, a single quote is a letter, and `%` and `^` hide names as `$` does elsewhere. */
function inShellSyntax(line: string): string {
  return line
    .replaceAll('\\', '/')
    .replace(/"[^"]*"|'/g, (found) => (found === "'" ? `"'"` : found))
    .replace(/[%^]/g, '$$')
    .replace(/(?<=> ?)nul\b/gi, '/dev/null');
}

function writesOf({ words: written, redirections }: Command): { kind: Reach['kind']; written: string[] } {
  const words = written.map(unquoted);
  const [program = ''] = words;
  if (program === 'cd' || WRITES_NOTHING.test(program) || onlyReads(words))
    return { kind: 'named', written: redirections };
  if (checkKindOf(written.join(' ')) && !words.some((word) => REWRITES.test(word)))
    return { kind: 'check', written: redirections };
  const operands = written.slice(1).filter((word) => unquoted(word) !== '');
  return {
    kind: WRITES_WHAT_IT_NAMES.test(program) ? 'named' : 'any',
    written: [...operands, ...redirections],
  };
}

function commandsIn(line: string): Command[] {
  const commands: Command[] = [];
  let [current, previous] = [undefined as Command | undefined, ''];
  for (const [token] of line.matchAll(TOKEN)) {
    if (/^[;&|\n()]$/.test(token)) current = undefined;
    else if (!/^(&?\d?>|<)/.test(token)) {
      if (!current) {
        current = { words: [], redirections: [] };
        commands.push(current);
      }
      if (/^&?\d?>[>|]?$/.test(previous)) current.redirections.push(token);
      else if (!previous.startsWith('<') && (current.words.length > 0 || !KEYWORD.test(token)))
        current.words.push(token);
    }
    previous = token;
  }
  return commands;
}

function unquoted(word: string): string {
  return word.replace(/'([^']*)'|"([^"]*)"|\\(.)/gs, '$1$2$3');
}

function ancestors(name: string): string[] {
  const parent = dirname(name);
  return parent === '.' || parent === name ? [] : [parent, ...ancestors(parent)];
}
