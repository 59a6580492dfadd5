import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { SetupUi } from '../../../setup/setup-ui.ts';
import { type CliContext, Declined } from '../context.ts';
import { progressBar } from '../progress-bar.ts';

interface SetupOptions {
  yes?: boolean;
  model?: string;
}

export function registerSetup(program: Command, context: CliContext): void {
  program
    .command('setup')
    .description('set up or repair a local model, which needs no account or key')
    .option('-y, --yes', 'accept downloads without asking')
    .option('--model <file>', 'use a GGUF file that you already have')
    .action((options: SetupOptions) => setUp(options, context));
}

async function setUp({ yes, model }: SetupOptions, context: CliContext): Promise<void> {
  const { environment, terminal, cwd, signal } = context;
  const { ProjectConfig } = await import('../../../config/project-config.ts');
  const { setUpLocalModel, usesLocalModel } = await import('../../../setup/local-model/index.ts');
  const ui: SetupUi = {
    say: (line) => terminal.progress(line),
    confirm: async (question) => yes || terminal.confirm(question, signal),
    progress: progressBar,
  };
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
