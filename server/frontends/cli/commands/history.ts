import type { Command } from 'commander';
import { type CountSummary, clearCounts, readCounts } from '../../../completion/counts.ts';
import { clockOf, dayOf } from '../../../core/days.ts';
import { type DayTotal, type Run, runFilter } from '../../../core/runs.ts';
import { describeIssues } from '../../../core/schema-issue.ts';
import { oneLine } from '../../../core/text.ts';
import { formatCost } from '../../../core/usage.ts';
import { type CliContext, Declined, UsageError } from '../context.ts';
import { openApp } from '../open-app.ts';

interface HistoryOptions {
  limit: string;
  json?: boolean;
  clear?: boolean;
  yes?: boolean;
}

export function registerHistory(program: Command, context: CliContext): void {
  program
    .command('history')
    .description('show past runs, with tokens and cost per day')
    .argument('[QUERY...]', 'part of the task or the error')
    .option('--mode <MODE>', 'chat, edit, review, agent or workflow')
    .option('--status <STATUS>', 'done, error, cancelled or limit')
    .option('--model <NAME>', "part of the model's name")
    .option('--since <YYYY-MM-DD>', 'the first day')
    .option('--until <YYYY-MM-DD>', 'the last day')
    .option('--limit <N>', 'how many runs to show', '50')
    .option('--json', 'print JSON')
    .option('--clear', 'forget every run')
    .option('-y, --yes', 'do not ask before clearing')
    .action((words: string[], options: HistoryOptions) =>
      options.clear ? clear(context, options) : show(context, words.join(' '), options),
    );
}

async function show(context: CliContext, query: string, options: HistoryOptions): Promise<void> {
  const { terminal } = context;
  const filter = runFilter.safeParse({ ...options, query, limit: Number(options.limit) });
  if (!filter.success) throw new UsageError(`${describeIssues(filter.error)}.`);
  const listing = (await openApp(context).history()).list(filter.data);
  const { mode, status, model = '' } = filter.data;
  const counts = query || mode || status ? [] : readCounts(context.environment.dataDir, filter.data);
  const completions = counts.filter((count) => count.model.toLowerCase().includes(model.toLowerCase()));
  if (options.json) return terminal.result(`${JSON.stringify({ ...listing, completions })}\n`);
  for (const count of completions) terminal.result(countLine(count));
  if (listing.days.length === 0) terminal.progress('No runs.');
  for (const total of listing.days) {
    const runs = listing.runs.filter(({ time }) => dayOf(time) === total.day);
    terminal.result([dayLine(total), ...runs.map(runLines), ''].join('\n'));
  }
}

async function clear(context: CliContext, { yes }: HistoryOptions): Promise<void> {
  if (!yes && !(await context.terminal.confirm('Forget every run?', context.signal))) throw new Declined();
  (await openApp(context).history()).clear();
  clearCounts(context.environment.dataDir);
}

function countLine({ kind, model, shown, accepted, medianMs, p95Ms }: CountSummary): string {
  const share = Math.round((100 * accepted) / Math.max(shown, 1));
  return `${kind === 'completion' ? 'Suggestions' : 'Next edits'} from ${model}: ${shown} shown, ${accepted} accepted (${share}%), median ${medianMs} ms, 95th percentile ${p95Ms} ms\n`;
}

function dayLine({
  day,
  runs,
  inputTokens,
  outputTokens,
  cachedTokens,
  costUsd,
  unpricedRuns,
}: DayTotal): string {
  const cost =
    unpricedRuns > 0 && costUsd === 0
      ? formatCost(undefined)
      : `${formatCost(costUsd)}${unpricedRuns > 0 ? ` and ${counted(unpricedRuns, 'run')} of unknown cost` : ''}`;
  return `${day}  ${counted(runs, 'run')}, ${inputTokens} tokens in (${cachedTokens} cached), ${outputTokens} out, cost ${cost}`;
}

function runLines({ time, mode, status, task, model, steps, usage, durationMs, error }: Run): string {
  const figures = [
    model,
    steps > 0 && counted(steps, 'step'),
    usage.inputTokens > 0 &&
      `${usage.inputTokens} in, ${usage.outputTokens} out, cost ${formatCost(usage.costUsd)}`,
    `${(durationMs / 1000).toFixed(1)} s`,
  ];
  const head = `  ${clockOf(time)}  ${mode.padEnd(8)}  ${status.padEnd(9)}  ${oneLine(task, 70) || '(deleted)'}`;
  return [head, figures.filter(Boolean).join(', '), error].filter(Boolean).join(`\n${' '.repeat(9)}`);
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
