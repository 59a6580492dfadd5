import { environmentOf } from './config/environment.ts';

/** Picks a front end and loads only that one. */
export async function main(args: string[], launcher: string): Promise<void> {
  const environment = environmentOf(process.env, launcher);
  const { runCli } = await import('./frontends/cli/program.ts');
  process.exitCode = await runCli(args, environment);
}
