import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import { parseLines, spanOfLines } from '../file-arguments.ts';
import { openApp, openFile } from '../open-app.ts';

export function registerReview(program: Command, context: CliContext): void {
  program
    .command('review')
    .description('review a file, some of its lines, or with no file the uncommitted changes')
    .argument('[FILE[:FROM-TO]]')
    .option('-m, --model <MODEL>', 'the model to use')
    .option('--json', 'print the summary, the report and the findings as JSON')
    .action(async (argument: string | undefined, { json, model }: { json?: boolean; model?: string }) => {
      const { terminal, signal } = context;
      const target = argument === undefined ? undefined : parseLines(argument);
      const app = openApp(context);
      const buffer = target && (await openFile(app, context, target.file));
      const span = buffer && target.lines && spanOfLines(buffer.text, target);
      terminal.progress('Waiting for the model; Ctrl+C stops.', 'dim');
      const review = await (await app.reviews()).run({ buffer, span, model }, { signal });
      terminal.result(json ? `${JSON.stringify({ version: 1, ...review }, null, 2)}\n` : review.report);
    });
}
