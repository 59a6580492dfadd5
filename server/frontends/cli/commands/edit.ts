import type { Command } from 'commander';
import { UserError } from '../../../core/errors.ts';
import type { CliContext } from '../context.ts';
import { parseLines, spanOfLines } from '../file-arguments.ts';
import { openApp, openFile } from '../open-app.ts';

export function registerEdit(program: Command, context: CliContext): void {
  program
    .command('edit')
    .description('rewrite a file or some of its lines; shows the diff, and applies it on consent')
    .argument('<FILE[:FROM-TO]>')
    .argument('<INSTRUCTION...>')
    .option('-y, --yes', 'apply without asking')
    .action(async (argument: string, words: string[], { yes }: { yes?: boolean }) => {
      const { terminal, signal } = context;
      const target = parseLines(argument);
      const app = openApp(context);
      const buffer = await openFile(app, context, target.file);
      const edits = await app.edits();
      const { proposalId, preview } = await edits.propose(
        buffer,
        spanOfLines(buffer.text, target),
        words.join(' '),
        signal,
      );
      terminal.diff(preview.diff, process.stdout);
      const accept = yes || (await terminal.confirm(`Apply +${preview.added} −${preview.removed}?`, signal));
      const { applied, reason } = await edits.resolve(proposalId, accept);
      if (!applied) throw new UserError(reason ?? 'Nothing was changed.');
    });
}
