import { resolve } from 'node:path';
import { Argument, type Command } from 'commander';
import type { EditorName } from '../../../setup/editors/editor-client.ts';
import type { SetupUi } from '../../../setup/setup-ui.ts';
import { type CliContext, Declined, UsageError } from '../context.ts';
import { progressBar } from '../progress-bar.ts';

interface SetupOptions {
  yes?: boolean;
  model?: string;
  remove?: boolean;
}

const EDITORS: EditorName[] = ['vscode', 'neovim', 'helix', 'zed'];

export function registerSetup(program: Command, context: CliContext): void {
  program
    .command('setup')
    .description('set up or repair a local model, which needs no account or key; or put llma into an editor')
    .addArgument(new Argument('[editor]', 'the editor to install the client in').choices(EDITORS))
    .option('-y, --yes', 'accept downloads and changes without asking')
    .option('--remove', 'take llma out of the editor again')
    .option('--model <file>', 'use a GGUF file that you already have')
    .action((editor: EditorName | undefined, options: SetupOptions) =>
      editor ? setUpEditor(editor, options, context) : setUp(options, context),
    );
}

function terminalUi({ terminal, signal }: CliContext, yes = false): SetupUi {
  return {
    say: (line) => terminal.progress(line),
    diff: (diff) => terminal.diff(diff),
    confirm: async (question) => yes || terminal.confirm(question, signal),
    progress: progressBar,
  };
}

async function setUpEditor(name: EditorName, options: SetupOptions, context: CliContext): Promise<void> {
  if (options.model !== undefined)
    throw new UsageError('--model goes with "llma setup" alone, without an editor.');
  const { environment, signal } = context;
  const client = (await import('../../../setup/editors/index.ts')).editorClient(name);
  const ui = terminalUi(context, options.yes);
  const outcome = await client[options.remove ? 'remove' : 'install']({ environment, ui, signal });
  if (outcome === 'declined') {
    ui.say('Declined.');
    throw new Declined();
  }
  const said = options.remove
    ? { changed: 'llma is removed from', unchanged: 'Nothing to remove: llma is not in' }
    : { changed: 'llma is set up in', unchanged: 'Nothing to change: llma is already set up in' };
  ui.say(`${said[outcome]} ${client.title}.`);
}

async function setUp({ yes, model, remove }: SetupOptions, context: CliContext): Promise<void> {
  if (remove) throw new UsageError(`--remove needs an editor: ${EDITORS.join(', ')}.`);
  const { environment, terminal, cwd, signal } = context;
  const { ProjectConfig } = await import('../../../config/project-config.ts');
  const { setUpLocalModel, usesLocalModel } = await import('../../../setup/local-model/index.ts');
  const ui = terminalUi(context, yes);
  const { settings, problems } = new ProjectConfig(environment, cwd, () => []).current();
  for (const problem of problems) terminal.progress(problem, 'yellow');
  if (!usesLocalModel(settings)) {
    const providers = Object.keys(settings.providers).join(', ');
    ui.say(`Your settings use ${providers}. For the local model instead, set "defaultProvider" to "local".`);
    if (model === undefined) return;
  }
  if (
    await setUpLocalModel({ environment, ui, signal }, model === undefined ? undefined : resolve(cwd, model))
  )
    return;
  ui.say(`Nothing was changed. To use a provider instead, add it to ${environment.configFile}.`);
  throw new Declined();
}
