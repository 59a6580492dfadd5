import { environmentOf } from './config/environment.ts';

/** Picks a front end and loads only that one. */
export async function main(args: string[], launcher: string): Promise<void> {
  const environment = environmentOf(process.env, launcher);
  const wantsHelp = args.includes('--help') || args.includes('-h');
  if (!wantsHelp && (args[0] === 'lsp' || args[0] === '--stdio')) {
    (await import('./frontends/lsp/server.ts')).runLanguageServer(environment, async (app) =>
      (await import('./frontends/http/endpoint.ts')).serveEditPredictions(app),
    );
    return;
  }
  if (!wantsHelp && args[0] === 'acp') {
    (await import('./frontends/acp/server.ts')).runAcpAgent(environment);
    return;
  }
  // Started by `local/server-lease.ts`, never by hand. It stays for as long as the model does, so it loads no front end.
  if (args[0] === 'supervise-local-model')
    return (await import('./local/supervisor.ts')).supervise(args[1] ?? '', environment);
  const { runCli } = await import('./frontends/cli/program.ts');
  process.exitCode = await runCli(args, environment);
}
