import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import { offsetOfCursor, parseCursor } from '../file-arguments.ts';
import { openApp, openFile } from '../open-app.ts';

export function registerComplete(program: Command, context: CliContext): void {
  program
    .command('complete')
    .description('print the completion at a position')
    .argument('<FILE:LINE:COL>', 'both numbers count from 1')
    .action(async (argument: string) => {
      const cursor = parseCursor(argument);
      const app = openApp(context);
      const buffer = await openFile(app, context, cursor.file);
      const offset = offsetOfCursor(buffer.text, cursor);
      const edit = await (await app.completions()).suggest(
        { buffer, offset, trigger: 'invoked' },
        context.signal,
      );
      if (edit) context.terminal.result(edit.text);
      else context.terminal.progress('The model has no suggestion here.', 'dim');
    });
}
