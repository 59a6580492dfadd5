import * as z from 'zod';
import { dayTotal, run, runFilter } from '../core/runs.ts';
import { method } from './method.ts';

export const historyMethods = {
  list: method('llma/history/list', {
    description: 'Runs in every project, newest first, with totals per day.',
    params: runFilter,
    result: z.object({ runs: z.array(run), days: z.array(dayTotal) }),
  }),
  clear: method('llma/history/clear', {
    description: "Forgets every run. Sessions, and the day's spending that the budget counts, stay.",
    params: z.object({}),
  }),
};
