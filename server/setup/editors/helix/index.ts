import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../../../config/environment.ts';
import { messageOf, UserError } from '../../../core/errors.ts';
import { which } from '../../../process/which.ts';
import { clientPath } from '../client-files.ts';
import { changeConfigFile, readConfigFile } from '../config-file.ts';
import { type ClientState, type EditorClient, llmaCommand } from '../editor-client.ts';
import { defaultServers } from './default-servers.ts';
import { languagesWithoutLlma, launchIn, PAGE_LANGUAGE, withLlma, withoutLlma } from './languages-file.ts';

const FIX = 'Run "llma setup helix".';

export const helix: EditorClient = {
  name: 'helix',
  title: 'Helix',

  async inspect({ environment }) {
    if (!programOf(environment)) return { kind: 'no-editor' };
    const path = languagesFile(environment);
    try {
      return stateOf((await readConfigFile(path)) ?? '', path);
    } catch (error) {
      return { kind: 'broken', cause: messageOf(error), fix: `Repair ${path}.` };
    }
  },

  async install({ environment, ui, signal }) {
    const program = programOf(environment);
    if (!program) throw new UserError('Helix was not found: neither "hx" nor "helix" is on PATH.');
    const defaults = await defaultServers(program, environment.variables, signal);
    const path = languagesFile(environment);
    const outcome = await changeConfigFile(ui, {
      path,
      summary: `llma goes after the servers of each of Helix's ${defaults.size} languages; your own settings stay. Its pages get highlighting from runtime/queries/${PAGE_LANGUAGE}/ beside the file.`,
      repetitive: true,
      rewrite: (text = '') => withLlma(text, path, defaults, llmaCommand(environment, '--stdio')),
    });
    if (outcome !== 'declined') await setPageQueries(environment, '; inherits: markdown\n');
    if (outcome === 'changed') {
      ui.say(
        `Restart Helix; everything is in the code actions (space a). For keys, add this to ${join(dirname(path), 'config.toml')}:\n`,
      );
      ui.say(readFileSync(clientPath(environment, 'helix', 'keys.toml'), 'utf8'));
    }
    return outcome;
  },

  async remove({ environment, ui, signal }) {
    const program = programOf(environment);
    const defaults = program
      ? await defaultServers(program, environment.variables, signal).catch(() => undefined)
      : undefined;
    const path = languagesFile(environment);
    const outcome = await changeConfigFile(ui, {
      path,
      repetitive: true,
      rewrite: (text) => text && (withoutLlma(text, path, defaults) || undefined),
    });
    if (outcome !== 'declined') await setPageQueries(environment, undefined);
    return outcome;
  },
};

/** Helix finds a language's highlighting by its name. */
async function setPageQueries(environment: Environment, query: string | undefined): Promise<void> {
  const folder = join(dirname(languagesFile(environment)), 'runtime', 'queries', PAGE_LANGUAGE);
  if (query === undefined) return rm(folder, { recursive: true, force: true });
  for (const path of ['highlights.scm', 'injections.scm'].map((name) => join(folder, name))) {
    if (existsSync(path)) continue;
    await mkdir(folder, { recursive: true });
    await writeFile(path, query);
  }
}

function stateOf(text: string, path: string): ClientState {
  const launch = launchIn(text, path);
  if (!launch) return { kind: 'not-installed' };
  const gone = [launch.command, ...launch.args].find((part) => isAbsolute(part) && !existsSync(part));
  if (gone) return { kind: 'broken', cause: `Helix starts llma from ${gone}, which is gone.`, fix: FIX };
  const missing = languagesWithoutLlma(text, path);
  if (missing.length === 0) return { kind: 'installed' };
  return { kind: 'broken', cause: `llma is not among the servers of ${missing.join(', ')}.`, fix: FIX };
}

function programOf({ variables }: Environment): string | undefined {
  return which('hx', variables) ?? which('helix', variables);
}

/** Helix keeps its configuration beside llma's on every platform. */
function languagesFile({ configDir }: Environment): string {
  return join(dirname(configDir), 'helix', 'languages.toml');
}
