import { messageOf } from '../../core/errors.ts';
import { settingsSchema } from '../../core/settings/index.ts';
import { which } from '../../process/which.ts';
import { checkMcpServer } from '../doctor/companions.ts';
import { checkPrograms } from '../doctor/programs.ts';
import { EDITOR_CLIENTS } from '../editors/index.ts';
import type { Package } from '../local-model/package-managers.ts';
import { installProgram, planInstall } from '../local-model/programs.ts';
import { noteAdditions } from './additions.ts';
import { changeUserSettings, pathOfSetting, setAt, userSettings, valueAt } from './user-settings.ts';
import { chooseSeveral, type WizardContext } from './wizard-ui.ts';

const TOOLS: Record<string, Package | false> = {
  Python: {
    program: process.platform === 'win32' ? 'python' : 'python3',
    name: 'python',
    wingetId: 'Python.Python.3.13',
    checkArgument: '--version',
  },
  sandbox: process.platform === 'linux' && {
    program: 'bwrap',
    name: 'bubblewrap',
    wingetId: '',
    checkArgument: '--version',
  },
};

const MCP_CATALOGUE = [
  {
    name: 'memory',
    about: 'notes that last between sessions',
    command: 'npx',
    args: ['-y', '@modelcontextprotocol/server-memory'],
  },
  {
    name: 'thinking',
    about: 'a scratchpad for long reasoning',
    command: 'npx',
    args: ['-y', '@modelcontextprotocol/server-sequential-thinking'],
  },
  { name: 'browser', about: 'drives a web browser', command: 'npx', args: ['-y', '@playwright/mcp'] },
  {
    name: 'git',
    about: "reads the project's history and makes commits",
    command: 'uvx',
    args: ['mcp-server-git'],
  },
];

/** Says what is missing. With `offer`, installs Python and the sandbox on consent. True when nothing is missing. */
export async function setUpTools(context: WizardContext, { offer }: { offer: boolean }): Promise<boolean> {
  const { ui, environment, signal } = context;
  let isComplete = true;
  for (const { name, status, detail, fix = '' } of await checkPrograms(context)) {
    if (status === 'ok') continue;
    ui.say(`${name}: ${detail} ${fix}`.trim());
    const wanted = offer && TOOLS[name];
    try {
      const installs =
        wanted &&
        !which(wanted.program, environment.variables) &&
        (await ui.confirm(`May llma ${planInstall(wanted, context)}?`));
      if (installs) await installProgram(wanted, context);
      const after = installs
        ? (await checkPrograms(context)).find((check) => check.name === name)
        : undefined;
      if (after) ui.say(`${name}: ${after.detail} ${after.fix ?? ''}`.trim());
      isComplete &&= after?.status === 'ok';
    } catch (error) {
      signal.throwIfAborted();
      ui.say(messageOf(error));
      isComplete = false;
    }
  }
  return isComplete;
}

/** A server is started once, and added only if it answers. False when a chosen one did not. */
export async function offerMcpServers(context: WizardContext): Promise<boolean> {
  const { ui, environment } = context;
  const taken = userSettings(environment).settings.mcp.servers.map(({ name }) => name);
  const offered = MCP_CATALOGUE.filter(
    ({ name, command }) => !taken.includes(name) && which(command, environment.variables),
  );
  if (offered.length === 0) {
    ui.say('There is no further MCP server to offer; they need npx or uvx.');
    return true;
  }
  const rows = offered.map(
    ({ name, about, command, args }, index) =>
      `  ${index + 1}. ${name}: ${about} (${command} ${args.at(-1)})`,
  );
  ui.say(
    ['MCP servers give the agent more tools. They are downloaded, and run with your rights.', ...rows].join(
      '\n',
    ),
  );
  const chosen = await chooseSeveral(
    ui,
    'Which shall be switched on? Type their numbers, or nothing:',
    offered.map(({ name }) => name),
  );
  let allStarted = true;
  for (const { about: _, ...server } of offered.filter(({ name }) => chosen.includes(name))) {
    ui.say(`Starting ${server.name}…`);
    const [config] = settingsSchema.parse({ mcp: { servers: [server] } }).mcp.servers;
    const check = config && (await checkMcpServer(config, environment.home, context));
    ui.say(`${check?.name}: ${check?.detail}`);
    allStarted &&= check?.status === 'ok';
    if (check?.status !== 'ok') continue;
    await changeUserSettings(context, (tree) => {
      const path = pathOfSetting(tree, ['mcp', 'servers']);
      setAt(tree, path, [...[valueAt(tree, path) ?? []].flat(), server]);
    });
    await noteAdditions(environment, ({ mcpServers }) => ({ mcpServers: [...mcpServers, server.name] }));
  }
  return allStarted;
}

/** Repairs a client that has broken. With `offer`, installs one in each editor that lacks it; without, only says how. */
export async function setUpEditors(context: WizardContext, { offer }: { offer: boolean }): Promise<void> {
  const { ui, unattended, signal } = context;
  for (const client of EDITOR_CLIENTS) {
    try {
      const state = await client.inspect(context);
      if (state.kind === 'broken') ui.say(`${client.title}: ${state.cause}`);
      const isOffered = state.kind === 'not-installed' && offer && !unattended;
      if (isOffered) ui.say(`\n${client.title} is on this machine.`);
      if (state.kind === 'broken' || isOffered) await client.install(context);
      else if (state.kind === 'not-installed')
        ui.say(`To use llma in ${client.title}: llma setup ${client.name}`);
    } catch (error) {
      signal.throwIfAborted();
      ui.say(`${client.title}: ${messageOf(error)}`);
    }
  }
}
