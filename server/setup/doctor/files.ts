import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { loadDefinitions } from '../../context/definitions.ts';
import { WorkflowLibrary } from '../../workflow/library.ts';
import type { Check, Patient } from './check.ts';

/** What the user wrote, and the folder where llma writes. */
export async function checkFiles({ environment, workspace, config }: Patient): Promise<Check[]> {
  const { configFile, dataDir } = environment;
  // The last problem is the one about trust, which is a choice and no fault.
  const isAboutTrust = (index: number): boolean =>
    config.withheld.length > 0 && index === config.problems.length - 1;
  const settings = config.problems.map(
    (detail, index): Check => ({
      name: 'settings',
      status: isAboutTrust(index) ? 'warning' : 'failed',
      detail,
    }),
  );
  const clean: Check = {
    name: 'settings',
    status: 'ok',
    detail: existsSync(configFile) ? configFile : `defaults; yours go in ${configFile}`,
  };
  const definitions = await Promise.all(
    (['skills', 'agents'] as const).map((kind) => loadDefinitions(workspace, kind)),
  );
  const library = new WorkflowLibrary(workspace, environment);
  const workflows = await library.list();
  const usual = await library.defaultName(config.settings.workflow.default);
  const faults = [
    ...definitions.flatMap(({ problems }) => problems),
    ...workflows.flatMap(({ name, problems }) =>
      problems.map(({ message }) => `Workflow "${name}" cannot run. ${message}`),
    ),
    ...(workflows.some(({ name }) => name === usual)
      ? []
      : [`workflow.default is "${usual}", which is not among those that "llma workflows" lists.`]),
  ];
  return [
    ...(settings.length > 0 ? settings : [clean]),
    ...faults.map((detail): Check => ({ name: 'project files', status: 'failed', detail })),
    canWriteIn(dataDir)
      ? { name: 'data folder', status: 'ok', detail: dataDir }
      : {
          name: 'data folder',
          status: 'failed',
          detail: `${dataDir} cannot be written.`,
          fix: 'Change its owner, or set XDG_DATA_HOME.',
        },
  ];
}

function canWriteIn(folder: string): boolean {
  if (!existsSync(folder) && dirname(folder) !== folder) return canWriteIn(dirname(folder));
  try {
    accessSync(`${folder}/.`, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
