import type { Command } from 'commander';
import type { CliContext } from '../context.ts';

/** Started in the background by `local/server-lease.ts`, never by hand. */
export function registerSuperviseLocalModel(program: Command, { environment, signal }: CliContext): void {
  program.command('supervise-local-model <spec>', { hidden: true }).action(async (spec: string) => {
    const { serverSpec } = await import('../../../local/local-setup.ts');
    const { supervise } = await import('../../../local/supervisor.ts');
    await supervise(serverSpec.parse(JSON.parse(spec)), environment, signal);
  });
}
